// The storage behind a field, and its way to and from the host. Nothing here depends on the field's type.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <fuse/core/counted.hpp>
#include <fuse/core/list.hpp>
#include <fuse/grid/grid_data.hpp>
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

/// The arrays have the `types`, and are otherwise of `shape`.
std::shared_ptr<FieldData> make_field_data(const GridPointer& grid, const List<ScalarType>& types,
                                           ArrayShape shape, std::string name);

/// Makes zeroed arrays of the `types` that are otherwise like those of `field`, with `suffix` added to the
/// name.
FieldPointer make_field_data_like(const FieldData& field, const List<ScalarType>& types,
                                  const std::string& suffix, bool local);

/// Shares `count` of a field's arrays.
FieldPointer part_of(const FieldData& whole, int first, int count);

/// All the arrays of a field on the host.
class HostField {
 public:
  explicit HostField(const FieldData& field);
  HostField(const HostField&) = delete;
  HostField& operator=(const HostField&) = delete;
  ~HostField();

  void download();

  void upload() const;

  HostArray& operator[](int scalar) { return arrays_[scalar]; }

 private:
  const GridData& grid_;
  List<HostArray> arrays_;
};

/// The positions of an array's values, a column at a time.
class Positions {
 public:
  Positions(const GridData& grid, const ScalarArray& array);
  Positions(const Positions&) = delete;
  Positions& operator=(const Positions&) = delete;
  ~Positions();

  /// Takes a height for each level, column after column. Where there is none, the grid's own height stands.
  void replace_heights(std::vector<std::optional<double>> heights);

  const List<Position>& in_column(std::int64_t column);

 private:
  const GridData& grid_;
  Place place_;
  bool profile_;
  List<Position> column_;
  std::shared_ptr<HostArray> stored_heights_;
  std::vector<std::optional<double>> replaced_heights_;
};

}  // namespace detail
}  // namespace fuse

#ifndef FUSE_COMPILED_LIBRARY
#include <fuse/field/field_data.ipp>
#endif
