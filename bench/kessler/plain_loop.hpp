// Computes Kessler's scheme in the sampled columns with a plain loop, in double on the host.
#pragma once

#include <vector>

#include "../harness/scene.hpp"

namespace bench {

/// `grid` must be flat. `inputs` holds theta, qv, qc, qr, rho and the Exner function; the result holds the
/// first four after the step, and the rain rate.
std::vector<Expected> expected_kessler(const GridData& grid, const ScalarArrays& inputs, double dt);

/// Returns the distance from each centre to the next one up. The top centre gets half of the last distance.
std::vector<double> kessler_spacings(const fuse::Levels& levels);

}  // namespace bench
