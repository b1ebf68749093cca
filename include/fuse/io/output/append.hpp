// Checks that an output file can be continued: it must be the file that this run would have created.
#pragma once

#include <netcdf.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <fuse/io/output/file.hpp>

namespace fuse::detail {

/// The file of an earlier run. The constructor refuses it unless it has this run's variables, types,
/// dimensions and units.
class EarlierOutput {
 public:
  EarlierOutput(const std::string& path, const OutputLayout& layout, const OutputOptions& options)
      : file_(path, NC_NOWRITE) {
    int format = 0, count = 0;
    check(nc_inq_format(file_.id(), &format));
    if (format != NC_FORMAT_64BIT_OFFSET && format != NC_FORMAT_64BIT_DATA)
      differs("it is not in the format that fuse writes");
    // An attribute that the file lacks is accepted, so that a program can add one and still continue its
    // files.
    for (const auto& [name, value] : options.attributes)
      expect(text({"the attribute '", name, "'"}), attribute(NC_GLOBAL, name).value_or(value), value);
    for (const OutputArray& array : layout.arrays()) compare(array);
    check(nc_inq_nvars(file_.id(), &count));
    for (int variable = 0; variable < count; ++variable) {
      char name[NC_MAX_NAME + 1] = {};
      check(nc_inq_varname(file_.id(), variable, name));
      if (layout.find(name) == nullptr) differs(text({"it has '", name, "', which this run does not write"}));
    }
  }

  /// Compares a slab of a coordinate with this run's values. The comparison has a tolerance, because another
  /// machine may have rounded them differently.
  void compare(const OutputArray& array, const OutputSlab& slab, const std::vector<double>& ours) const {
    std::vector<double> saved(ours.size());
    check(nc_get_vara_double(file_.id(), file_.variable(array.name), slab.start.data(), slab.count.data(),
                             saved.data()));
    double largest = 0;
    for (const double value : ours) largest = std::max(largest, std::abs(value));
    const double tolerance = (array.type == ScalarType::float64 ? 1e-10 : 1e-6) * largest;
    for (std::size_t index = 0; index < ours.size(); ++index) {
      if (std::abs(saved[index] - ours[index]) <= tolerance) continue;
      differs(text({"it is of another grid, with ", number_text(saved[index]), " in '", array.name,
                    "' where this run has ", number_text(ours[index])}));
    }
  }

  /// The times of the file's records, which must be finite and increase.
  [[nodiscard]] std::vector<double> times() const {
    int dimension = 0;
    std::size_t records = 0;
    check(nc_inq_dimid(file_.id(), "time", &dimension));
    check(nc_inq_dimlen(file_.id(), dimension, &records));
    // The number of records may be damaged, so the list grows only as valid times are read.
    std::vector<double> found;
    const int variable = file_.variable("time");
    for (std::size_t record = 0; record < records; ++record) {
      double time = 0;
      check(nc_get_var1_double(file_.id(), variable, &record, &time));
      if (!std::isfinite(time) || (record > 0 && time <= found.back()))
        differs(text(
            {"it is damaged or cut short, since the time of record ", record, " is ", number_text(time)}));
      found.push_back(time);
    }
    return found;
  }

 private:
  void check(int status) const { file_.check(status, "read"); }

  [[noreturn]] void differs(const std::string& how) const {
    refuse({"cannot append to '", file_.path(), "': ", how});
  }

  void expect(const std::string& what, const std::string& saved, const std::string& ours) const {
    if (saved != ours)
      differs(text({"it has \"", saved, "\" for ", what, ", but this run has \"", ours, "\""}));
  }

  [[nodiscard]] std::optional<std::string> attribute(int owner, const std::string& name) const {
    std::size_t length = 0;
    const int status = nc_inq_attlen(file_.id(), owner, name.c_str(), &length);
    if (status == NC_ENOTATT) return std::nullopt;
    check(status);
    std::string saved(length, ' ');
    if (length > 0) check(nc_get_att_text(file_.id(), owner, name.c_str(), saved.data()));
    return saved;
  }

  /// Describes a variable's type and dimensions, as in "double time z=3 column=24".
  [[nodiscard]] std::string form(nc_type type, const std::vector<OutputDimension>& dimensions) const {
    char type_name[NC_MAX_NAME + 1] = {};
    check(nc_inq_type(file_.id(), type, type_name, nullptr));
    std::string words = type_name;
    for (const auto& [name, length] : dimensions)
      words += text({" ", name, length == 0 ? "" : text({"=", length})});
    return words;
  }

  [[nodiscard]] std::string saved_form(int variable) const {
    nc_type type = NC_NAT;
    int count = 0, unlimited = 0;
    check(nc_inq_var(file_.id(), variable, nullptr, &type, &count, nullptr, nullptr));
    check(nc_inq_unlimdim(file_.id(), &unlimited));
    std::vector<int> ids(count);
    check(nc_inq_vardimid(file_.id(), variable, ids.data()));
    std::vector<OutputDimension> dimensions;
    for (const int id : ids) {
      char name[NC_MAX_NAME + 1] = {};
      std::size_t length = 0;
      check(nc_inq_dim(file_.id(), id, name, &length));
      dimensions.push_back({name, id == unlimited ? 0 : length});
    }
    return form(type, dimensions);
  }

  void compare(const OutputArray& array) const {
    int variable = 0;
    const int status = nc_inq_varid(file_.id(), array.name.c_str(), &variable);
    if (status == NC_ENOTVAR) differs(text({"it has no '", array.name, "'"}));
    check(status);
    expect(text({"'", array.name, "'"}), saved_form(variable),
           form(output_type(array.type), array.dimensions));
    for (const auto& [name, value] : array.attributes) {
      if (name != "units" && name != "calendar") continue;
      expect(text({"the ", name, " of '", array.name, "'"}), attribute(variable, name).value_or(""), value);
    }
  }

  OutputFile file_;
};

}  // namespace fuse::detail
