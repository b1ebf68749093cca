// Decides which of a variable's dimensions are its time, its levels and its columns, or says what is unclear.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <fuse/io/reading/direction.hpp>
#include <fuse/io/reading/layout.hpp>
#include <fuse/io/reading/options.hpp>

namespace fuse::detail::reading {

/// Goes from the strongest evidence to the weakest, and never changes what the user said.
class RoleFinder {
 public:
  RoleFinder(const InputFile& file, const ReadOptions& options)
      : file_(file), subject_(file.subject()), options_(options) {}

  FileLayout find() {
    for (const Dimension& dimension : subject_.dimensions) {
      if (dimension.length == 0) refuse({subject_.describe(), " holds no values"});
      if (layout_.with_id(dimension.id) != nullptr) {
        refuse({subject_.describe(), " has the dimension '", dimension.name, "' twice"});
      }
      layout_.axes.push_back({dimension});
    }
    follow_options();
    follow_own_clues();
    follow_other_variables();
    recognise_sounding();
    settle_the_rest();
    keep_one(Role::time, "time");
    keep_one(Role::level, "vertical");
    order_columns();
    choose_time();
    return layout_;
  }

 private:
  Axis& assign(const std::string& name, Role role, const char* option) {
    for (Axis& axis : layout_.axes) {
      if (axis.name != name) continue;
      if (axis.role != Role::unknown) refuse({"the options name the dimension '", name, "' twice"});
      axis.role = role;
      return axis;
    }
    refuse({option, " names '", name, "', which is no dimension of ", subject_.describe()});
  }

  void follow_options() {
    for (const auto& [name, index] : options_.select)
      choose_index(assign(name, Role::fixed, ".select"), index, ".select");
    if (!options_.time_dimension.empty()) assign(options_.time_dimension, Role::time, ".time_dimension");
    if (!options_.level_dimension.empty()) assign(options_.level_dimension, Role::level, ".level_dimension");
    for (const std::string& name : options_.column_dimensions)
      assign(name, Role::column, ".column_dimensions");
  }

  /// A role that the user gave to some dimensions goes to no other.
  void suggest(Axis& axis, Role role) const {
    const bool taken = role == Role::time    ? !options_.time_dimension.empty()
                       : role == Role::level ? !options_.level_dimension.empty()
                                             : !options_.column_dimensions.empty();
    if (axis.role == Role::unknown && !taken) axis.role = role;
  }

  void follow_own_clues() {
    for (Axis& axis : layout_.axes) {
      const Variable* coordinate = file_.coordinate_of(axis);
      const Role stated = coordinate == nullptr ? Role::unknown : role_by_attributes(*coordinate);
      suggest(axis, stated != Role::unknown ? stated : role_by_name(axis.name));
    }
  }

  [[nodiscard]] bool is_vertical(const Variable& variable, Quantity quantity) const {
    return variable.name == (quantity == Quantity::height ? options_.height : options_.pressure) ||
           measures(file_, variable, quantity);
  }

  /// As lat(cell), date(step) and pressure(cell, index) do.
  void follow_other_variables() {
    for (const Variable* other : file_.in_scope()) {
      if (!layout_.spans(*other)) continue;
      const Role role = other->name == options_.latitude    ? Role::north
                        : other->name == options_.longitude ? Role::east
                                                            : angle_role(*other);
      if (role == Role::unknown) continue;
      for (Axis* axis : unknown_axes(*other))
        suggest(*axis, other->dimensions.size() == 1 ? role : Role::column);
    }
    for (const Variable* other : file_.in_scope()) {
      const std::vector<Axis*> open = unknown_axes(*other);
      if (other == &subject_ || !layout_.spans(*other) || open.size() != 1) continue;
      if (other->dimensions.size() == 1 && holds_dates(*other)) suggest(*open[0], Role::time);
      if (layout_.with_role(Role::level) == nullptr &&
          (is_vertical(*other, Quantity::height) || is_vertical(*other, Quantity::pressure)))
        suggest(*open[0], Role::level);
    }
  }

