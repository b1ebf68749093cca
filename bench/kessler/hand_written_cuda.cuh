// Kessler's scheme, written by hand for the GPU. A thread takes one column, and sweeps upward through it once
// for each substep.
#pragma once

#include <concepts>
#include <cstddef>
#include <fuse/device/cuda_runtime.cuh>
#include <fuse/values/math.hpp>

#include "hand_written_formulas.hpp"

namespace bench::hand_written::kessler {

// Blocks are small, so that a patch of raining columns spreads over many multiprocessors.
inline constexpr int block_size = 64;

/// What a substep reads at one level.
template <std::floating_point Real>
struct Level {
  Point<Real> state;
  Real rho, exner, p, flux_above;
};

template <std::floating_point Real>
__global__ void __launch_bounds__(block_size) kessler_kernel(const __grid_constant__ Arrays<Real> a) {
  const int column = blockIdx.x * block_size + threadIdx.x;
  if (column >= a.columns) return;
  const auto index = [&](int k) { return static_cast<std::size_t>(k) * a.columns + column; };

  // There are too few columns for other warps to hide a load, so both sweeps load one level ahead.
  Real p[levels], thinness[levels], F[levels + 1];
  const Real lowest_rho = __ldg(a.rho + column);
  Real next_rho = lowest_rho, next_exner = __ldg(a.exner + column), next_qr = a.qr[column];
  Real largest = 1;
#pragma unroll 1
  for (int k = 0; k < levels; ++k) {
    const Real rho = next_rho, exner = next_exner, qr = next_qr;
    const std::size_t above = index(fuse::min(k + 1, levels - 1));
    next_rho = __ldg(a.rho + above);
    next_exner = __ldg(a.exner + above);
    next_qr = a.qr[above];
    p[k] = pressure(exner);
    thinness[k] = fuse::sqrt(lowest_rho / rho);
    const Real V = fall_speed(rho, qr, thinness[k]);
    F[k] = rho * qr * V;
    if (k < levels - 1) largest = fuse::max(largest, a.dt * V / (Real(0.8) * a.h[k]));
  }
  F[levels] = 0;
  const int N = static_cast<int>(fuse::ceil(largest));
  const Real delta = a.dt / N;

  const auto load = [&](int k) {
    const std::size_t at = index(k);
    return Level<Real>{
        {a.theta[at], a.qv[at], a.qc[at], a.qr[at]}, __ldg(a.rho + at), __ldg(a.exner + at), p[k], F[k + 1]};
  };
  Real fallen = 0;
  for (int step = 0; step < N; ++step) {
    Real flux_below = F[0];
    fallen += flux_below;
    Level<Real> next = load(0);
#pragma unroll 1
    for (int k = 0; k < levels; ++k) {
      const Level<Real> here = next;
      if (k + 1 < levels) next = load(k + 1);
      const Real S = delta * (here.flux_above - flux_below) / (here.rho * a.h[k]);
      flux_below = here.flux_above;
      const Point<Real> state = advance(here.state, here.rho, here.exner, here.p, S, delta);
      const std::size_t at = index(k);
      a.theta[at] = state.theta;
      a.qv[at] = state.qv;
      a.qc[at] = state.qc;
      a.qr[at] = state.qr;
      if (step + 1 < N) F[k] = here.rho * state.qr * fall_speed(here.rho, state.qr, thinness[k]);
    }
  }
  a.precipitation[column] = fallen / (1000 * N);
}

template <std::floating_point Real>
void run_on_gpu(const Arrays<Real>& arrays, const fuse::detail::CudaRuntime& runtime) {
  const int blocks = (arrays.columns + block_size - 1) / block_size;
  kessler_kernel<Real><<<blocks, block_size, 0, runtime.stream()>>>(arrays);
  FUSE_DETAIL_CUDA(cudaGetLastError());
}

}  // namespace bench::hand_written::kessler
