// Computes the implicit tendency of the sampled columns with a plain loop, in double on the host.
#pragma once

#include <vector>

#include "../harness/scene.hpp"
#include "atmosphere/air.hpp"

namespace bench {

/// `grid` must be flat or follow terrain. `state` and the result are in the order rho, u1, u2, rho_e, u3.
std::vector<Expected> expected_tendency(const GridData& grid, const ScalarArrays& state,
                                        const atmosphere::Air& air);

}  // namespace bench