  /// A balloon's profile runs along time, and its height changes. Pressures alone do not tell it from a
  /// station's record.
  void recognise_sounding() {
    if (!options_.time_dimension.empty() || layout_.length_of(Role::time) == 1 || has_columns()) return;
    if (layout_.with_role(Role::level) != nullptr || !unknown_axes(subject_).empty()) return;
    Axis& axis = layout_.axes[layout_.with_role(Role::time) - layout_.axes.data()];
    axis.role = Role::level;
    bool heights = false, pressures = false;
    for (const Variable* other : file_.in_scope()) {
      if (!other->has(axis.id) || !layout_.spans(*other)) continue;
      if (other->name == options_.pressure) return;
      if (is_vertical(*other, Quantity::height)) {
        if (grows(read_columns(file_, layout_, *other)).has_value()) return;
        heights = true;
      }
      pressures = pressures || is_vertical(*other, Quantity::pressure);
    }
    if (pressures && !heights) ambiguous({&axis}, "may be a sounding or a time series");
    axis.role = Role::time;
  }

  void settle_the_rest() {
    const std::vector<Axis*> open = unknown_axes(subject_);
    if (open.size() == 1 && (has_columns() || layout_.with_role(Role::north) != nullptr) &&
        layout_.levels() == 1) {
      const Variable* coordinate = file_.coordinate_of(*open[0]);
      const bool lengths = coordinate != nullptr && unit_size(*coordinate, Quantity::height) != 0;
      if (lengths || !options_.column_dimensions.empty()) suggest(*open[0], Role::level);
    } else if (open.size() <= 2 && !has_columns() && !options_.level_dimension.empty()) {
      for (Axis* axis : open) suggest(*axis, Role::column);
    }
    const std::vector<Axis*> left = unknown_axes(subject_);
    if (!left.empty()) ambiguous(left, "may be time, levels, columns or something else");
    for (Axis& axis : layout_.axes) axis.role = axis.role == Role::unknown ? Role::fixed : axis.role;
  }

  void keep_one(Role role, const char* kind) {
    std::vector<Axis*> rivals;
    for (Axis& axis : layout_.axes) {
      if (axis.role == role && axis.length > 1) rivals.push_back(&axis);
    }
    if (rivals.size() > 1) ambiguous(rivals, text({"each look like the ", kind, " axis"}));
    const Axis* kept = rivals.empty() ? layout_.with_role(role) : rivals[0];
    for (Axis& axis : layout_.axes) axis.role = axis.role == role && &axis != kept ? Role::fixed : axis.role;
  }

  void order_columns() {
    std::vector<Axis> ordered;
    for (const std::string& name : options_.column_dimensions) {
      for (const Axis& axis : layout_.axes) {
        if (axis.name == name) ordered.push_back(axis);
      }
    }
    for (const Role role : {Role::fixed, Role::time, Role::level, Role::column, Role::north, Role::east}) {
      for (const Axis& axis : layout_.axes) {
        if (axis.role == role && (role != Role::column || options_.column_dimensions.empty()))
          ordered.push_back(axis);
      }
    }
    layout_.axes = std::move(ordered);
  }

  void choose_time() {
    for (Axis& axis : layout_.axes) {
      if (axis.role == Role::time) return choose_index(axis, options_.time, ".time");
    }
    if (options_.time != 0) {
      refuse({".time is ", options_.time, ", but ", subject_.describe(),
              " is read without a time axis; name one with .time_dimension"});
    }
  }

  void choose_index(Axis& axis, std::int64_t index, const char* option) const {
    if (index < 0 || std::cmp_greater_equal(index, axis.length)) {
      refuse({option, " asks for index ", index, " of '", axis.name, "', but ", subject_.describe(),
              " has 0 to ", axis.length - 1});
    }
    axis.index = static_cast<std::size_t>(index);
  }

  /// Those of length 1 need no role.
  std::vector<Axis*> unknown_axes(const Variable& variable) {
    std::vector<Axis*> open;
    for (Axis& axis : layout_.axes) {
      if (axis.role == Role::unknown && axis.length > 1 && variable.has(axis.id)) open.push_back(&axis);
    }
    return open;
  }

  [[nodiscard]] bool has_columns() const {
    return std::any_of(layout_.axes.begin(), layout_.axes.end(),
                       [](const Axis& axis) { return axis.holds_columns() && axis.length > 1; });
  }

  [[noreturn]] void ambiguous(const std::vector<Axis*>& axes, const std::string& doubt) const {
    std::string names;
    for (const Axis* axis : axes) append_to_list(names, text({"'", axis->name, "'"}));
    refuse({"the layout of ", subject_.describe(), " is ambiguous: ", names, " ", doubt,
            "; say which with .level_dimension, .column_dimensions or .time_dimension",
            ", or take one index of a dimension with .select"});
  }

  const InputFile& file_;
  const Variable& subject_;
  const ReadOptions& options_;
  FileLayout layout_;
};

}  // namespace fuse::detail::reading
