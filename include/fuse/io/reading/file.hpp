// A NetCDF file that is open for reading: its variables, their dimensions and their attributes.
#pragma once

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/tokenizer.hpp>
#include <locale>
#include <string>
#include <utility>
#include <vector>

#include <fuse/core/containers.hpp>
#include <fuse/io/netcdf_file.hpp>
#include <fuse/io/reading/length.hpp>
#include <fuse/io/reading/options.hpp>

namespace fuse::detail::reading {

/// Splits a list at blanks and commas.
inline std::vector<std::string> words_of(const std::string& list) {
  const boost::tokenizer<boost::char_separator<char>> words(list, boost::char_separator<char>(" \t\n,"));
  return {words.begin(), words.end()};
}

inline std::string trimmed(const std::string& line) { return boost::trim_copy(line, std::locale::classic()); }

/// Makes a text *plain*, so that it can be compared: in lower case, without square or curly brackets, and
/// without parentheses or blanks around it.
inline std::string plain(std::string words) {
  boost::to_lower(words, std::locale::classic());
  std::erase_if(words, [](char c) { return c == '[' || c == ']' || c == '{' || c == '}'; });
  const bool enclosed = words.starts_with('(') && words.find(')') == words.size() - 1;
  return trimmed(enclosed ? words.substr(1, words.size() - 2) : words);
}

/// Lists `word(item)` for each item, with commas between them.
std::string list_of(const auto& items, const auto& word) {
  std::string list;
  for (const auto& item : items) list += text({list.empty() ? "" : ", ", word(item)});
  return list;
}

inline bool is_number(nc_type type) { return type >= NC_BYTE && type <= NC_UINT64 && type != NC_CHAR; }

struct Dimension {
  int id = 0;
  std::string name;
  std::size_t length = 0;
  bool operator==(const Dimension&) const = default;
};

/// An attribute that is absent has the type NC_NAT, no text and no numbers.
struct Attribute {
  nc_type type = NC_NAT;
  std::string text;
  std::vector<double> numbers;
};

/// One variable of the file, with the attributes that help to recognise it.
struct Variable {
  const NetcdfHandle* handle = nullptr;
  int group = 0, id = 0;
  nc_type type = NC_NAT;
  /// The folder is the path of the variable's NetCDF group, such as "forecast/". It is empty for the root.
  std::string folder = {}, name = {};
  std::vector<Dimension> dimensions = {};
  /// The attributes that say what the variable is, made `plain`.
  std::string units = {}, standard_name = {}, long_name = {}, positive = {}, axis = {};
  /// Whether this variable is named in the `coordinates` attribute of the one that the user asked for.
  bool listed = false;

  [[nodiscard]] bool has(const Dimension& other) const { return std::ranges::count(dimensions, other) > 0; }

  /// Whether this is a dimension's *coordinate variable*, which has the dimension's name and no other
  /// dimension.
  [[nodiscard]] bool is_coordinate() const { return dimensions.size() == 1 && dimensions[0].name == name; }

  /// Describes the variable for messages, as in "'T'(lev=14, lat=64) in 'air.nc'".
  [[nodiscard]] std::string describe() const {
    const auto shape = list_of(dimensions, [](auto& own) { return text({own.name, "=", own.length}); });
    return text({"'", folder, name, "'(", shape, ") in '", handle->path(), "'"});
  }

  void check(int status) const { handle->check(status, text({"read '", folder, name, "' from"})); }

  [[nodiscard]] Attribute attribute(const char* key) const {
    Attribute found;
    std::size_t length = 0;
    const int status = nc_inq_att(group, id, key, &found.type, &length);
    if (status == NC_ENOTATT) return {};
    check(status);
    if (is_number(found.type)) {
      found.numbers.resize(length);
      check(nc_get_att_double(group, id, key, found.numbers.data()));
    } else if (found.type == NC_CHAR) {
      found.text.resize(length);
      check(nc_get_att_text(group, id, key, found.text.data()));
    } else if (found.type == NC_STRING) {
      std::vector<char*> parts(length);
      check(nc_get_att_string(group, id, key, parts.data()));
      for (const char* part : parts) found.text += text({part == nullptr ? "" : part, " "});
      check(nc_free_string(length, parts.data()));
    }
    found.text = trimmed(found.text.substr(0, found.text.find('\0')));
    return found;
  }

  [[nodiscard]] bool has_attribute(const char* key) const { return attribute(key).type != NC_NAT; }
};

using Variables = std::vector<const Variable*>;

/// Lists the names of variables or dimensions, which are given by pointers.
std::string names_of(const auto& items) {
  return list_of(items, [](auto* item) { return text({"'", item->name, "'"}); });
}

/// An open file, together with the variable that the user asked for, which is called the *subject*, and the
/// user's options.
class InputFile {
 public:
  InputFile(const std::string& path, const std::string& name, ReadOptions given)
      : options(std::move(given)), length(LengthCheck(path).length()), handle_(path, "open", [&](int* id) {
          const int status = nc_open(path.c_str(), NC_NOWRITE, id);
          if (status == NC_EHDFERR) refuse({"'", path, "' is truncated, damaged or being written"});
          return status;
        }) {
    add_group(handle_.id(), "");
    subject = name.empty() ? &main_variable() : &named(name);
    const auto listed = words_of(subject->attribute("coordinates").text);
    // The loop runs backward, so that the variables of a NetCDF group come before those of the groups around
    // it.
    for (auto other = variables_.rbegin(); other != variables_.rend(); ++other) {
      const bool near = subject->folder.starts_with(other->folder);
      for (const std::string& word : listed)
        other->listed |= has_path(*other, word) || (near && word == other->name);
      if (is_number(other->type) && (near || other->listed)) in_scope.push_back(&*other);
    }
  }

