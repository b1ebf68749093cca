// Finds out whether a file lists its levels from the top down.
#pragma once

#include <fuse/io/reading/vertical.hpp>

namespace fuse::detail::reading {

/// Measures which way a coordinate runs, in the first column in which it changes. The result goes from -1, if
/// it falls from each level to the next, to 1, if it always rises. It is NaN if no column changes. Each pair
/// of neighbouring levels has one vote, so a single wild value cannot decide.
inline double trend(const ColumnValues& coordinate) {
  for (std::size_t column = 0; column < coordinate.columns; ++column) {
    double previous = not_a_number, rises = 0, falls = 0;
    for (std::size_t k = 0; k < coordinate.levels; ++k) {
      const double value = coordinate.at(column, k);
      rises += value > previous ? 1 : 0, falls += value < previous ? 1 : 0;
      if (!std::isnan(value)) previous = value;
    }
    if (rises + falls > 0) return (rises - falls) / (rises + falls);
  }
  return not_a_number;
}

/// The result is positive if the levels run downward, and negative if they run upward. It is 0 or NaN if
/// their coordinates do not tell.
inline double descent(const FileLayout& layout, const ReadOptions& options) {
  const VerticalCoordinate z(layout, options, Vertical::height, true),
      p(layout, options, Vertical::pressure, true);
  for (const VerticalCoordinate* one : {p.merit > z.merit ? &p : &z, p.merit > z.merit ? &z : &p}) {
    const double rise = one->merit == VerticalCoordinate::Merit::none ? 0 : trend(one->read());
    if (std::abs(rise) > 0) return one == &p ? rise : -rise;
  }
  const Variable* own = layout.file.coordinate_of(*layout.with(AxisKind::level));
  if (own == nullptr) return 0;
  ColumnValues numbers = layout.read(*own);
  if (is_among(own->positive, "up down")) return own->positive == "down" ? trend(numbers) : -trend(numbers);
  if (is_named_as(*own, Vertical::pressure) || is_depth(*own) ||
      unit_size(own->units, Vertical::pressure) != 0 || is_among(own->name, "sigma*") ||
      is_among(own->standard_name, "*_sigma_* ocean_s_*")) {
    // These coordinates move away from 0 on the way down, whichever sign they are stored with.
    for (double& number : numbers.values) number = std::abs(number);
    return trend(numbers);
  }
  // A coordinate that is called just z tells nothing: it may be a depth, or only number the levels.
  return is_named_as(*own, Vertical::height) && plain(own->name) != "z" ? -trend(numbers) : 0;
}

/// Whether the file lists its levels from the top down, or nothing if it does not say. The layout's levels
/// must still be in the file's order.
inline std::optional<bool> is_top_down(const FileLayout& layout) {
  if (layout.file.options.top_down) return layout.file.options.top_down;
  if (const double down = descent(layout, layout.file.options); std::abs(down) > 0) return down > 0;
  const Axis& levels = *layout.with(AxisKind::level);
  if (is_among(levels.name, "s_rho s_w bottom_top*")) return false;  // as in ROMS and WRF
  for (const Dimension& other : layout.file.dimensions) {
    if (is_among(levels.name, "nz nz1") && is_among(other.name, "nod2 elem")) return true;  // as in FESOM
    // Often only one of a model's sets of levels has coordinates, and the others then take its direction.
    const std::size_t apart = std::max(other.length, levels.length) - std::min(other.length, levels.length);
    if (apart == 0 || apart > 2 || other.length < 2 || layout.with(other) != nullptr) continue;
    if (!is_model_level(levels) || !is_model_level(other)) continue;
    if (const double down = descent(layout.with_levels_along(other), {}); std::abs(down) > 0) return down > 0;
  }
  return std::nullopt;
}

}  // namespace fuse::detail::reading
