// Creates and writes an output file through netCDF-C, on the first rank. The file has NetCDF's classic
// format, in which a record (the values at one time) counts only once the header says so. Unlike an HDF5
// file, it can therefore be read while it grows, and it survives a kill.
#pragma once

#include <netcdf.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <fuse/io/netcdf_file.hpp>
#include <fuse/io/output/layout.hpp>
#include <fuse/io/system_file.hpp>
#include <fuse/version.hpp>

namespace fuse::detail {

/// A slab is a rectangular part of a variable: a first index and a count along each dimension.
struct OutputSlab {
  std::vector<std::size_t> start;
  std::vector<std::size_t> count;
};

/// The slab that covers a whole variable, or its first record if it has a time axis.
inline OutputSlab whole_slab(const OutputArray& array) {
  OutputSlab slab{std::vector<std::size_t>(array.dimensions.size()), {}};
  for (const OutputDimension& dimension : array.dimensions)
    slab.count.push_back(dimension.length == 0 ? 1 : dimension.length);
  return slab;
}

inline nc_type output_type(ScalarType type) {
  return type == ScalarType::float64 ? NC_DOUBLE : (type == ScalarType::float32 ? NC_FLOAT : NC_INT);
}

/// The number that is written at a point that has no value.
inline double missing_output(ScalarType type) {
  return type == ScalarType::int32 ? NC_FILL_INT : double{NAN};
}

/// NetCDF's default buffer holds only a few kilobytes, and each bufferful costs a system call.
inline constexpr std::size_t output_buffer_bytes = std::size_t{1} << 16;

class OutputFile : public NetcdfHandle {
 public:
  /// Opens a file that exists. `mode` is NC_WRITE or NC_NOWRITE.
  OutputFile(const std::string& path, int mode)
      : NetcdfHandle(path, "open", [&](int* opened) {
          std::size_t buffer = output_buffer_bytes;
          return nc__open(path.c_str(), mode, &buffer, opened);
        }) {
    if (mode == NC_WRITE) skip_filling();
  }

  /// Creates a file and defines its variables, but writes no values.
  OutputFile(const std::string& path, const OutputLayout& layout, const OutputOptions& options)
      : NetcdfHandle(path, "create", [&](int* created) {
          std::size_t buffer = output_buffer_bytes;
          return nc__create(path.c_str(), NC_CLOBBER | format_for(layout), 0, &buffer, created);
        }) {
    skip_filling();
    const std::string source =
        text({"fuse ", FUSE_VERSION_MAJOR, ".", FUSE_VERSION_MINOR, ".", FUSE_VERSION_PATCH});
    describe(NC_GLOBAL, {{"Conventions", "CF-1.8"}, {"title", options.title}, {"source", source}});
    for (const auto& [name, value] : options.attributes) describe(NC_GLOBAL, {{name, value}});
    for (const OutputArray& array : layout.arrays()) define(array);
    check(nc_enddef(id()), "write");
  }

  [[nodiscard]] int variable(const std::string& name) const {
    int found = 0;
    check(nc_inq_varid(id(), name.c_str(), &found), text({"find '", name, "' in"}));
    return found;
  }

  void put(const OutputArray& array, const OutputSlab& slab, const std::vector<double>& values) const {
    const auto put_bytes = [&](const void* data) {
      check(nc_put_vara(id(), variable(array.name), slab.start.data(), slab.count.data(), data),
            text({"write '", array.name, "' to"}));
    };
    // The values are converted here, because NetCDF's own conversion would refuse an infinity.
    if (array.type == ScalarType::float32)
      return put_bytes(std::vector<float>(values.begin(), values.end()).data());
    if (array.type == ScalarType::int32)
      return put_bytes(std::vector<int>(values.begin(), values.end()).data());
    put_bytes(values.data());
  }

  /// Flushes the file and closes it. Closing alone would not report every failure to write.
  void finish() {
    check(nc_sync(id()), "finish writing");
    close();
  }

 private:
  /// Prefers the 64-bit offset format, which more programs can read. That format allows at most 4 GiB for one
  /// record of a variable, so larger variables need CDF-5.
  static int format_for(const OutputLayout& layout) {
    for (const OutputArray& array : layout.arrays()) {
      if (array.bytes() > (std::uint64_t{1} << 32) - 4) return NC_64BIT_DATA;
    }
    return NC_64BIT_OFFSET;
  }

  void skip_filling() const {
    int before = 0;
    check(nc_set_fill(id(), NC_NOFILL, &before), "write");
  }

  void describe(int owner, const std::vector<OutputAttribute>& attributes) const {
    for (const auto& [name, value] : attributes) {
      if (value.empty()) continue;
      check(nc_put_att_text(id(), owner, name.c_str(), value.size(), value.data()),
            text({"write '", name, "' to"}));
    }
  }

  void define(const OutputArray& array) const {
    const std::string action = text({"define '", array.name, "' in"});
    std::vector<int> dimensions;
    for (const auto& [name, length] : array.dimensions) {
      int& dimension = dimensions.emplace_back();
      const int status = nc_inq_dimid(id(), name.c_str(), &dimension);
      check(status == NC_EBADDIM ? nc_def_dim(id(), name.c_str(), length, &dimension) : status, action);
    }
    int defined = 0;
    const nc_type type = output_type(array.type);
    check(nc_def_var(id(), array.name.c_str(), type, static_cast<int>(dimensions.size()), dimensions.data(),
                     &defined),
          action);
    describe(defined, array.attributes);
    const double missing = missing_output(array.type);
    if (array.may_be_missing)
      check(nc_put_att_double(id(), defined, "_FillValue", type, 1, &missing), action);
  }
};

/// The first bytes of the header: "CDF", the version, and the number of records. That number is big-endian,
/// and has 8 bytes in version 5 and 4 bytes in the others.
struct OutputOpening {
  unsigned char bytes[12] = {};

  explicit OutputOpening(const SystemFile& file) { file.read(0, bytes, sizeof bytes); }
  [[nodiscard]] int end() const { return bytes[3] == 5 ? 12 : 8; }
};

inline std::uint64_t output_record_count(const SystemFile& file) {
  const OutputOpening opening(file);
  std::uint64_t records = 0;
  for (int index = 4; index < opening.end(); ++index) records = records << 8 | opening.bytes[index];
  return records;
}

/// Cuts the file back to its first `records` records and to a length of `bytes`. This edits the header
/// directly, because netCDF-C has no call that removes records.
inline void cut_output_file(const SystemFile& file, std::uint64_t records, std::uint64_t bytes) {
  OutputOpening opening(file);
  for (int index = opening.end(); index-- > 4; records >>= 8) opening.bytes[index] = records & 255;
  file.write(0, opening.bytes, sizeof opening.bytes);
  file.resize(bytes);
}

}  // namespace fuse::detail
