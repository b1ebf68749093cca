// Decides which of a variable's dimensions hold its time, its levels and its columns. If that is unclear, it
// refuses the file and says why. docs/reading.md lists the rules.
#pragma once

#include <fuse/io/reading/direction.hpp>

namespace fuse::detail::reading {

/// Gives each dimension its kind. It goes from the strongest evidence to the weakest, and never changes what
/// the user said.
class AxisFinder {
 public:
  explicit AxisFinder(const InputFile& file) : file_(file) {
    for (const Dimension& dimension : subject_.dimensions) {
      if (dimension.length == 0) refuse({subject_.describe(), " holds no values"});
      if (layout_.with(dimension))
        refuse({subject_.describe(), " has the dimension '", dimension.name, "' twice"});
      layout_.axes.push_back({dimension});
    }
    for (const auto& [name, index] : options_.select)
      choose(assign(name, AxisKind::fixed, ".select"), index, ".select");
    if (!options_.time_dimension.empty()) assign(options_.time_dimension, AxisKind::time, ".time_dimension");
    if (!options_.level_dimension.empty())
      assign(options_.level_dimension, AxisKind::level, ".level_dimension");
    for (const auto& name : options_.column_dimensions) assign(name, AxisKind::column, ".column_dimensions");
    for (Axis& axis : layout_.axes) suggest(axis, own_kind(axis));
    recognise_sounding();
    follow_other_variables();
    settle_the_rest();
    keep_one(AxisKind::time, "each look like the time axis");
    keep_one(AxisKind::level, "each look like the vertical axis");
    // Axes of one kind stay in the file's order, unless the user listed them in another.
    std::vector<std::string> order = options_.column_dimensions;
    for (const Axis& axis : layout_.axes) order.push_back(axis.name);
    const auto key = [&](const Axis& one) { return std::pair(one.kind, std::ranges::find(order, one.name)); };
    std::ranges::sort(layout_.axes, {}, key);
    double count = 1;
    for (Axis& axis : layout_.axes) {
      if (axis.kind == AxisKind::time) choose(axis, options_.time, ".time");
      count *= static_cast<double>(axis.count());
    }
    if (options_.time != 0 && layout_.with(AxisKind::time) == nullptr)
      refuse({subject_.describe(), " is read without a time axis; .time needs a .time_dimension"});
    check_size(file_, subject_, count);
  }

  [[nodiscard]] const FileLayout& layout() const { return layout_; }

 private:
  /// Gives a dimension the kind that the user chose for it. `option` names that choice in messages.
  Axis& assign(const std::string& name, AxisKind kind, const char* option) {
    const auto axis = std::ranges::find(layout_.axes, name, &Axis::name);
    if (axis == layout_.axes.end())
      refuse({option, " names '", name, "', which is no dimension of ", subject_.describe()});
    if (axis->kind != AxisKind::unknown) refuse({"the options name the dimension '", name, "' twice"});
    axis->kind = kind;
    return *axis;
  }

  void choose(Axis& axis, std::int64_t index, const char* option) const {
    if (index < 0 || std::cmp_greater_equal(index, axis.length))
      refuse({option, " asks for index ", index, " of '", axis.name, "' in ", subject_.describe()});
    axis.index = static_cast<std::size_t>(index);
  }

  /// Gives an axis a kind, if it has none yet. A kind that the user gave to some dimensions goes to no other.
  void suggest(Axis& axis, AxisKind kind) const {
    const bool taken = kind == AxisKind::time    ? !options_.time_dimension.empty()
                       : kind == AxisKind::level ? !options_.level_dimension.empty()
                                                 : !options_.column_dimensions.empty();
    if (axis.kind == AxisKind::unknown && !taken) axis.kind = kind;
  }

  /// The kind of coordinate that a variable holds, judged by the options or by its own attributes and name. A
  /// height or a pressure counts as `level`.
  [[nodiscard]] AxisKind kind_of(const Variable& other) const {
    if (other.name == options_.latitude) return AxisKind::north;
    if (other.name == options_.longitude) return AxisKind::east;
    if (is_height(other) || other.name == options_.pressure || measures(other, Vertical::pressure))
      return AxisKind::level;
    return holds_dates(other) ? AxisKind::time : angle_kind(other);
  }
  [[nodiscard]] bool is_height(const Variable& other) const {
    return other.name == options_.height || measures(other, Vertical::height);
  }

  /// The variables of one kind that vary along this axis alone.
  [[nodiscard]] Variables along(const Axis& axis, AxisKind kind) const {
    const FileLayout line{file_, {axis}};
    Variables found = file_.in_scope;
    std::erase_if(found,
                  [&](auto* one) { return !one->has(axis) || !line.spans(*one) || kind_of(*one) != kind; });
    return found;
  }

  /// The kind of an axis, judged by its coordinate variable, or else by its name.
  [[nodiscard]] AxisKind own_kind(const Axis& axis) const {
    const Variable* own = file_.coordinate_of(axis);
    if (own != nullptr && kind_by_attributes(*own) != AxisKind::unknown) return kind_by_attributes(*own);
    const AxisKind named = kind_by_name(axis.name);
    if (named != AxisKind::level || !along(axis, AxisKind::level).empty()) return named;
    // The name suggests levels, but no heights or pressures lie along the dimension. If latitudes do, it
    // lists the columns of a mesh. A balloon's levels have latitudes too, which is why heights are looked for
    // first.
    return std::ranges::any_of(along(axis, AxisKind::north), &Variable::listed) ? AxisKind::column : named;
  }

