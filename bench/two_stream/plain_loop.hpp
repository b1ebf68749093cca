// Computes the two-stream scheme in the sampled columns with a plain loop, in double on the host.
#pragma once

#include <vector>

#include "../harness/scene.hpp"
#include "atmosphere/cloudy_sky.hpp"

namespace bench {

/// Returns the upward, downward and direct fluxes. All columns must be in daylight. The scheme's lower limits
/// use the epsilon of the grid's precision.
std::vector<Expected> expected_two_stream(const GridData& grid, const atmosphere::CloudySky& sky);

}  // namespace bench
