// One variable of an open file, with all that the reader has found out about its dimensions and its columns.
#pragma once

#include <fuse/io/reading/axes.hpp>
#include <fuse/io/reading/sites.hpp>

namespace fuse::detail::reading {

/// Puts `number` in place of each missing value.
inline ColumnValues with_gaps_filled(ColumnValues read, double number) {
  std::ranges::replace_if(read.values, [](double value) { return std::isnan(value); }, number);
  return read;
}

/// A `Source` must not be copied, since its members refer to each other. The file's handle prevents that.
struct Source {
  Source(const std::string& path, const std::string& name, ReadOptions given)
      : file(path, name, std::move(given)) {
    const std::string units = plain(options.level_units);
    if (!units.empty() && unit_size(units, Vertical::height) + unit_size(units, Vertical::pressure) == 0)
      refuse({".level_units is '", options.level_units, "', which is no height or pressure"});
  }

  const InputFile file;
  const ReadOptions& options = file.options;
  const Variable& variable = *file.subject;
  FileLayout layout = AxisFinder(file).layout();
  /// Whether the file lists its levels from the top down, or nothing if it does not say. An unknown direction
  /// is refused only when values are asked for.
  const std::optional<bool> top_down = orient_levels();
  const FileSites sites{layout};

  [[nodiscard]] ColumnValues values() const {
    require_direction();
    ColumnValues read = with_gaps_filled(
        options.as_height ? read_measure(layout, variable, Vertical::height) : layout.read(variable),
        options.missing_in_file);
    for (double& value : read.values) value = value < options.at_least ? options.at_least : value;
    return read;
  }

  /// The heights or the pressures of the levels.
  [[nodiscard]] ColumnValues coordinate(Vertical quantity) const {
    if (layout.with(AxisKind::level) == nullptr) refuse({variable.describe(), " is read without levels"});
    ColumnValues read = VerticalCoordinate(layout, options, quantity, false).read();
    require_direction();
    return read;
  }

  /// Says what an axis was taken for.
  [[nodiscard]] std::string describe(const Axis& axis) const {
    if (axis.kind >= AxisKind::column) return axis.reversed ? "columns, reversed" : "columns";
    if (axis.kind != AxisKind::level)
      return text({axis.kind == AxisKind::time ? "time, " : "", "index ", axis.index});
    if (axis.length == 1) return "one level";
    if (!top_down) return "levels, of unknown direction";
    return *top_down ? "levels, stored top-down" : "levels, stored bottom-up";
  }

 private:
  /// Finds the direction of the levels, and makes the layout read them from the bottom up.
  std::optional<bool> orient_levels() {
    const std::optional<bool> down = layout.levels() == 1 ? false : is_top_down(layout);
    if (down == true) layout.set_reversed(*layout.with(AxisKind::level), true);
    return down;
  }

  void require_direction() const {
    if (!top_down)
      refuse({"nothing says which way the levels of ", variable.describe(), " run; set .top_down"});
  }
};

}  // namespace fuse::detail::reading
