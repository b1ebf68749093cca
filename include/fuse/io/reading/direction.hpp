// Finds out whether a file lists its levels from the top down.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>

#include <fuse/io/reading/vertical.hpp>

namespace fuse::detail::reading {

/// Whether the values grow along the levels, by the first column in which they change. Each step has a vote,
/// so that one wild value decides nothing.
inline std::optional<bool> grows(const ColumnValues& coordinate) {
  for (std::size_t column = 0; column < coordinate.columns; ++column) {
    double previous = not_a_number;
    std::ptrdiff_t votes = 0;
    bool changes = false;
    for (std::size_t k = 0; k < coordinate.levels; ++k) {
      const double value = coordinate.at(column, k);
      votes += int{value > previous} - int{value < previous};
      changes = changes || votes != 0;
      if (!std::isnan(value)) previous = value;
    }
    if (changes) return votes >= 0;
  }
  return std::nullopt;
}

/// Whether larger values of a level's own coordinate lie lower, going by what it is called.
inline std::optional<bool> points_down(const Variable& coordinate) {
  const std::string positive = clue(coordinate, "positive");
  if (is_among(positive, "up down")) return positive == "down";
  if (is_named_as(coordinate, Quantity::pressure) || unit_size(coordinate, Quantity::pressure) != 0 ||
      is_among(lower_case(coordinate.name), "sigma* *depth*") ||
      is_among(clue(coordinate, "standard_name"), "atmosphere_sigma* atmosphere_hybrid_sigma*"))
    return true;
  if (is_named_as(coordinate, Quantity::height)) return false;
  return std::nullopt;
}

inline std::optional<bool> coordinates_run_down(const InputFile& file, const FileLayout& layout,
                                                const ReadOptions& options) {
  const Variable* own = file.coordinate_of(*layout.with_role(Role::level));
  // What the user named comes first, and then what is short to read.
  const bool pressure_first =
      options.height.empty() &&
      (!options.pressure.empty() || (own != nullptr && unit_size(*own, Quantity::pressure) != 0));
  for (const bool by_pressure : {pressure_first, !pressure_first}) {
    const Quantity quantity = by_pressure ? Quantity::pressure : Quantity::height;
    const auto coordinate = VerticalCoordinate(file, layout, options, quantity).read(true);
    if (const auto growing = coordinate ? grows(*coordinate) : std::nullopt) return *growing == by_pressure;
  }
  if (own == nullptr) return std::nullopt;
  const auto down = points_down(*own), growing = grows(read_columns(file, layout, *own));
  if (down && growing) return *down == *growing;
  return std::nullopt;
}

/// Nothing if the file does not say. The layout's levels must still be in the file's order.
inline std::optional<bool> is_top_down(const InputFile& file, const FileLayout& layout,
                                       const ReadOptions& options) {
  if (options.top_down) return options.top_down;
  if (const auto down = coordinates_run_down(file, layout, options)) return down;
  // Full levels, half levels and inner half levels run the same way, and often only one kind has coordinates.
  const auto is_model_level = [](const Dimension& one) {
    return is_among(lower_case(one.name), "*lev* *lay*");
  };
  const Axis& levels = *layout.with_role(Role::level);
  if (!is_model_level(levels)) return std::nullopt;
  for (const Dimension& other : file.dimensions()) {
    const std::size_t apart = std::max(other.length, levels.length) - std::min(other.length, levels.length);
    if (apart == 0 || apart > 2 || other.length < 2 || !is_model_level(other)) continue;
    if (layout.with_id(other.id) != nullptr) continue;
    if (const auto down = coordinates_run_down(file, with_levels_along(layout, other), {})) return down;
  }
  return std::nullopt;
}

}  // namespace fuse::detail::reading
