// Decides which of a variable's dimensions are its time, its levels and its columns, or says what is unclear.
#pragma once

#include <fuse/io/reading/direction.hpp>

namespace fuse::detail::reading {

/// Goes from the strongest evidence to the weakest, and never changes what the user said.
class RoleFinder {
 public:
  explicit RoleFinder(const InputFile& file) : file_(file) {}

  FileLayout find() {
    for (const Dimension& dimension : subject_.dimensions) {
      if (dimension.length == 0) refuse({subject_.describe(), " holds no values"});
      if (layout_.with(dimension))
        refuse({subject_.describe(), " has the dimension '", dimension.name, "' twice"});
      layout_.axes.push_back({dimension});
    }
    for (const auto& [name, index] : options_.select)
      choose(assign(name, Role::fixed, ".select"), index, ".select");
    if (!options_.time_dimension.empty()) assign(options_.time_dimension, Role::time, ".time_dimension");
    if (!options_.level_dimension.empty()) assign(options_.level_dimension, Role::level, ".level_dimension");
    for (const auto& name : options_.column_dimensions) assign(name, Role::column, ".column_dimensions");
    for (Axis& axis : layout_.axes) suggest(axis, own_role(axis));
    recognise_sounding();
    follow_other_variables();
    settle_the_rest();
    keep_one(Role::time, "each look like the time axis");
    keep_one(Role::level, "each look like the vertical axis");
    std::vector<std::string> order = options_.column_dimensions;
    for (const Axis& axis : layout_.axes) order.push_back(axis.name);
    const auto key = [&](const Axis& one) { return std::pair(one.role, std::ranges::find(order, one.name)); };
    std::ranges::sort(layout_.axes, {}, key);
    double count = 1;
    for (Axis& axis : layout_.axes) {
      if (axis.role == Role::time) choose(axis, options_.time, ".time");
      count *= static_cast<double>(axis.count());
    }
    if (options_.time != 0 && layout_.with(Role::time) == nullptr)
      refuse({subject_.describe(), " is read without a time axis; .time needs a .time_dimension"});
    check_size(file_, subject_, count);
    return layout_;
  }

 private:
  Axis& assign(const std::string& name, Role role, const char* option) {
    const auto axis = std::ranges::find(layout_.axes, name, &Axis::name);
    if (axis == layout_.axes.end())
      refuse({option, " names '", name, "', which is no dimension of ", subject_.describe()});
    if (axis->role != Role::unknown) refuse({"the options name the dimension '", name, "' twice"});
    axis->role = role;
    return *axis;
  }

  void choose(Axis& axis, std::int64_t index, const char* option) const {
    if (index < 0 || std::cmp_greater_equal(index, axis.length))
      refuse({option, " asks for index ", index, " of '", axis.name, "' in ", subject_.describe()});
    axis.index = static_cast<std::size_t>(index);
  }

  /// A role that the user gave to some dimensions goes to no other.
  void suggest(Axis& axis, Role role) const {
    const bool taken = role == Role::time    ? !options_.time_dimension.empty()
                       : role == Role::level ? !options_.level_dimension.empty()
                                             : !options_.column_dimensions.empty();
    if (axis.role == Role::unknown && !taken) axis.role = role;
  }

  /// What a variable holds, by the options or by its own clues. A height or a pressure is a `level`.
  [[nodiscard]] Role kind_of(const Variable& other) const {
    if (other.name == options_.latitude) return Role::north;
    if (other.name == options_.longitude) return Role::east;
    if (is_height(other) || other.name == options_.pressure || measures(other, Quantity::pressure))
      return Role::level;
    return holds_dates(other) ? Role::time : angle_role(other);
  }
  [[nodiscard]] bool is_height(const Variable& other) const {
    return other.name == options_.height || measures(other, Quantity::height);
  }

  /// The variables of one kind that vary along this axis alone.
  [[nodiscard]] Variables along(const Axis& axis, Role kind) const {
    Variables found = file_.in_scope;
    const auto is_spare = [&](const Dimension& own) { return own.id == axis.id || own.length == 1; };
    std::erase_if(found, [&](const Variable* other) {
      return !other->has(axis) || !std::ranges::all_of(other->dimensions, is_spare) ||
             kind_of(*other) != kind;
    });
    return found;
  }

  [[nodiscard]] Role own_role(const Axis& axis) const {
    const Variable* own = file_.coordinate_of(axis);
    if (own != nullptr && role_by_attributes(*own) != Role::unknown) return role_by_attributes(*own);
    // A mesh's columns can be named after its levels. A balloon has latitudes too, but also heights.
    const bool placed = std::ranges::any_of(along(axis, Role::north), &Variable::listed);
    const Role named = role_by_name(axis.name);
    return named == Role::level && placed && along(axis, Role::level).empty() ? Role::column : named;
  }

