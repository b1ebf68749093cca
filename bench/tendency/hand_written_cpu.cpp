// Host only
// Computes the implicit tendency with three vector loops over each column. As fuse does, it prefetches the
// next column's inputs and writes its results with streaming stores.
#include "hand_written_cpu.hpp"

#include <concepts>
#include <cstddef>
#include <fuse/values/math.hpp>

#include "../harness/streaming.hpp"

namespace bench::hand_written {
namespace {

template <bool Factored, std::floating_point Real>
void compute_column(const Arrays<Real>& arrays, int column) {
  // The compiler can keep a local copy in registers, since no store to an output can change it.
  const Arrays<Real> a = arrays;
  const std::size_t start = static_cast<std::size_t>(column) * pitch;
  Real factors[column_factor_count] = {};
  if constexpr (Factored) {
    for (int f = 0; f < column_factor_count; ++f) factors[f] = a.column[f][column];
  }
  const auto x = [&](int f, int k) FUSE_DETAIL_ALWAYS_INLINE {
    return Factored && f >= state_count ? expand(f, factors, a.level, k) : a.in[f][start + k];
  };
  constexpr Real half = 0.5, quarter = 0.25;

  // A third of the next column's inputs is requested before each loop, so that memory and arithmetic overlap.
  const std::size_t next = column + 1 < a.columns ? start + pitch : start;
  const auto prefetch_third = [&](int third) FUSE_DETAIL_ALWAYS_INLINE {
    constexpr int count = Factored ? state_count : int{input_count};
    for (int f = third * count / 3; f < (third + 1) * count / 3; ++f) prefetch<pitch>(a.in[f] + next);
  };
  alignas(cache_line) static constexpr Real zeros[pitch] = {};
  alignas(cache_line) Real rho_t[pitch], rho_e_t[pitch], u3_t[pitch];

  prefetch_third(0);
  // These rows hold centre k at [k + 1], and repeat the centres at both ends.
  Real m[pitch + 1], mu[pitch + 1], p[pitch + 1], h[pitch + 1], J[pitch + 1], density[pitch + 1],
      z[pitch + 1];
#pragma omp simd
  for (int k = 0; k < levels; ++k) {
    const Real v1 = x(u1, k), v2 = x(u2, k), w0 = x(u3, k), w1 = x(u3, k + 1);
    const Real uh3 = x(g13, k) * v1 + x(g23, k) * v2;
    const Real K = half * (x(g11, k) * v1 * v1 + 2 * x(g12, k) * v1 * v2 + x(g22, k) * v2 * v2 +
                           half * (x(g33, k) * w0 * w0 + x(g33, k + 1) * w1 * w1) + uh3 * (w0 + w1));
    const Real e = x(rho_e, k) / x(rho, k);
    const Real RT = a.R * a.temperature(e, K, x(z_c, k));
    m[k + 1] = x(rho, k) * x(jacobian_c, k);
    mu[k + 1] = m[k + 1] * uh3;
    p[k + 1] = x(rho, k) * RT;
    h[k + 1] = e + RT;
    J[k + 1] = x(jacobian_c, k);
    density[k + 1] = x(rho, k);
    z[k + 1] = x(z_c, k);
  }
  for (Real* row : {m, mu, p, h, J, density, z}) {
    row[0] = row[1];
    row[levels + 1] = row[levels];
  }

  prefetch_third(1);
  stream<pitch>(a.out[u1] + start, zeros);
  stream<pitch>(a.out[u2] + start, zeros);
  Real mass[pitch], energy[pitch];
#pragma omp simd
  for (int k = 0; k < pitch; ++k) {
    const Real flux = mu[k] + mu[k + 1] + (m[k] + m[k + 1]) * x(g33, k) * x(u3, k);
    const Real wave = fuse::sin(fuse::max(x(z_f, k) - a.sponge_bottom, 0) * a.quarter_wave);
    mass[k] = x(jacobian_f, k) * flux / (J[k] + J[k + 1]);
    energy[k] = quarter * flux * (h[k] + h[k + 1]);
    u3_t[k] = -(2 * (p[k + 1] - p[k]) / (density[k] + density[k + 1]) + a.g * (z[k + 1] - z[k])) -
              a.sponge_rate * wave * wave * x(u3, k);
  }
  energy[0] = energy[levels] = 0;

  prefetch_third(2);
  stream<pitch>(a.out[u3] + start, u3_t);
#pragma omp simd
  for (int k = 0; k < levels; ++k) {
    const Real inverse_jacobian = 1 / x(jacobian_c, k);
    rho_t[k] = (mass[k] - mass[k + 1]) * inverse_jacobian;
    rho_e_t[k] = (energy[k] - energy[k + 1]) * inverse_jacobian;
  }
  rho_t[levels] = rho_e_t[levels] = 0;  // The padding is written too, to fill the last cache line.
  stream<pitch>(a.out[rho] + start, rho_t);
  stream<pitch>(a.out[rho_e] + start, rho_e_t);
}

}  // namespace

template <bool Factored, std::floating_point Real>
void run_on_cpu(const Arrays<Real>& arrays) {
#pragma omp parallel
  {
#pragma omp for schedule(static) nowait
    for (int column = 0; column < arrays.columns; ++column) compute_column<Factored>(arrays, column);
    finish_streaming();
  }
}

template void run_on_cpu<true>(const Arrays<double>&);
template void run_on_cpu<false>(const Arrays<double>&);
template void run_on_cpu<true>(const Arrays<float>&);
template void run_on_cpu<false>(const Arrays<float>&);

}  // namespace bench::hand_written
