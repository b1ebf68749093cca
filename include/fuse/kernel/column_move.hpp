// A copy between some columns of an array and a message, on either device.
#pragma once

#include <cstddef>
#include <cstdint>

#include <fuse/core/macros.hpp>
#include <fuse/kernel/strided.hpp>

namespace fuse::detail {

/// Copies some columns of an array to or from packed ones, which lie `pitch` apart.
struct ColumnMove {
  ViewPart array;
  int value_bytes;
  /// On the device. Null for the first `count`.
  const int* columns;
  int count;
  std::byte* packed;
  std::int64_t pitch;
  bool packs;

  /// Null if the array lacks that column.
  [[nodiscard]] FUSE_HD std::byte* in_array(int index) const {
    const unsigned column = columns == nullptr ? index : columns[index];
    return array.has(column) ? array.column_start(column) : nullptr;
  }
  [[nodiscard]] FUSE_HD std::byte* in_packed(int index) const {
    return packed + index * pitch + std::int64_t{array.first_row} * value_bytes;
  }
};

}  // namespace fuse::detail
