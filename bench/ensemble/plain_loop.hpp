// Where some members of the driven qubit's ensemble end, from many short steps in a plain loop.
#pragma once

#include <vector>

#include "../harness/scene.hpp"
#include "qubit/sweep.hpp"

namespace bench {

/// The real and the imaginary parts of the density matrix, to within `tolerance` in absolute terms.
std::vector<Expected> expected_ensemble(const qubit::Sweep& sweep, int members, double tolerance);

}  // namespace bench
