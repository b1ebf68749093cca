// Computes the final states of some members of the ensemble, with many short time steps in a plain loop.
#pragma once

#include <vector>

#include "../harness/scene.hpp"
#include "qubit/sweep.hpp"

namespace bench {

/// Returns the real and the imaginary parts of the density matrix. `tolerance` is the absolute error that the
/// check allows.
std::vector<Expected> expected_ensemble(const qubit::Sweep& sweep, int members, double tolerance);

}  // namespace bench
