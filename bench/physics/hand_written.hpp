// Runs the hand-written physics on either device. The number of columns must be a multiple of `block`.
#pragma once

#include "hand_written_columns.hpp"

#ifdef __CUDACC__
#include <fuse/device/cuda_runtime.cuh>
#endif

namespace bench::hand_written::physics {

/// g++ vectorises a loop only if it has inlined all that the loop calls.
__attribute__((flatten, noinline)) inline void step_block(const Arrays& arrays, int first) {
  step_columns<block>(arrays, first);
}

inline void run_on_cpu(const Arrays& arrays) {
  // A whole block at a time is about a tenth faster than 8 or 16 columns.
#pragma omp parallel for
  for (int first = 0; first < arrays.columns; first += block) step_block(arrays, first);
}

#ifdef __CUDACC__
inline constexpr int threads = 64;

static __global__ void __launch_bounds__(threads) physics_kernel(const __grid_constant__ Arrays arrays) {
  const int column = blockIdx.x * threads + threadIdx.x;
  if (column < arrays.columns) step_columns<1>(arrays, column);
}

inline void run_on_gpu(const Arrays& arrays, const fuse::detail::CudaRuntime& runtime) {
  physics_kernel<<<(arrays.columns + threads - 1) / threads, threads, 0, runtime.stream()>>>(arrays);
  FUSE_DETAIL_CUDA(cudaGetLastError());
}
#endif

}  // namespace bench::hand_written::physics