  /// A balloon's profile runs along time, and its height changes. Along another dimension with dates, which
  /// may list stations, it must change steadily. Pressures alone do not tell it from a station's record.
  void recognise_sounding() {
    const auto is_long = [](const Axis& axis) { return axis.length > 1 && axis.role != Role::fixed; };
    if (std::ranges::count_if(layout_.axes, is_long) != 1 || layout_.with(Role::level)) return;
    Axis& axis = *std::ranges::find_if(layout_.axes, is_long);
    const Role before = axis.role;
    const bool dated = before == Role::time || (before == Role::unknown && !along(axis, Role::time).empty());
    const auto is_model_axis = [&](const Variable* other) {
      return other->axis == "z" && other->dimensions.size() == 1 && other->dimensions[0].name == other->name;
    };
    if (!dated || !options_.time_dimension.empty() || std::ranges::any_of(file_.in_scope, is_model_axis))
      return;
    axis.role = Role::level;
    bool heights = false;
    for (const Variable* other : along(axis, Role::level)) {
      if (other->name == options_.pressure) return;
      if (!is_height(*other)) continue;
      if (std::abs(trend(layout_.read(*other))) >= (before == Role::time ? 0 : 0.8)) return;
      heights = true;
    }
    if (!heights && !along(axis, Role::level).empty())
      ambiguous({&axis}, "may be a sounding or a time series");
    axis.role = before;
  }

  /// As lat(cell) does, and after that date(step) and pressure(cell, index).
  void follow_other_variables() {
    for (const bool places : {true, false}) {
      for (const Variable* other : file_.in_scope) {
        const std::vector<Axis*> open = axes_of(*other, Role::unknown);
        const Role kind = open.empty() || !layout_.spans(*other) ? Role::unknown : kind_of(*other);
        const bool line = other->dimensions.size() == 1,
                   alone = !places && open.size() == 1 && other != &subject_;
        for (Axis* axis : open) {
          if (places && kind >= Role::north) suggest(*axis, line ? kind : Role::column);
          if (alone && (kind == Role::time ? line : kind == Role::level && !layout_.with(kind)))
            suggest(*axis, kind);
        }
      }
    }
  }

  void settle_the_rest() {
    const std::vector<Axis*> open = axes_of(subject_, Role::unknown);
    const bool columns = layout_.varies_by_column(subject_);
    if (open.size() == 1 && (columns || layout_.with(Role::north)) && layout_.levels() == 1) {
      const Variable* own = file_.coordinate_of(*open[0]);
      const bool lengths = own != nullptr && unit_size(own->units, Quantity::height) != 0;
      if (lengths || !options_.column_dimensions.empty()) suggest(*open[0], Role::level);
    } else if (open.size() <= 2 && !columns && !options_.level_dimension.empty()) {
      for (Axis* axis : open) suggest(*axis, Role::column);
    }
    const std::vector<Axis*> left = axes_of(subject_, Role::unknown);
    if (!left.empty()) ambiguous(left, "may be time, levels, columns or something else");
    for (Axis& axis : layout_.axes) axis.role = axis.role == Role::unknown ? Role::fixed : axis.role;
  }

  void keep_one(Role role, const char* doubt) {
    const std::vector<Axis*> rivals = axes_of(subject_, role);
    if (rivals.size() > 1) ambiguous(rivals, doubt);
    const Axis* kept = rivals.empty() ? layout_.with(role) : rivals[0];
    for (Axis& axis : layout_.axes) axis.role = axis.role == role && &axis != kept ? Role::fixed : axis.role;
  }

  /// Without those of length 1, which need no role.
  std::vector<Axis*> axes_of(const Variable& variable, Role role) {
    std::vector<Axis*> found;
    for (Axis& axis : layout_.axes) {
      if (axis.role == role && axis.length > 1 && variable.has(axis)) found.push_back(&axis);
    }
    return found;
  }

  [[noreturn]] void ambiguous(const std::vector<Axis*>& axes, const char* doubt) const {
    std::string names;
    for (const Axis* axis : axes) append_to_list(names, text({"'", axis->name, "'"}));
    refuse({"the layout of ", subject_.describe(), " is ambiguous: ", names, " ", doubt,
            "; say which with .level_dimension, .column_dimensions or .time_dimension",
            ", or take one index of a dimension with .select"});
  }

  const InputFile& file_;
  const Variable& subject_ = *file_.subject;
  const ReadOptions& options_ = file_.options;
  FileLayout layout_{file_};
};

}  // namespace fuse::detail::reading
