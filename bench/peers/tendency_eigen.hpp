// The implicit tendency with Eigen's arrays, on the CPU.
#pragma once

#include <concepts>

#include "../tendency/hand_written_arrays.hpp"

namespace bench::eigen {

/// Returns false if the program was built without Eigen. Then `run` computes nothing.
bool available();

template <std::floating_point Real, bool Factored>
void run(const hand_written::Arrays<Real>& arrays);

}  // namespace bench::eigen
