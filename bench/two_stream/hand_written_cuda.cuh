// The two-stream scheme, written by hand for the GPU. A block takes a column, and a thread a spectral point.
#pragma once

#include <concepts>
#include <cstddef>
#include <fuse/device/cuda_runtime.cuh>
#include <fuse/values/math.hpp>

#include "hand_written_formulas.hpp"

namespace bench::hand_written::two_stream {

/// The downward sweeps do little arithmetic, so they load this many layers at a time.
inline constexpr int layers_per_load = 7;
static_assert(layers % layers_per_load == 0, "the downward sweeps take whole loads");

/// Each warp's part of a flux.
template <std::floating_point Real>
using WarpSums = Real[groups][faces];

/// Stores the sum of a warp's values at one face. Every thread of the warp must call this.
template <std::floating_point Real>
__device__ __forceinline__ void sum_over_warp(WarpSums<Real>& sums, int face, Real value) {
#pragma unroll
  for (int distance = lanes / 2; distance > 0; distance /= 2) value += __shfl_down_sync(~0U, value, distance);
  if (threadIdx.x % lanes == 0) sums[threadIdx.x / lanes][face] = value;
}

// The work arrays outgrow the caches, so the kernel keeps few of them. The beam shares one with the offsets,
// its transmission is computed twice, and each part of a flux is summed in the sweep that finds it.
template <std::floating_point Real>
__global__ void __launch_bounds__(points) two_stream_kernel(const __grid_constant__ Arrays<Real> a) {
  __shared__ WarpSums<Real> beams, sources, reflected, diffuse;
  const std::size_t column = blockIdx.x;
  const int point = threadIdx.x;
  const std::size_t result = column * faces + point;
  const Real mu = __ldg(a.mu0 + column);
  if (mu <= 0) {
    if (point < faces) a.up[result] = a.down[result] = a.direct[result] = 0;
    return;
  }
  const std::size_t at_surface = column * points + point, lowest = optics_index(column, point, 0);
  const auto load = [lowest](const Real* optics, int k) { return __ldg(optics + lowest + k * lanes); };
  Real beam_then_offset[layers], gain[layers], albedo[layers];

  Real beam = mu * __ldg(a.flux + at_surface);
  sum_over_warp(beams, layers, beam);
#pragma unroll 1
  for (int top = layers - 1; top >= 0; top -= layers_per_load) {
    Real tau[layers_per_load];
#pragma unroll
    for (int j = 0; j < layers_per_load; ++j) tau[j] = load(a.tau, top - j);
#pragma unroll
    for (int j = 0; j < layers_per_load; ++j) {
      beam_then_offset[top - j] = beam;
      beam *= fuse::exp(-tau[j] / mu);
      sum_over_warp(beams, top - j, beam);
    }
  }

  Below<Real> below{__ldg(a.albedo_diffuse + at_surface), __ldg(a.albedo_direct + at_surface) * beam};
  sum_over_warp(sources, 0, below.source);
  Real next_tau = load(a.tau, 0), next_ssa = load(a.ssa, 0), next_g = load(a.g, 0),
       next_beam = beam_then_offset[0];
#pragma unroll 1
  for (int k = 0; k < layers; ++k) {
    const Real tau = next_tau, ssa = next_ssa, g = next_g, entering = next_beam;
    if (k + 1 < layers) {
      next_tau = load(a.tau, k + 1);
      next_ssa = load(a.ssa, k + 1);
      next_g = load(a.g, k + 1);
      next_beam = beam_then_offset[k + 1];
    }
    const AddedLayer<Real> layer = add_layer(below, tau, ssa, g, mu, fuse::exp(-tau / mu), entering);
    albedo[k] = below.albedo;
    gain[k] = layer.gain;
    beam_then_offset[k] = layer.offset;
    below = layer.top;
    sum_over_warp(sources, k + 1, below.source);
  }

  Real D = 0;
  if (point % lanes == 0) diffuse[point / lanes][layers] = reflected[point / lanes][layers] = 0;
#pragma unroll 1
  for (int top = layers - 1; top >= 0; top -= layers_per_load) {
    Real down[layers_per_load], up[layers_per_load];
#pragma unroll
    for (int j = 0; j < layers_per_load; ++j) {
      down[j] = D = gain[top - j] * D + beam_then_offset[top - j];
      up[j] = albedo[top - j] * D;
    }
#pragma unroll
    for (int j = 0; j < layers_per_load; ++j) {
      sum_over_warp(diffuse, top - j, down[j]);
      sum_over_warp(reflected, top - j, up[j]);
    }
  }

  __syncthreads();
  if (point >= faces) return;
  const auto total = [face = point](const WarpSums<Real>& sums) {
    Real sum = 0;
#pragma unroll
    for (int group = 0; group < groups; ++group) sum += sums[group][face];
    return sum;
  };
  const Real direct = total(beams);
  a.up[result] = total(reflected) + total(sources);
  a.down[result] = total(diffuse) + direct;
  a.direct[result] = direct;
}

template <std::floating_point Real>
void run_on_gpu(const Arrays<Real>& arrays, const fuse::detail::CudaRuntime& runtime) {
  two_stream_kernel<Real><<<arrays.columns, points, 0, runtime.stream()>>>(arrays);
  FUSE_DETAIL_CUDA(cudaGetLastError());
}

}  // namespace bench::hand_written::two_stream
