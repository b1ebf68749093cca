// A small NetCDF file for an example to read. It lies in a temporary folder, which is removed when the
// `SampleFile` is destroyed.
#pragma once

#include <netcdf.h>

#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace examples {

class SampleFile {
 public:
  explicit SampleFile(const std::vector<std::pair<std::string, int>>& dimensions)
      : folder_((std::filesystem::temp_directory_path() / "fuse-XXXXXX").string()) {
    if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make the folder " + folder_);
    int file = 0;
    check(nc_create(path().c_str(), NC_CLOBBER, &file));
    int dimension = 0;
    for (const auto& [name, length] : dimensions) check(nc_def_dim(file, name.c_str(), length, &dimension));
    check(nc_close(file));
  }
  SampleFile(const SampleFile&) = delete;
  SampleFile& operator=(const SampleFile&) = delete;
  ~SampleFile() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] std::string path() const { return folder_ + "/sample.nc"; }

  /// Adds a variable. `dimensions` are indices into the list that the constructor was given. The value -1
  /// counts as missing.
  void add(const std::string& name, const std::vector<int>& dimensions, const std::string& units,
           const std::vector<double>& values) const {
    const double fill = -1;
    int file = 0, variable = 0;
    check(nc_open(path().c_str(), NC_WRITE, &file));
    check(nc_redef(file));
    check(nc_def_var(file, name.c_str(), NC_DOUBLE, static_cast<int>(dimensions.size()), dimensions.data(),
                     &variable));
    check(nc_put_att_text(file, variable, "units", units.size(), units.c_str()));
    check(nc_put_att_double(file, variable, "_FillValue", NC_DOUBLE, 1, &fill));
    check(nc_enddef(file));
    check(nc_put_var_double(file, variable, values.data()));
    check(nc_close(file));
  }

 private:
  void check(int status) const {
    if (status != NC_NOERR) throw std::runtime_error("cannot write " + path() + ": " + nc_strerror(status));
  }

  std::string folder_;
};

}  // namespace examples
