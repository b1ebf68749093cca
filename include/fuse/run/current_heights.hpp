// The heights that `fill` passes on a grid whose layers follow the state.
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

#include <fuse/ops/geometry/geometry.hpp>
#include <fuse/ops/geometry/level.hpp>
#include <fuse/run/materialize.hpp>

namespace fuse::detail {
inline namespace FUSE_DETAIL_COMPILER {

/// Returns the heights in the order of `to_host`, with no value at inactive points. A surface value has the
/// height of the lowest face. For a profile the result is one column, with NaN at each level on which the
/// columns disagree.
template <AnyGrid G, Location L>
std::vector<std::optional<double>> current_heights(const G& grid, L location, bool of_profile) {
  const auto heights = make_field(grid, location, "heights");
  const auto active = make_field<int>(grid, location, "active points");
  const ScopedOptions plain({});
  if constexpr (LevelLocation<L>) {
    materialize(into(heights) = height(grid, location), into(active) = 1);
  } else {
    materialize(into(heights) = at_bottom(height(grid, faces)), into(active) = 1);
  }
  const auto all = heights.to_host();
  const std::vector<int> is_active = active.to_host();
  std::vector<std::optional<double>> found(of_profile ? Access::inside(grid)->rows(L::place) : all.size());
  for (std::size_t index = 0; index < all.size(); ++index) {
    std::optional<double>& z = found[index % found.size()];
    if (is_active[index] != 0) z = !z || *z == all[index] ? all[index] : NAN;
  }
  return found;
}

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace fuse::detail
