// What each workload must give in the sampled columns, from plain loops in double precision on the host.
#pragma once

#include <vector>

#include "atmosphere/air.hpp"
#include "atmosphere/tracers.hpp"
#include "scene.hpp"

namespace bench {

/// `grid` is flat or follows terrain. `state` and the result are in the order rho, u1, u2, rho_e, u3.
std::vector<Expected> expected_tendency(const GridData& grid, const Planes& state,
                                        const atmosphere::Air& air);

/// `planes` holds the tracers, then rho and u3.
std::vector<Expected> expected_tracer_tendencies(const GridData& grid, const Planes& planes,
                                                 const atmosphere::Transport& transport);

}  // namespace bench
