// Deals out the slots of a generated kernel, and tells where a barrier must stand: before the first read of
// something new, and before a write to what other lanes may still be reading.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include <fuse/backends/cuda/generator/outline.hpp>

namespace fuse::detail::generator {

enum class Barrier : std::uint8_t { needless, team, block };

/// What threads have done in memory that other threads may not yet have seen. A slot goes by its offset, and
/// an array by the complement of its number.
struct Traffic {
  std::set<int> read;
  std::set<int> written;
  /// These two last until a barrier of the whole block.
  std::set<int> read_by_peers;
  std::set<int> hidden_from_peers;

  void write(int memory) {
    written.insert(memory);
    hidden_from_peers.insert(memory);
  }

  void add(const Traffic& other) {
    read.insert(other.read.begin(), other.read.end());
    written.insert(other.written.begin(), other.written.end());
    read_by_peers.insert(other.read_by_peers.begin(), other.read_by_peers.end());
    hidden_from_peers.insert(other.hidden_from_peers.begin(), other.hidden_from_peers.end());
  }

  /// What must stand between this traffic and the `next`.
  [[nodiscard]] Barrier barrier_before(const Traffic& next) const {
    const auto meet = [](const std::set<int>& few, const std::set<int>& many) {
      return std::ranges::any_of(few, [&](int memory) { return many.contains(memory); });
    };
    if (meet(next.read_by_peers, hidden_from_peers) || meet(next.written, read_by_peers))
      return Barrier::block;
    const bool clash = meet(next.read, written) || meet(next.written, read) || meet(next.written, written);
    return clash ? Barrier::team : Barrier::needless;
  }

  void pass(Barrier barrier, const TeamShape& team) {
    if (barrier == Barrier::needless) return;
    if (barrier == Barrier::block || team.is_block()) *this = {};
    read.clear();
    written.clear();
  }
};

class Scratch {
 public:
  struct SlotKind {
    ScalarType type;
    int count;
    // nvcc does not define the equality that a defaulted comparison implies.
    friend bool operator==(const SlotKind&, const SlotKind&) = default;
    friend auto operator<=>(const SlotKind&, const SlotKind&) = default;
  };

  explicit Scratch(const Outline& outline) : outline_(outline), offsets_(outline.values.size(), none) {}

  /// A slot that is still in use by other lanes costs a barrier. A new one is taken instead if that barrier
  /// would hold up a whole block, unless the maker `waits` at one in any case.
  FUSE_DETAIL_SETUP void take(int value, const Traffic& traffic, bool waits) {
    const SlotKind kind = kind_of(value);
    std::vector<int>& free = free_[kind];
    const auto is_safe = [&](int offset) { return !traffic.read_by_peers.contains(offset); };
    auto found = std::ranges::find_if(free, [&](int offset) {
      return is_safe(offset) && !traffic.read.contains(offset) && !traffic.written.contains(offset);
    });
    if (found == free.end() && (waits || !outline_.team.is_block()))
      found = std::ranges::find_if(free, is_safe);
    if (found != free.end()) {
      offsets_[value] = *found;
      free.erase(found);
      return;
    }
    offsets_[value] = bytes;
    slots.emplace_back(bytes, kind);
    bytes += round_up(kind.count * size_of(kind.type), 8);
  }

  /// Gives a value the slot of `former`, if that is of the right kind, and returns whether it did.
  bool hand_over(int former, int value) {
    if (kind_of(former) != kind_of(value) || !handed_over_.insert(former).second) return false;
    offsets_[value] = offsets_[former];
    return true;
  }

  void release(int value) {
    if (!handed_over_.contains(value)) free_[kind_of(value)].push_back(offsets_[value]);
  }

  [[nodiscard]] int offset_of(int value) const { return offsets_[value]; }

  /// The size of one column's scratch, and the offset and kind of each slot in it.
  int bytes = 0;
  std::vector<std::pair<int, SlotKind>> slots;

 private:
  /// A solve keeps eight values for each run of rows, or part of one.
  [[nodiscard]] SlotKind kind_of(int value) const {
    const OutlineValue& shape = outline_.values[value];
    return {shape.type, shape.width * (shape.has_levels() ? round_up(outline_.rows, 8) : 1)};
  }

  const Outline& outline_;
  std::vector<int> offsets_;
  std::set<int> handed_over_;
  std::map<SlotKind, std::vector<int>> free_;
};

}  // namespace fuse::detail::generator
