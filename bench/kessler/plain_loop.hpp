// What Kessler's scheme must give in the sampled columns, from a plain loop in double precision on the host.
#pragma once

#include <vector>

#include "../harness/scene.hpp"

namespace bench {

/// `grid` is flat. `inputs` holds theta, qv, qc, qr, rho and the Exner function; the result holds the first
/// four after the step, and the rain rate.
std::vector<Expected> expected_kessler(const GridData& grid, const ScalarArrays& inputs, double dt);

/// From each centre to the next one up, and half of the last such distance for the top centre.
std::vector<double> kessler_spacings(const fuse::Levels& levels);

}  // namespace bench
