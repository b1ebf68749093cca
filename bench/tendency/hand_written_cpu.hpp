// The implicit tendency, written by hand for the CPU.
#pragma once

#include <concepts>

#include "hand_written_arrays.hpp"

namespace bench::hand_written {

/// Computes the tendency of all columns, on all threads. The outputs must be aligned to a cache line.
template <bool Factored, std::floating_point Real>
void run_on_cpu(const Arrays<Real>& arrays);

}  // namespace bench::hand_written
