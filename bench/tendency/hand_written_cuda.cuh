// The implicit tendency, written by hand for the GPU. A warp takes one column, and each lane two levels. A
// lane gets its neighbours' values by shuffles.
#pragma once

#include <concepts>
#include <cstddef>
#include <fuse/device/cuda_runtime.cuh>
#include <fuse/values/math.hpp>
#include <type_traits>

#include "hand_written_arrays.hpp"

namespace bench::hand_written {

inline constexpr int warp_size = 32;
inline constexpr int columns_per_block = 4;
inline constexpr int block_size = columns_per_block * warp_size;
inline constexpr unsigned whole_warp = ~0U;

/// The values of one variable at the two levels of a lane.
template <std::floating_point Real>
struct Pair {
  using Packed = std::conditional_t<std::is_same_v<Real, double>, double2, float2>;
  Real values[2];

  FUSE_HD Real& operator[](int j) { return values[j]; }
  FUSE_HD Real operator[](int j) const { return values[j]; }

  __device__ static Pair load(const Real* from) {
    const Packed packed = __ldg(reinterpret_cast<const Packed*>(from));
    return {{packed.x, packed.y}};
  }
  __device__ void store(Real* to) const { *reinterpret_cast<Packed*>(to) = Packed{values[0], values[1]}; }

  /// Given values on faces, returns those on the upper face of each cell.
  __device__ Pair above() const { return {{values[1], __shfl_down_sync(whole_warp, values[0], 1)}}; }

  // Given values at centres, these return those in the cells below and above each face. An end face has its
  // one cell on both sides.
  __device__ Pair lower(int lane) const {
    const Real previous = __shfl_up_sync(whole_warp, values[1], 1);
    return {{lane == 0 ? values[0] : previous, values[0]}};
  }
  __device__ Pair upper(int lane) const {
    return {{values[0], lane == warp_size - 1 ? values[0] : values[1]}};
  }

  __device__ Pair sum(int lane) const {
    const Pair low = lower(lane), high = upper(lane);
    return {{low[0] + high[0], low[1] + high[1]}};
  }
  __device__ Pair step(int lane) const {
    const Pair low = lower(lane), high = upper(lane);
    return {{high[0] - low[0], high[1] - low[1]}};
  }
};

template <std::floating_point Real>
__device__ Real sponge(const Arrays<Real>& a, Real z) {
  if (z <= a.sponge_bottom) return 0;
  const Real wave = fuse::sin((z - a.sponge_bottom) * a.quarter_wave);
  return a.sponge_rate * wave * wave;
}

template <bool Factored, std::floating_point Real>
__global__ void __launch_bounds__(block_size) tendency_kernel(const __grid_constant__ Arrays<Real> a) {
  using Two = Pair<Real>;
  constexpr Real half = 0.5, quarter = 0.25;
  const int column = blockIdx.x * columns_per_block + threadIdx.x / warp_size;
  const int lane = threadIdx.x % warp_size;
  if (column >= a.columns) return;
  const std::size_t start = static_cast<std::size_t>(column) * pitch + 2 * lane;

  Two x[input_count];
#pragma unroll
  for (int f = 0; f < (Factored ? state_count : int{input_count}); ++f) x[f] = Two::load(a.in[f] + start);
  if constexpr (Factored) {
    Real per_column[column_factor_count];
    Two per_level[level_factor_count];
#pragma unroll
    for (int f = 0; f < column_factor_count; ++f) per_column[f] = __ldg(a.column[f] + column);
#pragma unroll
    for (int f = 0; f < level_factor_count; ++f) per_level[f] = Two::load(a.level[f] + 2 * lane);
#pragma unroll
    for (int f = state_count; f < input_count; ++f) {
      x[f] = {{expand(f, per_column, per_level, 0), expand(f, per_column, per_level, 1)}};
    }
  }
  // The padding holds zeros, which would send every warp down the slow path of a division. So the top cell
  // takes its place.
  x[rho] = x[rho].upper(lane);
  x[rho_e] = x[rho_e].upper(lane);
  x[jacobian_c] = x[jacobian_c].upper(lane);

  Two w3, ww;
#pragma unroll
  for (int j = 0; j < 2; ++j) {
    w3[j] = x[g33][j] * x[u3][j];
    ww[j] = w3[j] * x[u3][j];
  }
  const Two ww_above = ww.above(), u3_above = x[u3].above();

  Two m, mu, p, h;
#pragma unroll
  for (int j = 0; j < 2; ++j) {
    const Real v1 = x[u1][j], v2 = x[u2][j];
    const Real uh3 = x[g13][j] * v1 + x[g23][j] * v2;
    const Real K = half * (x[g11][j] * v1 * v1 + 2 * x[g12][j] * v1 * v2 + x[g22][j] * v2 * v2 +
                           half * (ww[j] + ww_above[j]) + uh3 * (x[u3][j] + u3_above[j]));
    const Real e = x[rho_e][j] / x[rho][j];
    const Real RT = a.R * a.temperature(e, K, x[z_c][j]);
    p[j] = x[rho][j] * RT;
    h[j] = e + RT;
    m[j] = x[rho][j] * x[jacobian_c][j];
    mu[j] = m[j] * uh3;
  }
  const Two m_sum = m.sum(lane), mu_sum = mu.sum(lane), J_sum = x[jacobian_c].sum(lane), h_sum = h.sum(lane);
  const Two rho_sum = x[rho].sum(lane), dp = p.step(lane), dz = x[z_c].step(lane);

  Two mass, energy, u3_t;
#pragma unroll
  for (int j = 0; j < 2; ++j) {
    const int k = 2 * lane + j;
    const Real flux = mu_sum[j] + m_sum[j] * w3[j];
    mass[j] = x[jacobian_f][j] * flux / J_sum[j];
    energy[j] = k == 0 || k == levels ? 0 : quarter * flux * h_sum[j];
    u3_t[j] = -(2 * dp[j] / rho_sum[j] + a.g * dz[j]) - sponge(a, x[z_f][j]) * x[u3][j];
  }
  const Two mass_above = mass.above(), energy_above = energy.above();

  Two rho_t, rho_e_t;
#pragma unroll
  for (int j = 0; j < 2; ++j) {
    const Real inverse_jacobian = 1 / x[jacobian_c][j];
    rho_t[j] = (mass[j] - mass_above[j]) * inverse_jacobian;
    rho_e_t[j] = (energy[j] - energy_above[j]) * inverse_jacobian;
  }
  rho_t.store(a.out[rho] + start);
  rho_e_t.store(a.out[rho_e] + start);
  u3_t.store(a.out[u3] + start);
  Two{}.store(a.out[u1] + start);
  Two{}.store(a.out[u2] + start);
}

template <bool Factored, std::floating_point Real>
void run_on_gpu(const Arrays<Real>& arrays, const fuse::detail::CudaRuntime& runtime) {
  const int blocks = (arrays.columns + columns_per_block - 1) / columns_per_block;
  tendency_kernel<Factored, Real><<<blocks, block_size, 0, runtime.stream()>>>(arrays);
  FUSE_DETAIL_CUDA(cudaGetLastError());
}

}  // namespace bench::hand_written
