// Where the values of a plane lie when someone else laid them out.
#pragma once

#include <cstddef>
#include <cstdint>

#include <fuse/core/macros.hpp>

namespace fuse::detail {

/// Strides are in bytes. Columns come in blocks, of which there may be just one.
struct Strided {
  /// Of the lowest level of the first column.
  std::byte* start = nullptr;
  std::int64_t level = 0;
  std::int64_t column = 0;
  std::int64_t block = 0;
  unsigned block_columns = 1;
  /// The place of the first column in its block.
  unsigned skipped = 0;

  [[nodiscard]] FUSE_HD std::byte* column_start(unsigned index) const {
    const unsigned place = index + skipped;
    return start + place / block_columns * block +
           (static_cast<std::int64_t>(place % block_columns) - skipped) * column;
  }
};

inline constexpr unsigned one_block = ~0U;

}  // namespace fuse::detail
