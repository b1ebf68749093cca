// How a variable's dimensions map to columns and levels, and reading any variable in that order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <fuse/io/reading/clues.hpp>
#include <fuse/io/reading/unpack.hpp>

namespace fuse::detail::reading {

struct Axis : Dimension {
  Role role = Role::unknown;
  /// The index that is read, unless the axis holds columns or levels.
  std::size_t index = 0;
  bool reversed = false;

  [[nodiscard]] bool holds_columns() const { return role >= Role::column; }
  [[nodiscard]] bool is_read_whole() const { return role >= Role::level; }
};

/// Among the axes that hold columns, the last varies fastest.
struct FileLayout {
  std::vector<Axis> axes;

  /// Null if there is none.
  [[nodiscard]] const Axis* with_role(Role role) const {
    for (const Axis& axis : axes) {
      if (axis.role == role) return &axis;
    }
    return nullptr;
  }

  [[nodiscard]] const Axis* with_id(int id) const {
    for (const Axis& axis : axes) {
      if (axis.id == id) return &axis;
    }
    return nullptr;
  }

  [[nodiscard]] std::size_t length_of(Role role) const {
    const Axis* axis = with_role(role);
    return axis == nullptr ? 1 : axis->length;
  }

  [[nodiscard]] std::size_t levels() const { return length_of(Role::level); }

  [[nodiscard]] std::size_t columns() const {
    std::size_t count = 1;
    for (const Axis& axis : axes) count *= axis.holds_columns() ? axis.length : 1;
    return count;
  }

  /// Whether `variable` has one value for each point, or repeats along some axes.
  [[nodiscard]] bool spans(const Variable& variable) const {
    return std::all_of(variable.dimensions.begin(), variable.dimensions.end(),
                       [&](const Dimension& own) { return own.length == 1 || with_id(own.id) != nullptr; });
  }

  [[nodiscard]] bool varies_by_column(const Variable& variable) const {
    return std::any_of(axes.begin(), axes.end(),
                       [&](const Axis& axis) { return axis.holds_columns() && variable.has(axis.id); });
  }

  void set_reversed(int id, bool reversed) {
    for (Axis& axis : axes) axis.reversed = axis.id == id ? reversed : axis.reversed;
  }
};

/// One column after another, each from the bottom up.
struct ColumnValues {
  std::size_t columns = 1;
  std::size_t levels = 1;
  std::vector<double> values = {};

  /// A single column stands for all columns, and a single level for all levels.
  [[nodiscard]] double at(std::size_t column, std::size_t level) const {
    return values[(columns == 1 ? 0 : column) * levels + (levels == 1 ? 0 : level)];
  }
};

/// Replaces each offset by one for each index along `axis`.
inline std::vector<std::size_t> spread_offsets(const std::vector<std::size_t>& offsets, const Axis& axis,
                                               std::size_t stride) {
  std::vector<std::size_t> spread;
  spread.reserve(offsets.size() * axis.length);
  for (const std::size_t offset : offsets) {
    for (std::size_t index = 0; index < axis.length; ++index)
      spread.push_back(offset + stride * (axis.reversed ? axis.length - 1 - index : index));
  }
  return spread;
}

inline ColumnValues read_columns(const InputFile& file, const FileLayout& layout, const Variable& variable) {
  if (!layout.spans(variable)) {
    refuse({variable.describe(), " has a dimension that ", file.subject().describe(), " lacks"});
  }
  std::vector<std::size_t> starts, counts;
  for (const Dimension& dimension : variable.dimensions) {
    const Axis* axis = layout.with_id(dimension.id);
    starts.push_back(axis == nullptr ? 0 : axis->index);
    counts.push_back(axis != nullptr && axis->is_read_whole() ? axis->length : 1);
  }
  const std::vector<double> block = read_block(file, variable, starts, counts);

  const bool by_column = layout.varies_by_column(variable);
  std::vector<std::size_t> column_offsets = {0}, level_offsets = {0};
  for (const Axis& axis : layout.axes) {
    std::size_t stride = 0;
    for (std::size_t place = 0; place < counts.size(); ++place)
      stride = variable.dimensions[place].id == axis.id ? 1 : stride * counts[place];
    if (axis.holds_columns() && by_column) column_offsets = spread_offsets(column_offsets, axis, stride);
    if (axis.role == Role::level && stride != 0) level_offsets = spread_offsets(level_offsets, axis, stride);
  }

  ColumnValues result{column_offsets.size(), level_offsets.size()};
  result.values.reserve(result.columns * result.levels);
  for (const std::size_t column : column_offsets) {
    for (const std::size_t level : level_offsets) result.values.push_back(block[column + level]);
  }
  return result;
}

}  // namespace fuse::detail::reading
