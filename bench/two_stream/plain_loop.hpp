// What the two-stream scheme must give in the sampled columns, from a plain loop in double precision on the
// host.
#pragma once

#include <vector>

#include "../harness/scene.hpp"
#include "atmosphere/cloudy_sky.hpp"

namespace bench {

/// The upward, downward and direct fluxes. All columns are in daylight. The scheme's floors use the epsilon
/// of the grid's precision.
std::vector<Expected> expected_two_stream(const GridData& grid, const atmosphere::CloudySky& sky);

}  // namespace bench
