// One Newton iteration of the atmosphere's implicit stage in the sampled columns, from plain loops.
#pragma once

#include <vector>

#include "../harness/scene.hpp"
#include "atmosphere/air.hpp"

namespace bench {

/// The next guess at the U for which U = V + delta * tendency(U). All are in the order rho, u1, u2, rho_e,
/// u3.
std::vector<Expected> expected_newton(const GridData& grid, const ScalarArrays& guess, const ScalarArrays& V,
                                      double delta, const atmosphere::Air& air);

}  // namespace bench
