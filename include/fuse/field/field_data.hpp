// The storage behind a field, and its way to and from the host. Nothing here depends on the field's type.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include <fuse/core/list.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/grid/point_geometry.hpp>
#include <fuse/grid/storage/host_array.hpp>

namespace fuse {

/// Where a value of a field lies. A surface value has the height of the lowest face; a profile has the
/// heights that the levels would have without terrain, and no latitude or longitude.
struct Position {
  double z = 0;
  /// In degrees.
  double latitude = 0;
  double longitude = 0;
  std::int64_t column = 0;
  int level = 0;
  /// Along the extra axis, if the field has one.
  int point = 0;
  /// In a box, the distances east and north of its corner.
  double x = 0;
  double y = 0;
};

namespace detail {

struct FieldData {
  GridPointer grid;
  /// One for each scalar of the value.
  List<std::shared_ptr<const ScalarArray>> arrays;
  /// False for the library's own fields, in which an infinity can be meant.
  bool checked = true;
  /// The active levels of the grid that it was made on, or null.
  const Counted* own_range = nullptr;

  [[nodiscard]] const ScalarArray& front() const { return *arrays[0]; }
};

using FieldPointer = std::shared_ptr<const FieldData>;

/// A kernel numbers the chunks of a field with 32 bits.
inline constexpr std::int64_t max_chunks = (std::int64_t{1} << 31) - 1;

/// The arrays have the `types`, and are otherwise of `shape`.
FUSE_DETAIL_SETUP std::shared_ptr<FieldData> make_field_data(const GridPointer& grid,
                                                             const List<ScalarType>& types, ArrayShape shape,
                                                             std::string name) try {
  static std::atomic<std::int64_t> unnamed{0};
  if (name.empty()) name = text({"field ", ++unnamed});
  auto data = std::make_shared<FieldData>();
  data->grid = grid;
  data->own_range = grid->overlay.range.object();
  if (shape.points != 0 && grid->describe_array(shape, {}).chunks * grid->columns.count() > max_chunks) {
    refuse({"'", name, "' would have ", shape.points, " points in each of ", grid->describe(),
            ", which is too many"});
  }
  for (const ScalarType type : types) {
    shape.type = type;
    data->arrays.push_back(grid->make_array(shape, name));
  }
  return data;
}
FUSE_DETAIL_CATCH_NO_MEMORY

/// Shares `count` of a field's arrays.
FUSE_DETAIL_SETUP FieldPointer part_of(const FieldData& whole, int first, int count) try {
  auto part = std::make_shared<FieldData>();
  part->grid = whole.grid;
  part->own_range = whole.own_range;
  part->arrays.assign(whole.arrays.begin() + first, whole.arrays.begin() + first + count);
  return part;
}
FUSE_DETAIL_CATCH_NO_MEMORY

/// All the arrays of a field on the host.
class HostField {
 public:
  FUSE_DETAIL_SETUP explicit HostField(const FieldData& field) : grid_(*field.grid) {
    if (field.front().shape.local) {
      refuse({"'", field.front().name,
              "' is a local variable, which has values only within a call; use make_field"});
    }
    for (const auto& array : field.arrays) arrays_.push_back(HostArray(*array));
  }

  FUSE_DETAIL_SETUP void download() {
    grid_.failures.wait_and_throw();
    for (HostArray& array : arrays_) array.download(grid_);
  }

  FUSE_DETAIL_SETUP void upload() const {
    for (const HostArray& array : arrays_) array.upload(grid_);
  }

  HostArray& operator[](int scalar) { return arrays_[scalar]; }

 private:
  const GridData& grid_;
  List<HostArray> arrays_;
};

/// The positions of an array's values, a column at a time.
class Positions {
 public:
  FUSE_DETAIL_SETUP Positions(const GridData& grid, const ScalarArray& array)
      : grid_(grid),
        place_(array.shape.place == Place::surface ? Place::faces : array.shape.place),
        profile_(array.shape.profile),
        column_(array.rows) {
    const ScalarArray& heights = *grid.term(place_, Term::height);
    if (heights.shape.profile || profile_) return;
    stored_heights_ = std::make_unique<HostArray>(heights);
    stored_heights_->download(grid);
  }

  const List<Position>& in_column(std::int64_t column) {
    const Site site = profile_ ? Site{} : grid_.columns.site(column);
    const PointGeometry factors = profile_ ? PointGeometry{} : column_factors(grid_, column);
    for (int k = 0; k < length(column_); ++k) {
      const double z = stored_heights_ ? stored_heights_->get(column, k)
                                       : expand_factors(factors, reference_level(grid_, place_, k)).height;
      column_[k] = {z, site.latitude, site.longitude, column, k, 0, site.x, site.y};
    }
    return column_;
  }

 private:
  const GridData& grid_;
  Place place_;
  bool profile_;
  List<Position> column_;
  std::unique_ptr<HostArray> stored_heights_;
};

}  // namespace detail
}  // namespace fuse
