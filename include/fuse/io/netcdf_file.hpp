// An open NetCDF file, and the check of each call to netCDF-C.
#pragma once

#include <netcdf.h>

#include <string>
#include <utility>

#include <fuse/core/error.hpp>

namespace fuse::detail {

/// Owns the id by which netCDF-C knows an open file.
class NetcdfHandle {
 public:
  /// `open(&id)` calls nc_open or nc_create. `path` is the file's name in error messages.
  template <class Open>
  NetcdfHandle(std::string path, const char* action, const Open& open) : path_(std::move(path)) {
    int id = closed;
    check(open(&id), action);
    id_ = id;
  }
  NetcdfHandle(const NetcdfHandle&) = delete;
  NetcdfHandle& operator=(const NetcdfHandle&) = delete;
  // A destructor cannot report a failure, so code that has written to the file calls `close` first.
  ~NetcdfHandle() {
    if (id_ != closed) nc_close(id_);
  }

  [[nodiscard]] int id() const { return id_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// Throws unless `status` means success. In the message, `action` stands between "cannot" and the path, as
  /// in "read 'T' from".
  void check(int status, const std::string& action) const {
    if (status != NC_NOERR) refuse({"cannot ", action, " '", path_, "': ", nc_strerror(status)});
  }

  void close() { check(nc_close(std::exchange(id_, closed)), "finish writing"); }

 private:
  static constexpr int closed = -1;
  std::string path_;
  int id_ = closed;
};

}  // namespace fuse::detail
