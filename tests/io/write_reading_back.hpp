// Reads an output file through netCDF-C alone.
#pragma once

#include <netcdf.h>

#include <stdexcept>
#include <string>
#include <vector>

namespace fuse::testing {

class WrittenFile {
 public:
  explicit WrittenFile(const std::string& path) { check(nc_open(path.c_str(), NC_NOWRITE, &id_)); }
  WrittenFile(const WrittenFile&) = delete;
  WrittenFile& operator=(const WrittenFile&) = delete;
  ~WrittenFile() { nc_close(id_); }

  std::vector<double> operator[](const std::string& name) const {
    std::size_t count = 1;
    for (const Dimension& dimension : dimensions(name)) count *= dimension.length;
    std::vector<double> values(count);
    if (count > 0) check(nc_get_var_double(id_, variable(name), values.data()));
    return values;
  }

  /// Describes a variable's type and dimensions, as in "double time=2 z=3".
  [[nodiscard]] std::string form(const std::string& name) const {
    nc_type type = NC_NAT;
    check(nc_inq_vartype(id_, variable(name), &type));
    std::string words = type == NC_DOUBLE ? "double" : (type == NC_FLOAT ? "float" : "int");
    for (const Dimension& dimension : dimensions(name))
      words.append(" ").append(dimension.name).append("=").append(std::to_string(dimension.length));
    return words;
  }

  /// Reads an attribute of a variable, or of the file itself if the variable's name is empty.
  [[nodiscard]] std::string attribute(const std::string& name, const char* which) const {
    const int owner = name.empty() ? NC_GLOBAL : variable(name);
    std::size_t length = 0;
    check(nc_inq_attlen(id_, owner, which, &length));
    std::string value(length, ' ');
    check(nc_get_att_text(id_, owner, which, value.data()));
    return value;
  }

 private:
  struct Dimension {
    char name[NC_MAX_NAME + 1];
    std::size_t length;
  };

  static void check(int status) {
    if (status != NC_NOERR) throw std::runtime_error(nc_strerror(status));
  }

  [[nodiscard]] int variable(const std::string& name) const {
    int found = 0;
    check(nc_inq_varid(id_, name.c_str(), &found));
    return found;
  }

  [[nodiscard]] std::vector<Dimension> dimensions(const std::string& name) const {
    int rank = 0, ids[NC_MAX_VAR_DIMS] = {};
    check(nc_inq_var(id_, variable(name), nullptr, nullptr, &rank, ids, nullptr));
    std::vector<Dimension> found(rank);
    for (int index = 0; index < rank; ++index)
      check(nc_inq_dim(id_, ids[index], found[index].name, &found[index].length));
    return found;
  }

  int id_ = 0;
};

}  // namespace fuse::testing
