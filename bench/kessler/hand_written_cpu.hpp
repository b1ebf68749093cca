// Kessler's scheme, written by hand for the CPU. The vector loops run over the levels, since each column has
// its own number of substeps. The scheme is bound by arithmetic and updates its state in place, so it has no
// use for prefetching or streaming stores.
#pragma once

#include <concepts>
#include <cstddef>
#include <fuse/values/math.hpp>

#include "hand_written_formulas.hpp"

namespace bench::hand_written::kessler {

template <std::floating_point Real>
void step_column(const Arrays<Real>& a, int column) {
  const std::size_t start = static_cast<std::size_t>(column) * pitch;
  Real *theta = a.theta + start, *qv = a.qv + start, *qc = a.qc + start, *qr = a.qr + start;
  const Real *rho = a.rho + start, *exner = a.exner + start, *h = a.h;
  const Real dt = a.dt, lowest_rho = rho[0];

  Real p[pitch], thinness[pitch], courant[pitch], F[pitch + 1];
#pragma omp simd
  for (int k = 0; k < pitch; ++k) {
    p[k] = pressure(exner[k]);
    thinness[k] = fuse::sqrt(lowest_rho / rho[k]);
    const Real V = fall_speed(rho[k], qr[k], thinness[k]);
    F[k] = rho[k] * qr[k] * V;
    courant[k] = dt * V / (Real(0.8) * h[k]);
  }
  F[pitch] = 0;
  Real largest = 1;
#pragma omp simd reduction(max : largest)
  for (int k = 0; k < levels - 1; ++k) largest = fuse::max(largest, courant[k]);
  const int N = static_cast<int>(fuse::ceil(largest));
  const Real delta = dt / N;

  Real fallen = 0;
  for (int step = 0; step < N; ++step) {
    if (step > 0) {
#pragma omp simd
      for (int k = 0; k < pitch; ++k) F[k] = rho[k] * qr[k] * fall_speed(rho[k], qr[k], thinness[k]);
    }
    fallen += F[0];
    // The arrays do not overlap, so the compiler may vectorise this loop.
#pragma GCC ivdep
    for (int k = 0; k < pitch; ++k) {
      const Real S = delta * (F[k + 1] - F[k]) / (rho[k] * h[k]);
      const Point<Real> next =
          advance<Real>({theta[k], qv[k], qc[k], qr[k]}, rho[k], exner[k], p[k], S, delta);
      theta[k] = next.theta;
      qv[k] = next.qv;
      qc[k] = next.qc;
      qr[k] = next.qr;
    }
  }
  a.precipitation[column] = fallen / (1000 * N);
}

template <std::floating_point Real>
void run_on_cpu(const Arrays<Real>& arrays) {
  // The schedule is dynamic because raining columns take longer, and lie together.
#pragma omp parallel for schedule(dynamic, 64)
  for (int column = 0; column < arrays.columns; ++column) step_column(arrays, column);
}

}  // namespace bench::hand_written::kessler
