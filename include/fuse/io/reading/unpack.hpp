// Reads a block of a variable as doubles, applies its scale and offset, and turns missing values into NaN.
#pragma once

#include <charconv>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include <fuse/device/cpu_runtime.hpp>
#include <fuse/io/reading/file.hpp>

namespace fuse::detail::reading {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Refuses a `count` of values that the file cannot hold or that does not fit in memory, before anything is
/// allocated for them. A NetCDF-4 file of a few kilobytes can declare any size, since the parts that were
/// never written take no room.
inline void check_size(const InputFile& file, const Variable& variable, double count) {
  // Each value is held twice: in the file's order, and in columns.
  constexpr double bytes_per_value = 2 * sizeof(double);
  // The limit on values for each byte is generous, since deflate compresses by a factor of at most 1032.
  constexpr double harmless_count = 1 << 25, values_per_byte = 1 << 14;
  const std::string too_large = text({variable.describe(), " is too large: ", number_text(count), " values"});
  if (count > harmless_count && count > values_per_byte * file.length)
    refuse({too_large, " cannot have been written to a file of ", number_text(file.length), " bytes"});
  if (!CpuRuntime::has_room(static_cast<std::size_t>(std::fmin(count * bytes_per_value, 1e18))))
    refuse({too_large, " do not fit in memory"});
}

/// Applies `scale_factor` and `add_offset`.
inline void undo_packing(const Variable& variable, std::vector<double>& values) {
  const Attribute scale = variable.attribute("scale_factor"), offset = variable.attribute("add_offset");
  for (const Attribute& one : {scale, offset}) {
    if (one.type != NC_NAT && (one.numbers.size() != 1 || !std::isfinite(one.numbers[0])))
      refuse({"the scale_factor and add_offset of ", variable.describe(), " must each be one finite number"});
  }
  // The type of the attributes sets the precision of the result. The exception is that an offset is always
  // added to 32-bit integers in double.
  const bool wide = variable.type == NC_INT || variable.type == NC_UINT;
  const bool single = scale.type == NC_FLOAT && (offset.type == NC_NAT || (offset.type == NC_FLOAT && !wide));
  const auto rounded = [&](double value) { return single ? double{static_cast<float>(value)} : value; };
  // There are two loops, so that the compiler cannot merge the product and the sum into one rounding.
  for (const double factor : scale.numbers) {
    for (double& value : values) value = rounded(rounded(value) * factor);
  }
  for (const double term : offset.numbers) {
    for (double& value : values) value = rounded(value + term);
  }
}

/// Turns stored numbers into the values that they stand for. A *mark* is a number that means "missing".
inline void unpack(const Variable& variable, std::vector<double>& values) {
  const nc_type type = variable.type;
  const bool whole = type != NC_FLOAT && type != NC_DOUBLE;
  const auto blank = [&](double mark, bool single) {
    for (double& x : values) x = (single ? float(x) == float(mark) : x == mark) ? not_a_number : x;
  };
  // Classic files have no unsigned types. They store such numbers as signed, and say so with `_Unsigned`.
  // OPeNDAP has no signed bytes, and does the reverse.
  const double range = type == NC_BYTE ? 0x1p8 : type == NC_SHORT ? 0x1p16 : type == NC_INT ? 0x1p32 : 0;
  const std::string is_unsigned = plain(variable.attribute("_Unsigned").text);
  const double shift = is_unsigned == "true"                        ? range
                       : is_unsigned == "false" && type == NC_UBYTE ? -0x1p8
                                                                    : 0;
  // These are the default fill values by type, which netCDF-C leaves where nothing was written. They do not
  // count as missing in bytes, where any value may be data, nor in other integers that are `_Unsigned` or
  // declare a fill value of their own.
  constexpr double fills[] = {NC_FILL_SHORT,  NC_FILL_INT,  NC_FILL_FLOAT, NC_FILL_DOUBLE, not_a_number,
                              NC_FILL_USHORT, NC_FILL_UINT, -0x1p63,       0x1p64};
  const Attribute fill = variable.attribute("_FillValue");
  if (!whole || (type != NC_BYTE && shift == 0 && fill.type == NC_NAT)) blank(fills[type - NC_SHORT], false);

  // A mark may have another type than the variable, and then matches the number that it became when it was
  // stored. If such a mark is a real, it may also refer to the values after unpacking.
  std::vector<double> unpacked_marks;
  for (auto [own, words, marks] : {fill, variable.attribute("missing_value")}) {
    for (std::string word : words_of(plain(words))) {
      std::ranges::replace(word, 'd', 'e');  // Fortran writes 1.0D+20.
      const char* start = word.data() + (word.starts_with('+') ? 1 : 0);
      double mark = 0;
      if (std::from_chars(start, word.data() + word.size(), mark).ec != std::errc{}) break;
      marks.push_back(mark);
    }
    for (const double mark : marks) {
      const double stored = whole && !variable.has_attribute("scale_factor") ? std::trunc(mark) : mark;
      blank((shift > 0 ? stored >= shift / 2 : stored < 0) ? stored - shift : stored,
            own == NC_FLOAT || type == NC_FLOAT);
      // Doubles that were once floats hold the mark as a float rounded it.
      if (type == NC_DOUBLE && std::isnormal(float(mark))) blank(float(mark), false);
      if (own != type && (own == NC_FLOAT || own == NC_DOUBLE)) unpacked_marks.push_back(mark);
    }
  }
  for (double& value : values) value = (shift > 0 ? value < 0 : value >= 128) ? value + shift : value;
  undo_packing(variable, values);
  for (const double mark : unpacked_marks) blank(mark, true);
}

/// Reads and unpacks a block, in the file's order. It makes a single call to netCDF-C, so that each
/// compressed part of the file is expanded only once.
inline std::vector<double> read_block(const InputFile& file, const Variable& from,
                                      const std::vector<std::size_t>& starts,
                                      const std::vector<std::size_t>& counts) {
  const double total = std::accumulate(counts.begin(), counts.end(), 1.0, std::multiplies<double>());
  check_size(file, from, total);
  std::vector<double> values(static_cast<std::size_t>(total));
  from.check(nc_get_vara_double(from.group, from.id, starts.data(), counts.data(), values.data()));
  unpack(from, values);
  return values;
}

}  // namespace fuse::detail::reading