  /// Recognises a balloon's sounding, whose only long dimension looks like time but holds levels. Along a
  /// time axis, any change of height is enough. Another dimension with dates may list stations, so there the
  /// height must rise or fall steadily. Pressures alone cannot tell a sounding from a station's time series.
  void recognise_sounding() {
    const auto is_long = [](const Axis& axis) { return axis.length > 1 && axis.kind != AxisKind::fixed; };
    if (std::ranges::count_if(layout_.axes, is_long) != 1 || layout_.with(AxisKind::level)) return;
    Axis& axis = *std::ranges::find_if(layout_.axes, is_long);
    const AxisKind was = axis.kind;
    if (was != AxisKind::time && (was != AxisKind::unknown || along(axis, AxisKind::time).empty())) return;
    const auto is_model_axis = [](const Variable* one) { return one->axis == "z" && one->is_coordinate(); };
    if (!options_.time_dimension.empty() || std::ranges::any_of(file_.in_scope, is_model_axis)) return;
    axis.kind = AxisKind::level;
    const Variables levels = along(axis, AxisKind::level);
    const double least_trend = was == AxisKind::time ? 0 : 0.8;
    for (const Variable* other : levels) {
      if (other->name == options_.pressure) return;
      if (is_height(*other) && std::abs(trend(layout_.read(*other))) >= least_trend) return;
    }
    if (!levels.empty() && std::ranges::none_of(levels, [&](auto* other) { return is_height(*other); }))
      ambiguous({&axis}, "may be a sounding or a time series");
    axis.kind = was;
  }

  /// Learns the kinds of the remaining dimensions from other variables that lie along them. Latitudes and
  /// longitudes come first, so that lat(cell) marks `cell` as columns. After that, a variable with one
  /// unknown dimension can settle it, as date(step) and pressure(cell, index) do.
  void follow_other_variables() {
    for (const bool places : {true, false}) {
      for (const Variable* other : file_.in_scope) {
        const std::vector<Axis*> open = axes_of(*other, AxisKind::unknown);
        if (open.empty() || !layout_.spans(*other)) continue;
        const AxisKind kind = kind_of(*other);
        const bool line = other->dimensions.size() == 1;
        if (places && kind >= AxisKind::north) {
          for (Axis* axis : open) suggest(*axis, line ? kind : AxisKind::column);
        }
        const bool tells = kind == AxisKind::time ? line : kind == AxisKind::level && !layout_.with(kind);
        if (!places && tells && open.size() == 1 && other != &subject_) suggest(*open[0], kind);
      }
    }
  }

  /// Settles the dimensions that are still unknown by elimination, or else refuses. A dimension of length 1
  /// may stay unknown, and is then read at its only index.
  void settle_the_rest() {
    const std::vector<Axis*> open = axes_of(subject_, AxisKind::unknown);
    const bool columns = layout_.varies_by_column(subject_);
    if (open.size() == 1 && (columns || layout_.with(AxisKind::north)) && layout_.levels() == 1) {
      const Variable* own = file_.coordinate_of(*open[0]);
      const bool lengths = own != nullptr && unit_size(own->units, Vertical::height) != 0;
      if (lengths || !options_.column_dimensions.empty()) suggest(*open[0], AxisKind::level);
    } else if (open.size() <= 2 && !columns && !options_.level_dimension.empty()) {
      for (Axis* axis : open) suggest(*axis, AxisKind::column);
    }
    const std::vector<Axis*> left = axes_of(subject_, AxisKind::unknown);
    if (!left.empty()) ambiguous(left, "may be time, levels, columns or something else");
  }

  /// Leaves at most one axis of this kind. Two long ones are refused, and spare ones of length 1 become
  /// `fixed`.
  void keep_one(AxisKind kind, const char* doubt) {
    const std::vector<Axis*> rivals = axes_of(subject_, kind);
    if (rivals.size() > 1) ambiguous(rivals, doubt);
    const Axis* kept = rivals.empty() ? layout_.with(kind) : rivals[0];
    for (Axis& axis : layout_.axes) axis.fix_if(axis.kind == kind && &axis != kept);
  }

  /// The variable's axes of one kind. It leaves out those of length 1, whose kind does not matter.
  std::vector<Axis*> axes_of(const Variable& variable, AxisKind kind) {
    std::vector<Axis*> found;
    for (Axis& axis : layout_.axes) {
      if (axis.kind == kind && axis.length > 1 && variable.has(axis)) found.push_back(&axis);
    }
    return found;
  }

  [[noreturn]] void ambiguous(const std::vector<Axis*>& axes, const char* doubt) const {
    refuse({"the layout of ", subject_.describe(), " is ambiguous: ", names_of(axes), " ", doubt,
            "; say which with .level_dimension, .column_dimensions or .time_dimension",
            ", or take one index of a dimension with .select"});
  }

  const InputFile& file_;
  const Variable& subject_ = *file_.subject;
  const ReadOptions& options_ = file_.options;
  FileLayout layout_{file_};
};

}  // namespace fuse::detail::reading
