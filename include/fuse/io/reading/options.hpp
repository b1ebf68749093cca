// What a user can say about a variable in a NetCDF file, and about its interpolation.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fuse {

/// What happens to a point that lies beyond the file's data: the call is refused, the point gets the nearest
/// value, or it gets a missing value.
enum class Beyond : std::uint8_t { refuse, nearest, missing };

/// Most files need none of these options. Where a name is left empty, the reader finds the dimension or the
/// variable from the file's attributes and customary names.
struct ReadOptions {
  /// The index along the time axis.
  std::int64_t time = 0;
  /// Takes a single index of each dimension named here, counted as in the file: `{{"member", 3}}`.
  std::vector<std::pair<std::string, std::int64_t>> select = {};

  /// The names of the dimensions that hold the times and the levels.
  std::string time_dimension = {};
  std::string level_dimension = {};
  /// The dimensions that hold the columns. The last of them varies fastest from column to column.
  std::vector<std::string> column_dimensions = {};
  /// Whether the file's first level is its highest.
  std::optional<bool> top_down = {};

  /// The variables that hold the coordinates.
  std::string latitude = {};
  std::string longitude = {};
  std::string height = {};
  std::string pressure = {};
  /// These replace the file's units: those of the heights or pressures, such as "hPa" or "m below", and those
  /// of the angles, such as "radians".
  std::string level_units = {};
  std::string angle_units = {};

  /// Converts the values in the way that heights are converted: from any length, depth or geopotential to
  /// metres upward.
  bool as_height = false;
  /// Lower values are raised to this before they are interpolated. For example, 0 removes the sea floor from
  /// a map of relief.
  double at_least = -std::numeric_limits<double>::infinity();
  /// Takes the place of the file's missing values before they are interpolated. For example, 0 adds the sea
  /// to a map that has only the land.
  double missing_in_file = std::numeric_limits<double>::quiet_NaN();
  /// If this is positive, each column gets a smooth mean of the file's points that lie within this many
  /// metres of it on the Earth.
  double radius = 0;
  /// What happens outside the region that the file covers, and above or below its levels.
  Beyond beyond_edges = Beyond::refuse;
  Beyond beyond_levels = Beyond::nearest;
  /// Takes the place of missing values in the result.
  double missing = std::numeric_limits<double>::quiet_NaN();
};

}  // namespace fuse
