// A NetCDF file that is open for reading: its variables, their dimensions and their attributes.
#pragma once

#include <netcdf.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/io/netcdf_file.hpp>
#include <fuse/io/reading/length.hpp>

namespace fuse::detail::reading {

struct Dimension {
  int id = 0;
  std::string name;
  std::size_t length = 0;
};

inline void append_to_list(std::string& list, const std::string& item) {
  list += text({list.empty() ? "" : ", ", item});
}

struct Variable {
  const NetcdfHandle* handle = nullptr;
  int group = 0;
  int id = 0;
  nc_type type = NC_NAT;
  /// Empty in the root group, else as in "forecast/".
  std::string folder;
  std::string name;
  std::vector<Dimension> dimensions;

  [[nodiscard]] bool is_numeric() const { return is_number(type); }

  [[nodiscard]] bool has(int dimension) const {
    return std::any_of(dimensions.begin(), dimensions.end(),
                       [&](const Dimension& own) { return own.id == dimension; });
  }

  /// As in "'T'(lev=14, lat=64) in 'air.nc'".
  [[nodiscard]] std::string describe() const {
    std::string shape;
    for (const Dimension& own : dimensions) append_to_list(shape, text({own.name, "=", own.length}));
    return text({"'", folder, name, "'(", shape, ") in '", handle->path(), "'"});
  }

  void check(int status) const {
    if (status != NC_NOERR) handle->check(status, text({"read '", folder, name, "' from"}));
  }

  /// NC_NAT if there is no such attribute.
  [[nodiscard]] nc_type attribute_type(const char* attribute) const {
    nc_type found = NC_NAT;
    const int status = nc_inq_atttype(group, id, attribute, &found);
    if (status != NC_ENOTATT) check(status);
    return found;
  }

  /// Without blanks around it. Empty if there is no such text.
  [[nodiscard]] std::string text_attribute(const char* attribute) const {
    const nc_type found = attribute_type(attribute);
    std::string value;
    if (found == NC_CHAR) {
      value.resize(attribute_length(attribute));
      check(nc_get_att_text(group, id, attribute, value.data()));
      value.resize(std::min(value.size(), value.find('\0')));
    } else if (found == NC_STRING) {
      std::vector<char*> parts(attribute_length(attribute));
      check(nc_get_att_string(group, id, attribute, parts.data()));
      for (const char* part : parts) value += text({part == nullptr ? "" : part, " "});
      check(nc_free_string(parts.size(), parts.data()));
    }
    value.erase(value.find_last_not_of(' ') + 1);
    return value.erase(0, value.find_first_not_of(' '));
  }

  /// Empty if there are no such numbers.
  [[nodiscard]] std::vector<double> number_attribute(const char* attribute) const {
    if (!is_number(attribute_type(attribute))) return {};
    std::vector<double> numbers(attribute_length(attribute));
    check(nc_get_att_double(group, id, attribute, numbers.data()));
    return numbers;
  }

 private:
  static bool is_number(nc_type type) { return type >= NC_BYTE && type <= NC_UINT64 && type != NC_CHAR; }

  [[nodiscard]] std::size_t attribute_length(const char* attribute) const {
    std::size_t length = 0;
    check(nc_inq_attlen(group, id, attribute, &length));
    return length;
  }
};

/// A file, as seen from one of its variables.
class InputFile {
 public:
  InputFile(const std::string& path, const std::string& name)
      : length_(checked_length(path)),
        handle_(path, "open", [&](int* id) { return nc_open(path.c_str(), NC_NOWRITE, id); }) {
    add_group(handle_.id(), "");
    subject_ = name.empty() ? &main_variable() : &named(name);
    // Backwards, so that a group's own variables come before those of the groups around it.
    for (auto other = variables_.rbegin(); other != variables_.rend(); ++other) {
      if (other->is_numeric() && subject_->folder.starts_with(other->folder)) in_scope_.push_back(&*other);
    }
  }

