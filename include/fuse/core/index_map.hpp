// A hash table from an address, an index or a pair of indices to an int.
#pragma once

#include <concepts>
#include <cstdint>
#include <utility>

#include <fuse/core/containers.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/core/none.hpp>

namespace fuse::detail {

/// The key of an `IndexMap`. All the keys of one map must be of one kind. An index may be `none`, but an
/// address must not be null.
struct Key {
  // NOLINTBEGIN(google-explicit-constructor): a table is indexed by the thing itself
  Key(const void* address) : bits(reinterpret_cast<std::uintptr_t>(address)) {}
  Key(int first, int second = 0)
      : bits(std::uint64_t{static_cast<unsigned>(second)} << 32 | static_cast<unsigned>(first + 2)) {}
  // NOLINTEND(google-explicit-constructor)

  /// Mixes more data into the key. The key is then a hash, which different things may share.
  void mix(std::uint64_t word) {
    bits = (bits + word) * spreading;
    bits = (bits ^ bits >> 29) | 1;
  }

  static constexpr std::uint64_t spreading = 0x9E3779B97F4A7C15ULL;
  /// This is never 0, which marks a free entry.
  std::uint64_t bits;
};

/// An open hash table. The planner runs at every call, and std::unordered_map would allocate for each entry.
class IndexMap {
 public:
  /// The key's value, which starts as `none`. The reference is valid until another key is added.
  int& operator[](Key key) {
    if (2 * count_ >= length(entries_)) {
      const std::vector<Entry> old = std::move(entries_);
      entries_ = std::vector<Entry>(old.empty() ? 16 : 4 * length(old));
      for (const Entry& entry : old) {
        if (entry.key != 0) entries_[place_of(entry.key)] = entry;
      }
    }
    Entry& entry = entries_[place_of(key.bits)];
    if (entry.key == 0) ++count_;
    entry.key = key.bits;
    return entry.index;
  }

  /// The key's value, or `none`. It does not add the key.
  [[nodiscard]] int find(Key key) const {
    return entries_.empty() ? none : entries_[place_of(key.bits)].index;
  }
  [[nodiscard]] bool has(Key key) const { return find(key) != none; }

  /// Numbers the keys as they come: 0 for the first, 1 for the next new one, and so on.
  int number(Key key) {
    int& index = (*this)[key];
    return index == none ? index = count_ - 1 : index;
  }

  /// Gives the key a number, and returns whether it is new.
  bool insert(Key key) {
    const int known = count_;
    return number(key) == known;
  }

  /// The element of `items` that goes with `key`. A new key gets a new element at the end.
  template <class Item>
  Item& item(std::vector<Item>& items, Key key) {
    const int index = number(key);
    if (index == length(items)) items.emplace_back();
    return items[index];
  }

  /// Looks up a key that is a hash. It returns the value that `matches`, or else a new one.
  template <std::predicate<int> Matches>
  int& entry_that(Key hash, const Matches& matches) {
    while (has(hash) && !matches(find(hash))) hash.mix(1);
    return (*this)[hash];
  }

  [[nodiscard]] int count() const { return count_; }

 private:
  struct Entry {
    std::uint64_t key = 0;
    int index = none;
  };

  [[nodiscard]] int place_of(std::uint64_t key) const {
    int place = static_cast<int>(key * Key::spreading >> (64 - __builtin_ctz(length(entries_))));
    while (entries_[place].key != 0 && entries_[place].key != key)
      place = (place + 1) & (length(entries_) - 1);
    return place;
  }

  std::vector<Entry> entries_;
  int count_ = 0;
};

}  // namespace fuse::detail
