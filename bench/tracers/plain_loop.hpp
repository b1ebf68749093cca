// Computes the tracers' tendencies in the sampled columns with a plain loop, in double on the host.
#pragma once

#include <vector>

#include "../harness/scene.hpp"
#include "atmosphere/tracers.hpp"

namespace bench {

/// `arrays` holds the tracers, then rho and u3. The result has one entry for each tracer.
std::vector<Expected> expected_tracer_tendencies(const GridData& grid, const ScalarArrays& arrays,
                                                 const atmosphere::Transport& transport);

}  // namespace bench
