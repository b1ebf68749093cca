// What a user can say about a variable in a NetCDF file, and about its interpolation.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fuse {

/// What a point gets that lies beyond the file's data.
enum class Beyond : std::uint8_t { refuse, nearest, missing };

/// Most files need none of these. Empty names are found from the file's attributes and names.
struct ReadOptions {
  /// The index along the time axis.
  std::int64_t time = 0;
  /// One index, counted as in the file, for each dimension to leave out: `{{"member", 3}}`.
  std::vector<std::pair<std::string, std::int64_t>> select = {};

  std::string time_dimension = {};
  std::string level_dimension = {};
  /// The last varies fastest from column to column.
  std::vector<std::string> column_dimensions = {};
  /// Whether the file's first level is its highest.
  std::optional<bool> top_down = {};

  /// The variables that hold the coordinates.
  std::string latitude = {};
  std::string longitude = {};
  std::string height = {};
  std::string pressure = {};
  /// In place of the units of the heights or pressures, as "hPa" or "m below", and of the angles, as
  /// "radians".
  std::string level_units = {};
  std::string angle_units = {};

  /// Converts the values as heights are: from any length, depth or geopotential to metres up.
  bool as_height = false;
  /// Lower values are raised to this before they are interpolated. With 0, relief has no sea floor.
  double at_least = -std::numeric_limits<double>::infinity();
  /// If positive, a column gets a smooth mean of the file's points within so many metres on the Earth.
  double radius = 0;
  Beyond beyond_edges = Beyond::refuse;
  Beyond beyond_levels = Beyond::nearest;
  /// Takes the place of missing values in the result.
  double missing = std::numeric_limits<double>::quiet_NaN();
};

namespace detail::reading {
/// The quantity that says where a level lies.
enum class Vertical : std::uint8_t { height, pressure };
}  // namespace detail::reading

}  // namespace fuse
