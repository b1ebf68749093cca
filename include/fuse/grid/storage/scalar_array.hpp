// One array of scalars over a grid: a component of a field, or a term of the geometry.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include <fuse/core/error.hpp>
#include <fuse/core/list.hpp>
#include <fuse/device/runtime.hpp>
#include <fuse/kernel/location.hpp>
#include <fuse/kernel/strided.hpp>
#include <fuse/values/scalars.hpp>

namespace fuse::detail {

/// Columns are padded to whole memory sectors, so that a store never has to read one first.
inline constexpr int column_alignment = 32;

/// An extra axis is stored and computed in chunks of this many points, which fill a cache line.
constexpr int chunk_width(ScalarType real) { return 64 / size_of(real); }

struct ArrayShape {
  ScalarType type = ScalarType::float64;
  Place place = Place::centers;
  /// One column of values that all columns share.
  bool profile = false;
  /// A local variable, which has values only within a call and no memory.
  bool local = false;
  /// The length of its extra axis, or 0.
  int points = 0;

  friend bool operator==(const ArrayShape&, const ArrayShape&) = default;
};

/// The reasons why an array cannot be written.
inline constexpr char given_read_only[] = "is a read-only view";
inline constexpr char shares_values[] = "has a part that is broadcast or used twice";

/// Levels are contiguous, and columns follow one another `column_bytes` apart. With an extra axis, each level
/// holds `width` points and a column is `chunks` such columns in a row. The last point fills the rest of its
/// chunk, so that the padding computes nothing new.
struct ScalarArray {
  ArrayShape shape;
  int rows = 0;
  int column_bytes = 0;
  int width = 1;
  int chunks = 1;
  std::int64_t columns = 0;
  /// The field's name, for messages.
  std::string name;
  Buffer buffer;
  /// A view has no buffer. `column_bytes` is then the size of its column in a kernel.
  bool is_view = false;
  /// Why it cannot be written, or null.
  const char* read_only = nullptr;
  List<ViewPart> view{};
  /// Keeps a view's memory alive, or is null.
  std::shared_ptr<const void> owner{};

  /// The arrays that a slice or a concatenation views.
  List<const ScalarArray*> sources{};
  /// Whether the user has a pointer to its memory.
  mutable bool exposed = false;

  void expose() const { __atomic_store_n(&exposed, true, __ATOMIC_RELAXED); }

  /// Whether the user can read what is written to it without asking the library.
  [[nodiscard]] bool is_exposed() const {
    for (const ScalarArray* source : sources) {
      if (source->is_exposed()) return true;
    }
    return __atomic_load_n(&exposed, __ATOMIC_RELAXED);
  }

  void check_writable() const {
    if (read_only != nullptr) refuse({"'", name, "' ", read_only, ", and cannot be written"});
  }

  /// For an array without an extra axis.
  [[nodiscard]] List<ViewPart> parts() const;

  [[nodiscard]] std::size_t bytes() const {
    return static_cast<std::size_t>(columns) * chunks * column_bytes;
  }
  [[nodiscard]] int points() const { return shape.points == 0 ? 1 : shape.points; }
  /// Without the padding.
  [[nodiscard]] std::int64_t value_bytes() const { return columns * points() * rows * size_of(shape.type); }
};

}  // namespace fuse::detail

#ifndef FUSE_COMPILED_LIBRARY
#include <fuse/grid/storage/scalar_array.ipp>
#endif