  const ReadOptions options;
  /// The length of the file in bytes.
  const double length;
  std::vector<Dimension> dimensions;
  /// The subject, and the variables that may be its coordinates. Those hold numbers, and either lie in the
  /// subject's NetCDF group or one around it, or are named in its `coordinates` attribute.
  const Variable* subject = nullptr;
  Variables in_scope;

  /// Finds a variable by its name or its path, and prefers those in scope. Returns null if there is none.
  [[nodiscard]] const Variable* find(const std::string& name) const {
    if (const auto near = std::ranges::find(in_scope, name, &Variable::name); near != in_scope.end())
      return *near;
    const auto far = std::ranges::find_if(variables_, [&](auto& other) { return has_path(other, name); });
    return far == variables_.end() ? nullptr : &*far;
  }

  /// Finds a variable in the same way, but refuses if there is none or if it does not hold numbers.
  [[nodiscard]] const Variable& named(const std::string& name) const {
    const Variable* found = find(name);
    if (found == nullptr) refuse({"'", handle_.path(), "' has no variable '", name, "'; it has ", names()});
    if (!is_number(found->type)) refuse({found->describe(), " does not hold plain numbers"});
    return *found;
  }

  /// A dimension's coordinate variable, or null if there is none.
  [[nodiscard]] const Variable* coordinate_of(const Dimension& dimension) const {
    const auto is_own = [&](auto* other) { return other->is_coordinate() && other->has(dimension); };
    const auto own = std::ranges::find_if(in_scope, is_own);
    return own == in_scope.end() ? nullptr : *own;
  }

 private:
  void check(int status) const { handle_.check(status, "list the variables of"); }

  [[nodiscard]] std::string names() const {
    return variables_.empty() ? "none" : list_of(variables_, [](auto& one) { return one.folder + one.name; });
  }

  static bool has_path(const Variable& variable, const std::string& path) {
    return path.substr(path.starts_with('/') ? 1 : 0) == variable.folder + variable.name;
  }

  /// Chooses the subject when the user gave no name. It is the only variable of several dimensions that is
  /// not the bounds or a coordinate of another.
  [[nodiscard]] const Variable& main_variable() const {
    std::vector<std::string> serving;
    for (const Variable& other : variables_)
      append(serving, words_of(other.attribute("bounds").text + " " + other.attribute("coordinates").text));
    Variables found;
    for (const Variable& one : variables_) {
      if (is_number(one.type) && one.dimensions.size() > 1 && std::ranges::count(serving, one.name) == 0)
        found.push_back(&one);
    }
    if (found.size() != 1)
      refuse({"name the variable to read from '", handle_.path(), "'; it has ", names()});
    return *found[0];
  }

  void add_group(int group, const std::string& folder) {
    char name[NC_MAX_NAME + 1] = {};
    int count = 0;
    check(nc_inq_nvars(group, &count));
    for (int id = 0; id < count; ++id)
      add_variable(variables_.emplace_back(Variable{&handle_, group, id, NC_NAT, folder}));
    check(nc_inq_grps(group, &count, nullptr));
    std::vector<int> children(count);
    check(nc_inq_grps(group, nullptr, children.data()));
    for (const int child : children) {
      check(nc_inq_grpname(child, name));
      add_group(child, text({folder, name, "/"}));
    }
  }

  void add_variable(Variable& variable) {
    char name[NC_MAX_NAME + 1] = {};
    int count = 0;
    check(nc_inq_var(variable.group, variable.id, name, &variable.type, &count, nullptr, nullptr));
    variable.name = name;
    std::vector<int> ids(count);
    check(nc_inq_vardimid(variable.group, variable.id, ids.data()));
    for (const int id : ids) {
      // Each dimension is looked up only once, since netCDF-C visits every variable to find the length of an
      // unlimited dimension.
      if (std::ranges::count(dimensions, id, &Dimension::id) == 0) {
        std::size_t points = 0;
        check(nc_inq_dim(variable.group, id, name, &points));
        dimensions.push_back({id, name, points});
      }
      variable.dimensions.push_back(*std::ranges::find(dimensions, id, &Dimension::id));
    }
    const auto clue = [&](const char* key) { return plain(variable.attribute(key).text); };
    variable.units = clue("units");
    variable.positive = clue("positive").empty() ? clue("_CoordinateZisPositive") : clue("positive");
    variable.positive = variable.positive.substr(0, variable.positive.find("ward"));
    variable.standard_name = clue("standard_name"), variable.long_name = clue("long_name");
    variable.axis = clue("axis").empty() ? clue("cartesian_axis") : clue("axis");
  }

  NetcdfHandle handle_;
  std::vector<Variable> variables_;
};

}  // namespace fuse::detail::reading