  [[nodiscard]] double length() const { return length_; }
  [[nodiscard]] const std::vector<Dimension>& dimensions() const { return dimensions_; }
  /// The variable that the user asked for.
  [[nodiscard]] const Variable& subject() const { return *subject_; }
  /// The variables that may be its coordinates.
  [[nodiscard]] const std::vector<const Variable*>& in_scope() const { return in_scope_; }

  /// Null if there is none.
  [[nodiscard]] const Variable* find(const std::string& name) const {
    for (const Variable* variable : in_scope_) {
      if (variable->name == name) return variable;
    }
    for (const Variable& variable : variables_) {
      const std::string path = text({"/", variable.folder, variable.name});
      if (name == path || name == path.substr(1)) return &variable;
    }
    return nullptr;
  }

  [[nodiscard]] const Variable& named(const std::string& name) const {
    const Variable* found = find(name);
    if (found == nullptr)
      refuse({"'", handle_.path(), "' has no variable '", name, "'; it has ", all_names()});
    if (!found->is_numeric()) refuse({found->describe(), " does not hold plain numbers"});
    return *found;
  }

  /// The variable that has a dimension's name and no other dimension, or null.
  [[nodiscard]] const Variable* coordinate_of(const Dimension& dimension) const {
    for (const Variable* variable : in_scope_) {
      if (variable->name == dimension.name && variable->dimensions.size() == 1 && variable->has(dimension.id))
        return variable;
    }
    return nullptr;
  }

 private:
  void check(int status) const { handle_.check(status, "list the variables of"); }

  [[nodiscard]] std::string all_names() const {
    std::string names;
    for (const Variable& variable : variables_) append_to_list(names, variable.folder + variable.name);
    return names.empty() ? "none" : names;
  }

  /// The only one with several dimensions that is not a coordinate's bounds.
  [[nodiscard]] const Variable& main_variable() const {
    std::vector<const Variable*> found;
    for (const Variable& variable : variables_) {
      const auto has_as_bounds = [&](const Variable& other) {
        return other.text_attribute("bounds") == variable.name;
      };
      if (variable.is_numeric() && variable.dimensions.size() > 1 &&
          std::ranges::none_of(variables_, has_as_bounds))
        found.push_back(&variable);
    }
    if (found.size() != 1)
      refuse({"name the variable to read from '", handle_.path(), "'; it has ", all_names()});
    return *found[0];
  }

  void add_group(int group, const std::string& folder) {
    int count = 0;
    check(nc_inq_nvars(group, &count));
    for (int id = 0; id < count; ++id) add_variable(group, id, folder);
    check(nc_inq_grps(group, &count, nullptr));
    std::vector<int> children(count);
    check(nc_inq_grps(group, nullptr, children.data()));
    for (const int child : children) {
      char name[NC_MAX_NAME + 1] = {};
      check(nc_inq_grpname(child, name));
      add_group(child, text({folder, name, "/"}));
    }
  }

  void add_variable(int group, int id, const std::string& folder) {
    char name[NC_MAX_NAME + 1] = {};
    nc_type type = NC_NAT;
    int rank = 0;
    check(nc_inq_var(group, id, name, &type, &rank, nullptr, nullptr));
    variables_.push_back({&handle_, group, id, type, folder, name, {}});
    std::vector<int> dimensions(rank);
    check(nc_inq_vardimid(group, id, dimensions.data()));
    for (const int dimension : dimensions) variables_.back().dimensions.push_back(look_up(group, dimension));
  }

  /// Each is asked for once, since netCDF-C visits every variable to learn an unlimited length.
  const Dimension& look_up(int group, int id) {
    for (const Dimension& known : dimensions_) {
      if (known.id == id) return known;
    }
    char name[NC_MAX_NAME + 1] = {};
    std::size_t length = 0;
    check(nc_inq_dim(group, id, name, &length));
    dimensions_.push_back({id, name, length});
    return dimensions_.back();
  }

  double length_;
  NetcdfHandle handle_;
  std::vector<Dimension> dimensions_;
  std::vector<Variable> variables_;
  std::vector<const Variable*> in_scope_;
  const Variable* subject_ = nullptr;
};

}  // namespace fuse::detail::reading
