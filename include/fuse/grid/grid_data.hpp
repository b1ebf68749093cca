// What all handles to one grid share. Nothing here depends on the grid's type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <fuse/core/buffer_pool.hpp>
#include <fuse/core/device.hpp>
#include <fuse/core/failure_log.hpp>
#include <fuse/grid/columns.hpp>
#include <fuse/grid/levels.hpp>
#include <fuse/grid/location.hpp>
#include <fuse/grid/plane.hpp>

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

class GridData {
 public:
  GridData(Columns columns_in, Levels levels_in, bool periodic_in, Device device_in, ScalarType real_in)
      : columns(std::move(columns_in)),
        levels(std::move(levels_in)),
        periodic(periodic_in),
        device(std::move(device_in)),
        real(real_in),
        failures(runtime()),
        pool(runtime()) {}

  [[nodiscard]] const std::shared_ptr<Runtime>& runtime() const { return Access::inside(device); }

  [[nodiscard]] int rows(Place place) const {
    if (place == Place::faces) return levels.count() + (periodic ? 0 : 1);
    return place == Place::centers ? levels.count() : 1;
  }

  /// A plane without memory.
  [[nodiscard]] FUSE_DETAIL_SETUP Plane describe_plane(PlaneShape shape, std::string name) const {
    const int bytes = rows(shape.place) * size_of(shape.type);
    return {.shape = shape,
            .rows = rows(shape.place),
            .column_bytes = shape.place == Place::surface ? bytes : round_up(bytes, column_alignment),
            .columns = shape.profile ? 1 : columns.count(),
            .name = std::move(name),
            .buffer = {}};
  }

  /// A plane of zeros.
  [[nodiscard]] FUSE_DETAIL_SETUP std::shared_ptr<const Plane> make_plane(PlaneShape shape,
                                                                          std::string name) const {
    auto plane = std::make_shared<Plane>(describe_plane(shape, std::move(name)));
    if (!shape.local) plane->buffer = Buffer(runtime(), plane->bytes());
    return plane;
  }

  [[nodiscard]] FUSE_DETAIL_SETUP std::string describe() const {
    return text({columns.count(), " columns x ", levels.count(), " levels on ", device.name()});
  }

  std::shared_ptr<const Plane>& term(Place place, Term which) { return terms_[index_of(place, which)]; }
  [[nodiscard]] const std::shared_ptr<const Plane>& term(Place place, Term which) const {
    return terms_[index_of(place, which)];
  }

  const Columns columns;
  const Levels levels;
  const bool periodic;
  const Device device;
  const ScalarType real;
  /// Empty unless the grid follows terrain.
  std::vector<Ground> ground;
  mutable FailureLog failures;
  mutable BufferPool pool;

 private:
  static constexpr int term_count = static_cast<int>(Term::count);
  static int index_of(Place place, Term which) {
    return (static_cast<int>(place) - static_cast<int>(Place::surface)) * term_count +
           static_cast<int>(which);
  }

  std::shared_ptr<const Plane> terms_[3 * term_count];
};

using GridPointer = std::shared_ptr<const GridData>;

/// The grid of two things that meet. Null stands for a number, which suits any grid.
FUSE_DETAIL_SETUP const GridPointer& common_grid(const GridPointer& a, const GridPointer& b) {
  if (a && b && a != b) {
    refuse({"fields of different grids cannot be mixed: one has ", a->describe(), ", the other ",
            b->describe(), "; make both from one Grid, or copy with to_host and from_host"});
  }
  return a ? a : b;
}

/// A plane's contents on the host, in the plane's own layout.
class HostPlane {
 public:
  explicit HostPlane(const Plane& plane) : plane_(&plane), bytes_(Access::inside(cpu()), plane.bytes()) {}

  FUSE_DETAIL_SETUP void download(const GridData& grid) {
    grid.runtime()->download(bytes_.data(), plane_->buffer.data(), bytes_.bytes());
  }
  FUSE_DETAIL_SETUP void upload(const GridData& grid) const {
    grid.runtime()->upload(plane_->buffer.data(), bytes_.data(), bytes_.bytes());
  }

  /// Every stored type fits in a double.
  [[nodiscard]] double get(std::int64_t column, int row) const {
    if (plane_->shape.type == ScalarType::float64) return load<double>(column, row);
    if (plane_->shape.type == ScalarType::float32) return load<float>(column, row);
    return load<int>(column, row);
  }

  void set(std::int64_t column, int row, double value) {
    if (plane_->shape.type == ScalarType::float64) return store(column, row, value);
    if (plane_->shape.type == ScalarType::float32) return store(column, row, static_cast<float>(value));
    store(column, row, static_cast<int>(value));
  }

 private:
  template <class T>
  [[nodiscard]] T load(std::int64_t column, int row) const {
    T value;
    std::memcpy(&value, bytes_.data() + column * plane_->column_bytes + row * sizeof(T), sizeof(T));
    return value;
  }
  template <class T>
  void store(std::int64_t column, int row, T value) {
    std::memcpy(bytes_.data() + column * plane_->column_bytes + row * sizeof(T), &value, sizeof(T));
  }

  const Plane* plane_;
  Buffer bytes_;
};

}  // namespace fuse::detail
