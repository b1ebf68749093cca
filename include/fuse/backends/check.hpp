// What the steps that are not stages do with one value, on either back end.
#pragma once

#include <cstddef>
#include <cstdint>

#include <fuse/core/macros.hpp>
#include <fuse/expr/active_range.hpp>
#include <fuse/grid/plane.hpp>
#include <fuse/values/scalars.hpp>

namespace fuse::detail {

using AnyWord32 __attribute__((may_alias)) = std::uint32_t;
using AnyWord64 __attribute__((may_alias)) = std::uint64_t;

/// A condition fails when false, and a number when it is a NaN or infinity. The test is on bits, so that a
/// float kernel holds no double arithmetic and a user's -ffast-math cannot remove it.
FUSE_HD bool fails_check(ScalarType type, const void* values, int k) {
  if (type == ScalarType::float64) {
    const std::uint64_t bits = static_cast<const AnyWord64*>(values)[k];
    return (bits >> 52 & 0x7FFU) == 0x7FFU;
  }
  const std::uint32_t bits = static_cast<const AnyWord32*>(values)[k];
  return type == ScalarType::int32 ? bits == 0 : (bits >> 23 & 0xFFU) == 0xFFU;
}

/// The rows of a value at `place` that lie in a range of cells.
FUSE_HD CellRange rows_in(CellRange cells, Place place) {
  if (place == Place::surface) return {0, cells.end > cells.begin ? 1 : 0};
  return {cells.begin, cells.end_at(place)};
}

/// The memory of a plane with an extra axis.
struct AxisMemory {
  std::byte* start;
  int chunk_bytes;
  int width;
  int points;
  int scalar_bytes;

  /// Writes row `k` of `values` at one point of one column. The last point also fills the padding.
  FUSE_HD void put(std::int64_t column, int point, const void* values, int k) const {
    const int chunks = (points - 1) / width + 1;
    void* chunk = start + (column * chunks + point / width) * chunk_bytes;
    const int end = point + 1 == points ? width : point % width + 1;
    for (int index = k * width + point % width; index < k * width + end; ++index) {
      if (scalar_bytes == 8) {
        static_cast<AnyWord64*>(chunk)[index] = static_cast<const AnyWord64*>(values)[k];
      } else {
        static_cast<AnyWord32*>(chunk)[index] = static_cast<const AnyWord32*>(values)[k];
      }
    }
  }
};

inline AxisMemory axis_memory(const Plane& plane) {
  return {plane.buffer.data(), plane.column_bytes, plane.width, plane.points(), size_of(plane.shape.type)};
}

}  // namespace fuse::detail
