// What all handles to one grid share. Nothing here depends on the grid's type.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <fuse/core/counted.hpp>
#include <fuse/device/buffer_pool.hpp>
#include <fuse/device/device.hpp>
#include <fuse/device/failure_log.hpp>
#include <fuse/grid/columns.hpp>
#include <fuse/grid/levels.hpp>
#include <fuse/grid/storage/scalar_array.hpp>
#include <fuse/kernel/location.hpp>

namespace fuse::detail {

/// The stored terms of the geometry. A factored grid keeps a term's per-column factor at the surface and its
/// per-level factors at centres and faces; a per-point grid keeps the whole term at centres and faces.
enum class Term : std::uint8_t {
  height,
  decay,  // how much of the ground's height is left at a level
  thickness,
  inverse_thickness,
  jacobian,
  frame,  // four entries, by rows
  inverse_frame = frame + 4,
  slope = inverse_frame + 4,  // two entries
  g11 = slope + 2,
  g12,
  g22,
  g13,
  g23,
  g33,
  g33_slope,  // the part of g33 that terrain adds
  latitude,
  longitude,
  weight,
  count
};

constexpr Term entry_of(Term first, int index) { return static_cast<Term>(static_cast<int>(first) + index); }

class Connectivity;

/// What a grid shares with those derived from it.
struct GridStore {
  static constexpr int term_count = static_cast<int>(Term::count);

  GridStore(Columns columns_in, Levels levels_in, Device device_in);

  Columns columns;
  Levels levels;
  Device device;
  std::vector<Ground> ground;
  FailureLog failures;
  BufferPool pool;
  std::shared_ptr<const ScalarArray> terms[3 * term_count];
  struct LazyConnectivity;
  std::shared_ptr<LazyConnectivity> connectivity;
};

class GridData;
using GridPointer = std::shared_ptr<const GridData>;
struct CaptureNode;
/// Owns the leaves of an expression.
using Capture = Shared<CaptureNode>;

/// How a derived grid differs from the stored one. Each piece only reads, and is null if there is no change.
struct Overlay {
  GridPointer parent;
  /// The first active cell, and the one after the last.
  Capture range;
  Capture thickness;
  Capture face_heights;
  /// It stands only for its device, as a table's grid does.
  bool device_only = false;
};

class GridData {
  std::shared_ptr<GridStore> store_;

 public:
  GridData(Columns columns_in, Levels levels_in, bool periodic_in, Device device_in, ScalarType real_in);

  [[nodiscard]] const std::shared_ptr<Runtime>& runtime() const { return Access::inside(device); }

  /// The first caller makes the grid's connectivity with `make`, and other threads wait for that.
  const Connectivity& connectivity(std::shared_ptr<const Connectivity> (*make)(const GridData&)) const;

  [[nodiscard]] int rows(Place place) const {
    if (place == Place::faces) return levels.count() + (periodic ? 0 : 1);
    return place == Place::centers ? levels.count() : 1;
  }

  [[nodiscard]] int width(const ArrayShape& shape) const { return shape.points == 0 ? 1 : chunk_width(real); }

  /// Of one column, or of one chunk of it, without padding.
  [[nodiscard]] int value_bytes(const ArrayShape& shape) const {
    return rows(shape.place) * width(shape) * size_of(shape.type);
  }

  /// An array without memory, which may have room for more levels than the grid has.
  [[nodiscard]] ScalarArray describe_array(ArrayShape shape, std::string name, int extra_rows = 0) const;

  /// Whether work on the two is done in the order it is asked for: not so on two streams of a GPU.
  [[nodiscard]] bool shares_device(const GridData& other) const {
    return runtime() == other.runtime() || (!device.is_gpu() && !other.device.is_gpu());
  }

  /// An array of zeros.
  [[nodiscard]] std::shared_ptr<const ScalarArray> make_array(ArrayShape shape, std::string name) const;

  [[nodiscard]] std::string describe() const;

  std::shared_ptr<const ScalarArray>& term(Place place, Term which) {
    return store_->terms[index_of(place, which)];
  }
  [[nodiscard]] const std::shared_ptr<const ScalarArray>& term(Place place, Term which) const {
    return store_->terms[index_of(place, which)];
  }

  const Columns& columns = store_->columns;
  const Levels& levels = store_->levels;
  const bool periodic;
  const Device& device = store_->device;
  const ScalarType real;
  /// Empty unless the grid follows terrain.
  std::vector<Ground>& ground = store_->ground;
  FailureLog& failures = store_->failures;
  BufferPool& pool = store_->pool;
  Overlay overlay;

 private:
  static int index_of(Place place, Term which) {
    return (static_cast<int>(place) - static_cast<int>(Place::surface)) * GridStore::term_count +
           static_cast<int>(which);
  }
};

/// A copy of `parent` whose overlay the caller changes.
std::shared_ptr<GridData> derive_grid(const GridPointer& parent);

inline const GridPointer& stored_grid(const GridPointer& grid) {
  const GridPointer* root = &grid;
  while (*root && (*root)->overlay.parent) root = &(*root)->overlay.parent;
  return *root;
}

/// Throws, unless one of the grids stands only for the device of the other.
const GridPointer& common_of_different_grids(const GridPointer& a, const GridPointer& b);

/// The grid of two things that meet. Null stands for a number, which suits any grid.
inline const GridPointer& common_grid(const GridPointer& a, const GridPointer& b) {
  if (!a || !b || a == b) return a ? a : b;
  return common_of_different_grids(a, b);
}

}  // namespace fuse::detail

#ifndef FUSE_COMPILED_LIBRARY
#include <fuse/grid/grid_data.ipp>
#endif
