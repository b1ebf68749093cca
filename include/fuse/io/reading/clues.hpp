// What attributes and customary names say about a variable or a dimension. Attributes count first.
#pragma once

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <string>
#include <string_view>

#include <fuse/io/reading/file.hpp>

namespace fuse::detail::reading {

/// Columns are ordered by their dimensions' roles, with `east` the fastest. A `fixed` one has one index.
enum class Role : std::uint8_t { unknown, fixed, time, level, column, north, east };

enum class Quantity : std::uint8_t { height, pressure };

inline std::string lower_case(std::string word) {
  for (char& letter : word) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return word;
}

inline std::string clue(const Variable& variable, const char* attribute) {
  return lower_case(variable.text_attribute(attribute));
}

/// Removes the first word from a list that blanks separate.
inline std::string_view take_word(std::string_view& words) {
  words.remove_prefix(std::min(words.size(), words.find_first_not_of(' ')));
  const std::string_view word = words.substr(0, words.find(' '));
  words.remove_prefix(word.size());
  return word;
}

/// A star at the end of a pattern, or at both ends, stands for any letters.
inline bool is_among(std::string_view word, std::string_view patterns) {
  for (auto pattern = take_word(patterns); !pattern.empty(); pattern = take_word(patterns)) {
    if (word == pattern) return true;
    if (pattern.size() < 2 || !pattern.ends_with('*')) continue;
    pattern.remove_suffix(1);
    if (pattern.starts_with('*') ? word.find(pattern.substr(1)) != word.npos : word.starts_with(pattern))
      return true;
  }
  return false;
}

inline bool is_listed_coordinate(const InputFile& file, const Variable& variable) {
  return is_among(variable.name, file.subject().text_attribute("coordinates"));
}

/// The metres or pascals in one of the variable's units, or 0 if they measure something else.
inline double unit_size(const Variable& variable, Quantity quantity) {
  std::string units = clue(variable, "units");
  for (const char* remark : {" above", " below", " asl", " msl", " amsl", " ("})
    units.resize(std::min(units.size(), units.find(remark)));
  std::erase_if(units, [](char letter) { return letter == ' ' || letter == '*' || letter == '^'; });
  if (quantity == Quantity::pressure) {
    if (is_among(units, "pa pascal* nm-2 n/m2")) return 1;
    if (is_among(units, "hpa hectopascal* mb mbar* millibar*")) return 100;
    if (is_among(units, "kpa kilopascal*")) return 1e3;
    return is_among(units, "bar bars") ? 1e5 : 0;
  }
  if (is_among(units, "m meter meters metre metres gpm")) return 1;
  if (is_among(units, "km kilometer kilometers kilometre kilometres")) return 1e3;
  if (is_among(units, "cm centimeter centimeters centimetre centimetres")) return 0.01;
  if (is_among(units, "ft foot feet")) return 0.3048;
  return is_among(units, "m2s-2 m2/s2") ? 1 / 9.80665 : 0;  // a geopotential
}

inline bool is_named_as(const Variable& variable, Quantity quantity) {
  const std::string name = lower_case(variable.name), standard = clue(variable, "standard_name");
  if (quantity == Quantity::pressure) {
    if (!standard.empty()) return standard == "air_pressure";
    return is_among(name, "p pres press pressure pressure_* pres_* air_pressure plev* pfull phalf") &&
           !is_among(clue(variable, "description"), "perturbation*");
  }
  if (!standard.empty()) return is_among(standard, "altitude height height_above* depth geopotential_height");
  return is_among(name, "z z3 zg alt altitude height height_* hgt gph geopotential_height depth");
}

/// Whether the variable's units and purpose are those of a vertical coordinate.
inline bool measures(const InputFile& file, const Variable& variable, Quantity quantity) {
  return unit_size(variable, quantity) != 0 &&
         (is_named_as(variable, quantity) || clue(variable, "standard_name") == "geopotential" ||
          clue(variable, "axis") == "z" ||
          (!clue(variable, "positive").empty() && is_listed_coordinate(file, variable)));
}

inline bool is_rotated(const Variable& variable) {
  return is_among(clue(variable, "standard_name"), "grid_latitude grid_longitude") ||
         is_among(lower_case(variable.name), "rlat rlon");
}

/// `north` for a latitude and `east` for a longitude, rotated or not.
inline Role angle_role(const Variable& variable) {
  const std::string units = clue(variable, "units"), standard = clue(variable, "standard_name");
  if (is_among(units, "degrees_n* degree_n* degreen degreesn") ||
      is_among(standard, "latitude grid_latitude"))
    return Role::north;
  if (is_among(units, "degrees_e* degree_e* degreee degreese") ||
      is_among(standard, "longitude grid_longitude"))
    return Role::east;
  const std::string name = lower_case(variable.name);
  if (is_among(name, "lat lats latitude latitudes rlat xlat nav_lat latcell")) return Role::north;
  if (is_among(name, "lon lons long longitude longitudes rlon xlong nav_lon loncell")) return Role::east;
  return Role::unknown;
}

inline bool holds_dates(const Variable& variable) { return is_among(clue(variable, "units"), "*since*"); }

inline Role role_by_attributes(const Variable& coordinate) {
  if (const Role role = angle_role(coordinate); role != Role::unknown) return role;
  const std::string standard = clue(coordinate, "standard_name");
  std::string axis = clue(coordinate, "axis");
  if (axis.empty()) axis = clue(coordinate, "cartesian_axis");
  if (axis == "t" || standard == "time" || holds_dates(coordinate)) return Role::time;
  if (axis == "y" || standard == "projection_y_coordinate") return Role::north;
  if (axis == "x" || standard == "projection_x_coordinate") return Role::east;
  const bool vertical = axis == "z" || is_among(clue(coordinate, "positive"), "up down") ||
                        unit_size(coordinate, Quantity::pressure) != 0 ||
                        is_named_as(coordinate, Quantity::height) ||
                        is_among(standard, "air_pressure model_level_number atmosphere_* ocean_s*");
  return vertical ? Role::level : Role::unknown;
}

inline Role role_by_name(const std::string& dimension) {
  const std::string name = lower_case(dimension);
  if (is_among(name, "t nt *time* date day days month months year years record")) return Role::time;
  if (is_among(name,
               "z nz k nk zc zf zt zw p pfull phalf alt lay nlay s_rho s_w *lev* *layer* *height* *depth* "
               "altitude* pres press pressure* isobaric* sigma* hybrid* bottom_top* vertical*"))
    return Role::level;
  if (is_among(name, "y ny lat nlat lats rlat lat_* *latitude* south_north*")) return Role::north;
  if (is_among(name, "x nx lon nlon lons rlon lon_* *longitude* west_east*")) return Role::east;
  if (is_among(name,
               "col cols ncol ncols *column* cell cells ncell* *station* site sites point points npoints"))
    return Role::column;
  return Role::unknown;
}

}  // namespace fuse::detail::reading
