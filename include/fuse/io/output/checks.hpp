// Checks what the user says about an output file and its variables.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <fuse/core/error.hpp>
#include <fuse/grid/columns.hpp>
#include <fuse/io/output/options.hpp>

namespace fuse::detail {

/// `owner` opens the error message, and is "a variable" or "an attribute".
inline void check_output_name(const char* owner, const std::string& name) {
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  if (name.empty() || name.size() > 255 || allowed.find(name[0]) >= allowed.find('0') ||
      name.find_first_not_of(allowed) != std::string::npos) {
    refuse({owner, "'s name is a letter and up to 254 letters, digits or underscores, but got '", name, "'"});
  }
}

inline void check_quantity(const Quantity& quantity) {
  check_output_name("a variable", quantity.name);
  if (quantity.units.empty())
    refuse({"the variable '", quantity.name, "' needs units; those of a pure number are \"1\""});
}

inline bool is_calendar_date(const std::string& date, const std::string& calendar) {
  constexpr std::string_view pattern = "0000-00-00 00:00:00";
  if (date.size() != 10 && date.size() != pattern.size()) return false;
  for (std::size_t index = 0; index < date.size(); ++index) {
    if ((date[index] >= '0' && date[index] <= '9' ? '0' : date[index]) != pattern[index]) return false;
  }
  const auto number = [&](std::size_t first) {
    return first < date.size() ? std::stoi(date.substr(first)) : 0;
  };
  const int year = number(0), month = number(5), day = number(8);
  if (year < 1 || month < 1 || month > 12) return false;
  const bool leap = calendar != "noleap" && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  const int lengths[] = {31, leap ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  return day >= 1 && day <= (calendar == "360_day" ? 30 : lengths[month - 1]) && number(11) < 24 &&
         number(14) < 60 && number(17) < 60;
}

inline void check_output_options(const OutputOptions& options, const Columns& whole) {
  const auto& [latitudes, longitudes, append, overwrite, overwrite_after, title, start, calendar,
               attributes] = options;
  if (append && overwrite) refuse({"an output file takes .append or .overwrite, but not both"});
  if (overwrite_after < 1) refuse({".overwrite_after is at least 1, but got ", overwrite_after});
  for (const auto& [name, value] : attributes) {
    check_output_name("an attribute", name);
    if (name == "Conventions" || name == "source" || name == "title")
      refuse({"the attribute '", name, "' is one that fuse writes itself"});
  }
  if (whole.count() == 0) refuse({"a grid without columns cannot be written"});
  if (calendar != "proleptic_gregorian" && calendar != "noleap" && calendar != "360_day")
    refuse({"the calendar is proleptic_gregorian, noleap or 360_day, but got '", calendar, "'"});
  if (!is_calendar_date(start, calendar)) {
    refuse({"the start is a date of the ", calendar,
            " calendar, as YYYY-MM-DD or YYYY-MM-DD hh:mm:ss, but got '", start, "'"});
  }
  if (latitudes == 0 && longitudes == 0) return;
  if (latitudes < 2 || longitudes < 1 || std::int64_t{latitudes} * longitudes > max_column_count) {
    refuse({"output needs at least 2 latitudes and 1 longitude, and at most ", max_column_count,
            " points, but got ", latitudes, " x ", longitudes});
  }
  if (elements_of(whole).per_edge == 0 || elements_of(whole).box_rows > 0)
    refuse({"only a cubed sphere can be interpolated to latitudes and longitudes; leave both at 0"});
}

}  // namespace fuse::detail
