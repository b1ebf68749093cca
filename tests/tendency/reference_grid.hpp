// The grid of an `implicit_tendency` file.
#pragma once

#include <cstddef>
#include <fuse/fuse.hpp>
#include <type_traits>
#include <vector>

#include "support/reference_file.hpp"

namespace fuse::testing {

template <AnyGrid G>
G reference_grid(const ReferenceFile& file, const Device& device) {
  std::vector<Site> sites;
  std::vector<Ground> ground;
  for (std::size_t i = 0; i < file["lat"].size(); ++i) {
    sites.push_back(
        {.latitude = file["lat"][i],
         .longitude = file["lon"][i],
         .frame = {{{file["A_east1"][i], file["A_east2"][i]}, {file["A_north1"][i], file["A_north2"][i]}}}});
    ground.push_back({file["z_surface"][i], {file["slope1"][i], file["slope2"][i]}});
  }
  if constexpr (std::is_same_v<typename G::Geometry, Flat>) {
    return G(Columns(sites), Levels(file["z_ref_f"]), device);
  } else {
    return G(Grid<typename G::Real, Terrain>(Columns(sites), Levels(file["z_ref_f"]), ground, device));
  }
}

}  // namespace fuse::testing
