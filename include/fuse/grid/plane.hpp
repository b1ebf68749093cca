// One array of scalars over a grid: a component of a field, or a term of the geometry.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <fuse/core/runtime.hpp>
#include <fuse/grid/location.hpp>
#include <fuse/values/scalars.hpp>

namespace fuse::detail {

/// Columns are padded to whole memory sectors, so that a store never has to read one first.
inline constexpr int column_alignment = 32;

struct PlaneShape {
  ScalarType type = ScalarType::float64;
  Place place = Place::centers;
  /// One column of values that all columns share.
  bool profile = false;
  /// A local variable, which has values only within a call and no memory.
  bool local = false;
};

/// Levels are contiguous, and columns follow one another `column_bytes` apart.
struct Plane {
  PlaneShape shape;
  int rows = 0;
  int column_bytes = 0;
  std::int64_t columns = 0;
  /// The field's name, for messages.
  std::string name;
  Buffer buffer;

  [[nodiscard]] std::size_t bytes() const { return static_cast<std::size_t>(columns) * column_bytes; }
  /// Without the padding.
  [[nodiscard]] std::int64_t value_bytes() const { return columns * rows * size_of(shape.type); }
};

}  // namespace fuse::detail
