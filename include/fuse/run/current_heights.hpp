// The heights that `fill` passes on a grid whose layers follow the state.
#pragma once

#include <cmath>
#include <vector>

#include <fuse/ops/geometry.hpp>
#include <fuse/ops/level.hpp>
#include <fuse/run/materialize.hpp>

namespace fuse::detail {
inline namespace FUSE_DETAIL_COMPILER {

/// In the order of `to_host`, with NaN at inactive points. A surface value has the height of the lowest face.
template <AnyGrid G, Location L>
std::vector<typename G::Real> current_heights(const G& grid, L location) {
  const auto heights = make_field(grid, location, "heights");
  heights.from_host(std::vector<typename G::Real>(heights.size(), NAN));
  const ScopedOptions plain({});
  if constexpr (LevelLocation<L>) {
    materialize(heights, height(grid, location));
  } else {
    materialize(heights, at_bottom(height(grid, faces)));
  }
  return heights.to_host();
}

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace fuse::detail
