// Computes one Newton iteration in the sampled columns with plain loops, in double on the host.
#pragma once

#include <vector>

#include "../harness/scene.hpp"
#include "atmosphere/air.hpp"

namespace bench {

/// Returns the next guess at the U for which U = V + delta * tendency(U). `guess`, `V` and the result are in
/// the order rho, u1, u2, rho_e, u3.
std::vector<Expected> expected_newton(const GridData& grid, const ScalarArrays& guess, const ScalarArrays& V,
                                      double delta, const atmosphere::Air& air);

}  // namespace bench
