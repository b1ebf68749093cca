// The storage behind a field, and its copies on the host. Nothing here depends on the field's type.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <fuse/core/containers.hpp>
#include <fuse/core/counted.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/grid/grid_data.hpp>
#include <fuse/grid/point_geometry.hpp>
#include <fuse/grid/storage/host_array.hpp>

namespace fuse {

/// Where a value of a field lies. A surface value has the height of the lowest face; a profile has the
/// heights that the levels would have without terrain, and no latitude or longitude.
struct Position {
  double z = 0;
  /// The latitude and the longitude are in degrees.
  double latitude = 0;
  double longitude = 0;
  std::int64_t column = 0;
  int level = 0;
  /// The index along the extra axis, if the field has one.
  int point = 0;
  /// In a box, the distances east and north of its corner.
  double x = 0;
  double y = 0;
};

namespace detail {

struct FieldData {
  GridPointer grid;
  /// There is one array for each scalar of the field's value.
  std::vector<std::shared_ptr<const ScalarArray>> arrays;
  /// Whether `check_finite` looks at the field. It does not look at the library's own fields, in which an
  /// infinity can be intended.
  bool checked = true;
  /// The active levels of the grid that the field was made on, or null if all its levels are active.
  const Counted* own_range = nullptr;
  /// A view with an extra axis has the arrays of this many plain views, one after another.
  int listed_points = 1;

  [[nodiscard]] const ScalarArray& front() const { return *arrays[0]; }
  [[nodiscard]] int points() const { return listed_points * front().points(); }
};

using FieldPointer = std::shared_ptr<const FieldData>;

/// The name of a new field. One that was given none gets a number.
std::string name_or_number(std::string name);

/// Makes one array of zeros for each of the `types`. Apart from their type, the arrays have the given
/// `shape`.
std::shared_ptr<FieldData> make_field_data(const GridPointer& grid, const std::vector<ScalarType>& types,
                                           ArrayShape shape, std::string name);

/// Makes zeroed arrays of the `types` that are otherwise like those of `field`, with `suffix` added to the
/// name.
FieldPointer make_field_data_like(const FieldData& field, const std::vector<ScalarType>& types,
                                  const std::string& suffix, bool local);

/// Returns a field that shares `count` of the scalars of `whole`, from `first` on.
FieldPointer part_of(const FieldData& whole, int first, int count);

/// Returns a field for each of the `listed_points`, which shares its arrays.
std::vector<FieldPointer> points_of(const FieldData& whole);

/// Refuses a local variable.
void check_has_memory(const FieldData& field);

/// A copy of all the arrays of a field on the host. It starts as zeros.
class HostField {
 public:
  explicit HostField(const FieldData& field);
  HostField(const HostField&) = delete;
  HostField& operator=(const HostField&) = delete;
  ~HostField();

  /// Throws `KernelError` if anything went wrong in a kernel on the grid.
  void download();

  void upload() const;

  HostArray& operator[](int scalar) { return arrays_[scalar]; }

 private:
  const GridData& grid_;
  std::vector<HostArray> arrays_;
};

/// Gives the positions of an array's values, one column at a time.
class Positions {
 public:
  Positions(const GridData& grid, const ScalarArray& array);
  Positions(const Positions&) = delete;
  Positions& operator=(const Positions&) = delete;
  ~Positions();

  /// Takes a height for each level, column after column. Where there is none, the grid's own height stands.
  void replace_heights(std::vector<std::optional<double>> heights);

  /// Returns the position of each level. The next use of this function overwrites the list.
  const std::vector<Position>& in_column(std::int64_t column);

 private:
  const GridData& grid_;
  Place place_;
  bool profile_;
  std::vector<Position> column_;
  /// This is null unless the grid stores a height at every point.
  std::shared_ptr<HostArray> stored_heights_;
  std::vector<std::optional<double>> replaced_heights_;
};

}  // namespace detail
}  // namespace fuse

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/field/field_data.ipp>
#endif
