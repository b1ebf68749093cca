// What attributes and customary names say about a variable or a dimension. Attributes take precedence over
// names.
#pragma once

#include <fnmatch.h>

#include <fuse/io/reading/units.hpp>

namespace fuse::detail::reading {

/// What a dimension of a variable stands for. A `fixed` dimension is read at a single index. `north` and
/// `east` are the two axes of a map, and `column` is any other dimension that lists columns.
///
/// The order matters. The last three kinds hold columns, and in the numbering of those columns a later kind
/// varies faster.
enum class AxisKind : std::uint8_t { unknown, fixed, time, level, column, north, east };

/// The quantity that says where a level lies.
enum class Vertical : std::uint8_t { height, pressure };

/// Whether a text matches any of the patterns, which are separated by blanks and have the shell's wildcards.
/// Case is ignored, and an underscore in a pattern also matches a blank.
inline bool is_among(const std::string& words, const char* patterns) {
  std::string word = plain(words);
  std::ranges::replace(word, ' ', '_');
  const auto matches = [&](const auto& pattern) { return fnmatch(pattern.c_str(), word.c_str(), 0) == 0; };
  return !word.empty() && std::ranges::any_of(words_of(patterns), matches);
}

/// Whether units are absent, or say that the number has none.
inline bool are_none(const std::string& units) {
  return units.empty() || is_among(units, "1 - none unitless");
}

/// How many metres or pascals make one of `units`, or 0 if they do not measure the quantity. A geopotential
/// counts as a height.
inline double unit_size(const std::string& units, Vertical quantity) {
  if (quantity == Vertical::pressure) return unit_ratio(units, "Pa");
  return unit_ratio(units, "m") + unit_ratio(units, "m2 s-2") / 9.80665;
}

inline bool is_depth(const Variable& variable) {
  const std::string meaning = variable.standard_name + variable.long_name;
  return is_among(variable.standard_name, "depth depth_below* sea_floor_depth*") ||
         is_among(variable.units, "*below* *down*") || is_among(meaning, "height_below_*") ||
         is_among(variable.name, "*depth* levgrnd levsoi levlak levdcmp") ||
         (is_among(meaning, "*depth* *below* *positive_down* *soil_layer* *soil_level*") &&
          !is_among(meaning, "*height* *altitude* *elevation* *topo* depth_above_*"));
}

inline bool is_named_as(const Variable& variable, Vertical quantity) {
  const std::string& name = variable.standard_name.empty() ? variable.name : variable.standard_name;
  // These have the name and the units of a coordinate, but do not say where a level lies.
  if (is_among(name, "*_p *_base *_pert* *_anom* *_err* *_std* *_uncert* *_thick* *_diff* *_incr* *_bias") ||
      is_among(variable.long_name + variable.attribute("description").text, "perturbation*"))
    return false;
  if (quantity == Vertical::height)
    return is_among(name,
                    "z z[3g] z_rho z_w alt altitude height height_* hgt gph depth depth_below* geopotential "
                    "geopotential_height") &&
           !is_among(name, "height_at_*");
  return is_among(name,
                  "p pres press pressure pres_* pressure_* air_pressure sea_water_pressure plev* pfull phalf "
                  "isobaric*");
}

/// Whether a variable is a vertical coordinate that holds this quantity, by both its stated purpose and its
/// units.
inline bool measures(const Variable& variable, Vertical quantity) {
  const bool hinted =
      !variable.positive.empty() || is_among(variable.long_name, "height* altitude* depth* pressure*");
  return (is_named_as(variable, quantity) || variable.axis == "z" || (variable.listed && hinted)) &&
         unit_size(variable.units, quantity) != 0;
}

/// Whether a dimension is named like a model's full, half or inner levels. Within one file, all such
/// dimensions run in the same direction.
inline bool is_model_level(const Dimension& dimension) {
  return is_among(dimension.name,
                  "lev ilev lay level levels layer layers nlev* nlay* *half* *full* *inner* *interface* "
                  "*_stag *_face s_w nz zf zw");
}

/// Gives `north` for a latitude and `east` for a longitude, rotated or not, and `unknown` for other
/// variables.
inline AxisKind angle_kind(const Variable& variable) {
  // Units such as "degrees from north" are those of a wind's direction.
  const std::string units = is_among(variable.units, "deg*from*") ? "" : variable.units;
  if (is_among(units, "deg*_[ns] deg*north* deg*south* degreen degreesn")) return AxisKind::north;
  if (is_among(units, "deg*_[ew] deg*east* deg*west* degreee degreese")) return AxisKind::east;
  const char* latitudes =
      "grid_latitude lat lats latitude latitudes [crtx]lat xlat_? nav_lat latcell latedge latvertex lat_rho";
  const char* longitudes =
      "grid_longitude lon lons long longitude longitudes [crt]lon [tx]long xlong_? nav_lon loncell lonedge "
      "lonvertex lon_rho";
  for (const std::string& name : {variable.standard_name, variable.name, variable.long_name}) {
    if (is_among(name, latitudes)) return AxisKind::north;
    if (is_among(name, longitudes)) return AxisKind::east;
  }
  return AxisKind::unknown;
}

inline bool holds_dates(const Variable& variable) { return is_among(variable.units, "*since*"); }

/// What a dimension stands for, judged by its coordinate variable `own`.
inline AxisKind kind_by_attributes(const Variable& own) {
  if (const AxisKind kind = angle_kind(own); kind != AxisKind::unknown) return kind;
  if (own.axis == "t" || own.standard_name == "time" || holds_dates(own)) return AxisKind::time;
  if (is_depth(own)) return AxisKind::level;  // A depth may have the axis Y, on which it is plotted.
  if (own.axis == "y" || own.standard_name == "projection_y_coordinate") return AxisKind::north;
  if (own.axis == "x" || own.standard_name == "projection_x_coordinate") return AxisKind::east;
  const bool vertical = own.axis == "z" || is_among(own.positive, "up down") ||
                        unit_size(own.units, Vertical::pressure) != 0 || is_named_as(own, Vertical::height) ||
                        is_among(own.standard_name, "air_pressure model_level_number atmosphere_* ocean_s*");
  return vertical ? AxisKind::level : AxisKind::unknown;
}

/// What a dimension stands for, judged by its name alone.
inline AxisKind kind_by_name(const std::string& name) {
  if (is_among(name, "t nt *time* date day days month months year years record")) return AxisKind::time;
  if (is_among(name,
               "z nz nz1 k nk z[cftw] p pfull phalf alt lay nlay s_rho s_w *lev* *layer* *height* *depth* "
               "altitude* pres press pressure* isobaric* sigma* hybrid* bottom_top* vertical* *interface*"))
    return AxisKind::level;
  if (is_among(name, "y ny lat nlat lats rlat lat_* *latitude* south_north* eta_*")) return AxisKind::north;
  if (is_among(name, "x nx lon nlon lons rlon lon_* *longitude* west_east* xi_*")) return AxisKind::east;
  const char* columns =
      "col cols ncol ncols *column* cell cells ncell* *station* site sites point points "
      "npoints nod2 elem nele node nodes nmesh* *nface* *nnode* *nedge* n_prof profile";
  return is_among(name, columns) ? AxisKind::column : AxisKind::unknown;
}

}  // namespace fuse::detail::reading
