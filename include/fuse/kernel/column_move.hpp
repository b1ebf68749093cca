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
  /// A list on the device of the columns to move. If it is null, the first `count` columns are moved.
  const int* columns;
  int count;
  std::byte* packed;
  std::int64_t pitch;
  bool packs;

  /// Returns null if this part of the array does not have that column.
  [[nodiscard]] FUSE_HD std::byte* in_array(int index) const {
    const unsigned column = columns == nullptr ? index : columns[index];
    return array.has(column) ? array.column_start(column) : nullptr;
  }
  [[nodiscard]] FUSE_HD std::byte* in_packed(int index) const {
    return packed + index * pitch + std::int64_t{array.first_row} * value_bytes;
  }
};

}  // namespace fuse::detail
