// The plain ports for a GPU, with a thread for each column.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <fuse/device/cuda_runtime.cuh>

#include "hand_written.hpp"

namespace bench::sweeps {

inline constexpr int block_threads = 128;

/// The column count is a template argument, so that strides are constants as they are in a model's own port.
/// The pointers are restricted, so that a level's loads need not wait for the stores of the level before.
template <int Columns>
__global__ void sweep_kernel(const double* __restrict__ in, double* __restrict__ out) {
  constexpr std::size_t size = std::size_t{Columns} * levels;
  const int column = blockIdx.x * block_threads + threadIdx.x;
  Species x{};
  for (int k = levels - 1; k >= 0; --k) {
    const double* from = in + k * Columns + column;
    double* to = out + k * Columns + column;
    x = SolveLevel{}(x, exp((from[0] - 273) * 0.05), from[size], from[2 * size], from[3 * size],
                     from[4 * size], from[5 * size]);
    to[0] = x.a;
    to[size] = x.b;
    to[2 * size] = x.c;
    to[3 * size] = x.d;
    to[4 * size] = x.e;
  }
}

template <int Columns>
__global__ void two_sides_kernel(const double* __restrict__ in, double* __restrict__ out) {
  constexpr std::size_t size = std::size_t{Columns} * levels;
  const int column = blockIdx.x * block_threads + threadIdx.x;
  double gains[levels], firsts[levels], seconds[levels], gain = 0, first = 0, second = 0;
  for (int k = 0; k < levels; ++k) {
    const double* from = in + k * Columns + column;
    const double a = from[0], inverse = 1 / (1 + a * (2 - gain));
    gains[k] = gain = a * inverse;
    firsts[k] = first = (from[size] + a * first) * inverse;
    seconds[k] = second = (from[2 * size] + a * second) * inverse;
  }
  first = second = 0;
  for (int k = levels - 1; k >= 0; --k) {
    double* to = out + k * Columns + column;
    to[0] = first = firsts[k] + gains[k] * first;
    to[size] = second = seconds[k] + gains[k] * second;
  }
}

/// The inputs must follow one another in memory, and so must the outputs.
inline void run_on_gpu(void (*kernel)(const double*, double*), const Arrays& arrays,
                       const fuse::detail::CudaRuntime& runtime) {
  kernel<<<arrays.columns / block_threads, block_threads, 0, runtime.stream()>>>(arrays.in[0], arrays.out[0]);
  FUSE_DETAIL_CUDA(cudaGetLastError());
}

}  // namespace bench::sweeps
