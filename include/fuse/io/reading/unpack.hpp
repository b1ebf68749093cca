// Reads a block of a variable, and gives the numbers that xarray does: unpacked, with NaN where missing.
#pragma once

#include <netcdf.h>

#include <cmath>
#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include <fuse/core/cpu_runtime.hpp>
#include <fuse/io/reading/file.hpp>

namespace fuse::detail::reading {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Refuses so many values before anything is allocated for them. A NetCDF-4 file of a few kilobytes can
/// declare any size, since chunks that were never written take no room.
inline void check_size(const InputFile& file, const Variable& variable, double count) {
  constexpr double bytes_per_value = 2 * sizeof(double);  // in the file's order, and in columns
  constexpr double harmless_count = 1 << 25;
  constexpr double values_per_byte = 1 << 14;  // deflate reaches 1032
  const auto too_large = [&](const std::string& cause) {
    refuse({variable.describe(), " is too large: ", number_text(count), " values ", cause});
  };
  if (count > harmless_count && count > values_per_byte * file.length()) {
    too_large(text({"cannot have been written to a file of ", number_text(file.length()), " bytes"}));
  }
  try {
    CpuRuntime::check_room(static_cast<std::size_t>(std::fmin(count * bytes_per_value, 1e18)));
  } catch (const Error&) {
    too_large("do not fit in memory");
  }
}

/// Classic files have no unsigned types, and mark them with `_Unsigned`. What a negative value then lacks.
inline double unsigned_shift(const Variable& variable) {
  if (variable.text_attribute("_Unsigned") != "true") return 0;
  if (variable.type == NC_BYTE) return 0x1p8;
  if (variable.type == NC_SHORT) return 0x1p16;
  return variable.type == NC_INT ? 0x1p32 : 0;
}

inline void mask_missing(const Variable& variable, std::vector<double>& values) {
  const double shift = unsigned_shift(variable);
  if (shift != 0) {
    for (double& value : values) value += value < 0 ? shift : 0;
  }
  for (const char* attribute : {"_FillValue", "missing_value"}) {
    for (double mark : variable.number_attribute(attribute)) {
      if (mark < 0) mark += shift;
      for (double& value : values) value = value == mark ? not_a_number : value;
    }
  }
}

inline void undo_packing(const Variable& variable, std::vector<double>& values) {
  const auto packing_number = [&](const char* attribute, double otherwise) {
    if (variable.attribute_type(attribute) == NC_NAT) return otherwise;
    const std::vector<double> numbers = variable.number_attribute(attribute);
    if (numbers.size() != 1 || !std::isfinite(numbers[0])) {
      refuse({"the ", attribute, " of ", variable.describe(), " must be one finite number"});
    }
    return numbers[0];
  };
  const double scale = packing_number("scale_factor", 1);
  const double offset = packing_number("add_offset", 0);

  // The attributes' type sets the precision, but an offset is added to 32-bit integers in double.
  const nc_type offset_type = variable.attribute_type("add_offset");
  const bool wide = variable.type == NC_INT || variable.type == NC_UINT;
  const bool single = variable.attribute_type("scale_factor") == NC_FLOAT &&
                      (offset_type == NC_NAT || (offset_type == NC_FLOAT && !wide));
  const auto rounded = [&](double value) { return single ? double{static_cast<float>(value)} : value; };
  // Two passes, so that the compiler does not fuse the product and the sum into one rounding.
  if (scale != 1 || single) {
    for (double& value : values) value = rounded(rounded(value) * scale);
  }
  if (offset != 0) {
    for (double& value : values) value = rounded(value + offset);
  }
}

/// In the file's order. It is one call, so that each compressed chunk is expanded once.
inline std::vector<double> read_block(const InputFile& file, const Variable& variable,
                                      const std::vector<std::size_t>& starts,
                                      const std::vector<std::size_t>& counts) {
  double total = 1;
  for (const std::size_t count : counts) total *= static_cast<double>(count);
  check_size(file, variable, total);
  std::vector<double> values(static_cast<std::size_t>(total));
  variable.check(
      nc_get_vara_double(variable.group, variable.id, starts.data(), counts.data(), values.data()));
  mask_missing(variable, values);
  undo_packing(variable, values);
  return values;
}

/// All of a variable with one dimension.
inline std::vector<double> read_line(const InputFile& file, const Variable& variable) {
  return read_block(file, variable, {0}, {variable.dimensions[0].length});
}

}  // namespace fuse::detail::reading
