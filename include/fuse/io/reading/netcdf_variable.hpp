// A variable of a NetCDF file, for programs that want its shape, coordinates and values without a grid.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <fuse/core/macros.hpp>
#include <fuse/grid/columns.hpp>
#include <fuse/io/reading/options.hpp>

namespace fuse {
namespace detail::reading {
struct Source;
}  // namespace detail::reading

/// One time of a variable, seen as columns of levels. Levels run from the bottom up. The columns of a
/// latitude-longitude grid run eastward, row after row from the south. Copies of this object share the open
/// file. None of its calls is collective: each rank that makes one reads the file by itself.
class NetcdfVariable {
 public:
  NetcdfVariable(const std::string& path, const std::string& name, ReadOptions options = {});

  /// Each count is 1 if the variable has no such dimension.
  [[nodiscard]] std::int64_t column_count() const;
  [[nodiscard]] std::int64_t level_count() const;
  [[nodiscard]] std::int64_t time_count() const;

  /// The units as the file gives them. Values are not converted to other units.
  [[nodiscard]] std::string units() const;

  /// Says what each dimension was taken for.
  [[nodiscard]] std::string describe() const;

  /// Independent columns, at the file's latitudes and longitudes if it has them.
  [[nodiscard]] Columns columns() const;

  /// The levels in metres and in pascals. The result is one column if all columns share their levels, and
  /// otherwise one column after another.
  [[nodiscard]] std::vector<double> heights() const;
  [[nodiscard]] std::vector<double> pressures() const;

  /// The times as the file stores them. The result is empty if the time axis has no coordinate variable.
  [[nodiscard]] std::vector<double> times() const;

  /// The values, in the order that `from_host` takes.
  [[nodiscard]] std::vector<double> values() const;

 private:
  std::shared_ptr<const detail::reading::Source> source_;
};

}  // namespace fuse

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/io/reading/netcdf_variable.ipp>
#endif
