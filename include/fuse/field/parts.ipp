// The definitions of parts.hpp.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include <fuse/core/containers.hpp>
#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/field/parts.hpp>
#include <fuse/grid/storage/footprint.hpp>

namespace fuse::detail {

/// Adds to `view` the rectangle `wanted` of the columns and levels of `source`, so that it starts at
/// `to_column` and `to_row`. A profile is repeated for all columns, and a surface value for all levels.
FUSE_DETAIL_SETUP void add_parts(ScalarArray& view, const ScalarArray& source, const ViewPart& wanted,
                                 unsigned to_column, int to_row) {
  if (source.shape.local) refuse({"the local variable '", source.name, "' has no memory to view"});
  if (source.read_only != nullptr && view.read_only != given_read_only) view.read_only = source.read_only;
  view.sources.push_back(&source);
  const unsigned last_column = wanted.first_column + wanted.columns;
  const int last_row = wanted.first_row + wanted.rows;
  for (ViewPart part : source.parts()) {
    Strided& memory = part.memory;
    if (source.shape.profile) {
      memory.column = 0;
      part.columns = last_column;
    }
    if (source.shape.place == Place::surface) {
      memory.level = 0;
      part.rows = last_row;
    }
    const auto later = [](auto a, auto b) { return a > b ? a : b; };
    const auto earlier = [](auto a, auto b) { return a < b ? a : b; };
    const unsigned column = later(part.first_column, wanted.first_column);
    const unsigned column_end = earlier(part.first_column + part.columns, last_column);
    const int row = later(part.first_row, wanted.first_row);
    const int row_end = earlier(part.first_row + part.rows, last_row);
    if (column >= column_end || row >= row_end) continue;
    memory.start = part.column_start(column) + (row - part.first_row) * memory.level;
    if (memory.block_columns != one_block)
      memory.skipped = (memory.skipped + column - part.first_column) % memory.block_columns;
    view.view.push_back({memory, to_column + column - wanted.first_column, column_end - column,
                         to_row + row - wanted.first_row, row_end - row});
  }
}

/// Makes a view that has no parts yet.
FUSE_DETAIL_SETUP std::shared_ptr<ScalarArray> empty_view(const GridData& grid, ScalarType type, Place place,
                                                          std::string name,
                                                          std::shared_ptr<const void> owner) {
  auto array = std::make_shared<ScalarArray>(grid.describe_array({type, place}, std::move(name)));
  array->is_view = true;
  array->owner = std::move(owner);
  return array;
}

/// Makes a field of the views `arrays`. It is read-only if a source is, or if two of its points may share one
/// value in memory.
FUSE_DETAIL_SETUP FieldPointer finish_view(const GridPointer& grid,
                                           const std::vector<std::shared_ptr<ScalarArray>>& arrays) {
  const char* read_only = nullptr;
  for (int index = 0; index < length(arrays); ++index) {
    const ScalarArray& array = *arrays[index];
    bool shares = false;
    for (const ViewPart& part : array.view) shares = shares || part.shares_columns() || part.shares_rows();
    for (int other = 0; other <= index; ++other) shares = shares || may_overlap(*arrays[other], array);
    if (array.read_only == given_read_only) read_only = given_read_only;
    if (shares && read_only == nullptr) read_only = shares_values;
  }
  auto field = std::make_shared<FieldData>();
  field->grid = grid;
  for (const auto& array : arrays) {
    array->read_only = read_only;
    field->arrays.push_back(array);
  }
  return field;
}

/// What is written on one of these grids can be read through the other, so a wait on either must throw the
/// failures of both.
FUSE_DETAIL_SETUP void connect_grids(const char* function, const GridData& a, const GridData& b) {
  if (!a.shares_device(b))
    refuse({function, ": the grids lie on different devices; make them from one Device"});
  a.failures.join(b.failures);
}

FUSE_DETAIL_ONCE void check_slice(const GridData& part, const GridData& whole, const std::string& name,
                                  Place place, std::int64_t first_column, int first_level) {
  connect_grids("slice", part, whole);
  if (first_column >= 0 && first_column <= whole.columns.count() - part.columns.count() && first_level >= 0 &&
      first_level <= whole.rows(place) - part.rows(place))
    return;
  refuse({"slice: ", part.columns.count(), " columns from ", first_column, " and ", part.rows(place),
          " levels from ", first_level, " do not lie within ", name, ", which has ", whole.columns.count(),
          " columns of ", whole.rows(place)});
}

FUSE_DETAIL_ONCE FieldPointer slice_data(const GridPointer& part, const FieldPointer& whole,
                                         std::int64_t first_column, int first_level) try {
  const Place place = whole->front().shape.place;
  check_slice(*part, *whole->grid, text({"'", whole->front().name, "'"}), place, first_column, first_level);
  const ViewPart wanted{{},
                        static_cast<unsigned>(first_column),
                        static_cast<unsigned>(part->columns.count()),
                        first_level,
                        part->rows(place)};
  std::vector<std::shared_ptr<ScalarArray>> arrays;
  for (const auto& source : whole->arrays)
    add_parts(*arrays.emplace_back(empty_view(*part, source->shape.type, place, source->name, source)),
              *source, wanted, 0, 0);
  return finish_view(part, arrays);
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE void check_concat(const GridData& whole, Direction along, Place place,
                                   const std::vector<const GridData*>& parts) {
  std::int64_t total = 0;
  for (int index = 0; index < length(parts); ++index) {
    const GridData& part = *parts[index];
    connect_grids("concat", whole, part);
    const bool fits_columns = along == Direction::columns || part.columns.count() == whole.columns.count();
    const bool fits_rows =
        along == Direction::levels ? !part.periodic : part.rows(place) == whole.rows(place);
    if (!fits_columns || !fits_rows) {
      refuse({"concat: part ", index + 1, " has ", part.describe(), part.periodic ? ", periodic" : "",
              ", which does not fit in ", whole.describe()});
    }
    total += along == Direction::levels ? part.levels.count() : part.columns.count();
  }
  if (along == Direction::levels &&
      (total != whole.levels.count() || (whole.periodic && place == Place::faces)))
    refuse({"concat: the parts have ", total, " levels in all, but the grid has ", whole.levels.count(),
            whole.periodic ? ", and no top face" : ""});
  if (along == Direction::columns && total != whole.columns.count())
    refuse({"concat: the parts have ", total, " columns in all, but the grid has ", whole.columns.count()});
}

FUSE_DETAIL_ONCE FieldPointer concat_data(const GridPointer& whole, Direction along, Place place,
                                          const std::vector<FieldPointer>& parts) try {
  std::vector<const GridData*> grids;
  std::string name;
  for (const FieldPointer& part : parts) {
    grids.push_back(part->grid.get());
    name = text({name, name.empty() ? "" : "+", part->front().name});
  }
  check_concat(*whole, along, place, grids);
  const auto owner = std::make_shared<std::vector<FieldPointer>>(parts);
  std::vector<std::shared_ptr<ScalarArray>> arrays;
  unsigned column = 0;
  int row = 0;
  for (const FieldPointer& part : parts) {
    const int shared_face = place == Place::faces && row > 0 ? 1 : 0;
    const ViewPart wanted{{},
                          0,
                          static_cast<unsigned>(part->grid->columns.count()),
                          shared_face,
                          part->grid->rows(place) - shared_face};
    const int first = along == Direction::components ? length(arrays) : 0;
    for (int scalar = 0; scalar < length(part->arrays); ++scalar) {
      const ScalarArray& source = *part->arrays[scalar];
      if (first + scalar == length(arrays))
        arrays.push_back(empty_view(*whole, source.shape.type, place, name, owner));
      add_parts(*arrays[first + scalar], source, wanted, column, row);
    }
    column += along == Direction::columns ? wanted.columns : 0;
    row += along == Direction::levels ? wanted.rows : 0;
  }
  return finish_view(whole, arrays);
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse::detail
