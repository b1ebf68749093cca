// Numbers things by their address.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <fuse/core/list.hpp>
#include <fuse/core/macros.hpp>

namespace fuse::detail {

/// An open hash table. The planner runs at every call, and std::unordered_map would allocate for each entry.
class AddressTable {
 public:
  /// 0 for the first address that it is asked about, 1 for the next new one, and so on.
  FUSE_DETAIL_HOT int number(const void* address) {
    if (2 * count_ >= entries_.size()) {
      const List<Entry> old = std::move(entries_);
      entries_ = List<Entry>(old.empty() ? 64 : 2 * old.size());
      for (const Entry& entry : old) {
        if (entry.address != nullptr) find(entry.address) = entry;
      }
    }
    Entry& entry = find(address);
    if (entry.address == nullptr) entry = {address, count_++};
    return entry.number;
  }

  [[nodiscard]] int count() const { return count_; }

  /// The element of `items` that goes with `address`, which is added when new.
  template <class Item>
  Item& item(List<Item>& items, const void* address) {
    const int index = number(address);
    if (index == items.size()) items.add();
    return items[index];
  }

 private:
  struct Entry {
    const void* address = nullptr;
    int number = 0;
  };

  Entry& find(const void* address) {
    int index = static_cast<int>(reinterpret_cast<std::uintptr_t>(address) * 0x9E3779B97F4A7C15ULL >> 33) &
                (entries_.size() - 1);
    while (entries_[index].address != nullptr && entries_[index].address != address) {
      index = index + 1 == entries_.size() ? 0 : index + 1;
    }
    return entries_[index];
  }

  List<Entry> entries_;
  int count_ = 0;
};

}  // namespace fuse::detail
