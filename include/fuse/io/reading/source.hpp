// One variable of an open file, with all that was found out about it.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fuse/io/reading/direction.hpp>
#include <fuse/io/reading/roles.hpp>
#include <fuse/io/reading/sites.hpp>

namespace fuse::detail::reading {

/// Its members refer to each other, and the file's handle keeps it from being copied.
class Source {
 public:
  Source(const std::string& path, const std::string& name, ReadOptions options)
      : options_(std::move(options)),
        file_(path, name),
        layout_(checked_layout()),
        sites_(file_, layout_, options_) {
    if (layout_.levels() == 1) return;
    top_down_ = is_top_down(file_, layout_, options_);
    layout_.set_reversed(layout_.with_role(Role::level)->id, top_down_.value_or(false));
  }

  [[nodiscard]] const ReadOptions& options() const { return options_; }
  [[nodiscard]] const Variable& variable() const { return file_.subject(); }
  [[nodiscard]] const FileLayout& layout() const { return layout_; }
  [[nodiscard]] const FileSites& sites() const { return sites_; }

  [[nodiscard]] ColumnValues values() const {
    ColumnValues columns = read_columns(file_, layout_, variable());
    for (double& value : columns.values) value = value < options_.at_least ? options_.at_least : value;
    return columns;
  }

  [[nodiscard]] ColumnValues coordinate(Quantity quantity) const {
    if (layout_.with_role(Role::level) == nullptr) refuse({variable().describe(), " is read without levels"});
    if (auto found = VerticalCoordinate(file_, layout_, options_, quantity).read()) return std::move(*found);
    refuse({"found no ", quantity == Quantity::height ? "heights" : "pressures", " for the levels of ",
            variable().describe(), "; name the variable that holds them with ",
            quantity == Quantity::height
                ? ".height, or interpolate in pressure by passing a field of pressures"
                : ".pressure, or interpolate in height"});
  }

  [[nodiscard]] std::vector<double> times() const {
    const Axis* axis = layout_.with_role(Role::time);
    const Variable* coordinate = axis == nullptr ? nullptr : file_.coordinate_of(*axis);
    return coordinate == nullptr ? std::vector<double>{} : read_line(file_, *coordinate);
  }

  [[nodiscard]] std::vector<double> with_missing_replaced(std::vector<double> values) const {
    if (std::isnan(options_.missing)) return values;
    for (double& value : values) value = std::isnan(value) ? options_.missing : value;
    return values;
  }

  /// A line for each dimension, in the file's order.
  [[nodiscard]] std::string describe() const {
    std::string lines = variable().describe();
    for (const Dimension& dimension : variable().dimensions)
      lines += text({"\n  ", dimension.name, ": ", describe_role(*layout_.with_id(dimension.id))});
    return lines;
  }

 private:
  [[nodiscard]] FileLayout checked_layout() const {
    FileLayout layout = RoleFinder(file_, options_).find();
    double count = 1;
    for (const Axis& axis : layout.axes) count *= axis.is_read_whole() ? static_cast<double>(axis.length) : 1;
    check_size(file_, variable(), count);
    return layout;
  }

  [[nodiscard]] std::string describe_role(const Axis& axis) const {
    if (axis.holds_columns()) return axis.reversed ? "columns, reversed" : "columns";
    if (axis.role != Role::level)
      return text({axis.role == Role::time ? "time, " : "", "index ", axis.index});
    if (axis.length == 1) return "one level";
    if (!top_down_) return "levels, taken as bottom-up since the file does not say";
    return *top_down_ ? "levels, stored top-down" : "levels, stored bottom-up";
  }

  ReadOptions options_;
  InputFile file_;
  FileLayout layout_;
  FileSites sites_;
  std::optional<bool> top_down_;
};

}  // namespace fuse::detail::reading
