// The definitions of field_data.hpp.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/field/field_data.hpp>
#include <fuse/grid/point_geometry.hpp>

namespace fuse::detail {

/// A kernel numbers the chunks of a field with 32 bits.
inline constexpr std::int64_t max_chunks = (std::int64_t{1} << 31) - 1;

/// This function is inline, so that a process has one counter however its files were compiled and linked.
inline std::int64_t next_unnamed_field() {
  static std::atomic<std::int64_t> unnamed{0};
  return ++unnamed;
}

FUSE_DETAIL_ONCE std::string name_or_number(std::string name) {
  return name.empty() ? "field " + std::to_string(next_unnamed_field()) : std::move(name);
}

FUSE_DETAIL_ONCE std::shared_ptr<FieldData> make_field_data(const GridPointer& grid,
                                                            const std::vector<ScalarType>& types,
                                                            ArrayShape shape, std::string name) try {
  name = name_or_number(std::move(name));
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

FUSE_DETAIL_ONCE FieldPointer make_field_data_like(const FieldData& field,
                                                   const std::vector<ScalarType>& types,
                                                   const std::string& suffix, bool local) try {
  ArrayShape shape = field.front().shape;
  // A value with an extra axis does not fit in a kernel.
  shape.local = local && shape.points == 0;
  std::vector<ScalarType> all;
  for (int point = 0; point < field.listed_points; ++point) append(all, types);
  const auto made = make_field_data(field.grid, all, shape, field.front().name + suffix);
  made->listed_points = field.listed_points;
  return made;
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE FieldPointer part_of(const FieldData& whole, int first, int count) try {
  auto part = std::make_shared<FieldData>();
  part->grid = whole.grid;
  part->own_range = whole.own_range;
  part->listed_points = whole.listed_points;
  for (int start = first; start < length(whole.arrays); start += length(whole.arrays) / whole.listed_points)
    part->arrays.insert(part->arrays.end(), whole.arrays.begin() + start,
                        whole.arrays.begin() + start + count);
  return part;
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE std::vector<FieldPointer> points_of(const FieldData& whole) try {
  std::vector<FieldPointer> points;
  const int scalars = length(whole.arrays) / whole.listed_points;
  for (auto start = whole.arrays.begin(); start != whole.arrays.end(); start += scalars)
    points.push_back(std::make_shared<FieldData>(
        FieldData{whole.grid, {start, start + scalars}, whole.checked, whole.own_range}));
  return points;
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE void check_has_memory(const FieldData& field) {
  if (field.front().shape.local) {
    refuse({"'", field.front().name,
            "' is a local variable, which has values only within a call; use make_field"});
  }
}

FUSE_DETAIL_ONCE HostField::HostField(const FieldData& field) : grid_(*field.grid) {
  check_has_memory(field);
  for (const auto& array : field.arrays) arrays_.push_back(HostArray(*array));
}

// With `= default`, g++ would warn of FUSE_DETAIL_ONCE.
FUSE_DETAIL_ONCE HostField::~HostField() {}

FUSE_DETAIL_ONCE void HostField::download() {
  grid_.failures.wait_and_throw();
  for (HostArray& array : arrays_) array.download(grid_);
}

FUSE_DETAIL_ONCE void HostField::upload() const {
  for (const HostArray& array : arrays_) array.upload(grid_);
}

FUSE_DETAIL_ONCE Positions::Positions(const GridData& grid, const ScalarArray& array)
    : grid_(grid),
      place_(array.shape.place == Place::surface ? Place::faces : array.shape.place),
      profile_(array.shape.profile),
      column_(array.rows) {
  const ScalarArray& heights = *grid.term(place_, Term::height);
  if (heights.shape.profile || profile_) return;
  stored_heights_ = std::make_shared<HostArray>(heights);
  stored_heights_->download(grid);
}

FUSE_DETAIL_ONCE Positions::~Positions() {}

FUSE_DETAIL_ONCE void Positions::replace_heights(std::vector<std::optional<double>> heights) {
  replaced_heights_ = std::move(heights);
}

FUSE_DETAIL_ONCE const std::vector<Position>& Positions::in_column(std::int64_t column) {
  const Site site = profile_ ? Site{} : grid_.columns.site(column);
  const PointGeometry factors = profile_ ? PointGeometry{} : column_factors(grid_, column);
  for (int k = 0; k < length(column_); ++k) {
    const double z = stored_heights_ ? stored_heights_->get(column, k)
                                     : expand_factors(factors, reference_level(grid_, place_, k)).height;
    column_[k] = {z, site.latitude, site.longitude, column, k, 0, site.x, site.y};
    if (!replaced_heights_.empty()) column_[k].z = replaced_heights_[column * column_.size() + k].value_or(z);
  }
  return column_;
}

}  // namespace fuse::detail
