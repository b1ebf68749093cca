// The arrays of the hand-written Kessler scheme, and its formulas at one point. Both devices use them.
#pragma once

#include <concepts>
#include <fuse/core/macros.hpp>
#include <fuse/values/math.hpp>

namespace bench::hand_written::kessler {

inline constexpr int levels = 63;
/// The CPU's columns end in a level without water, so that its loops run in whole vectors.
inline constexpr int pitch = 64;

/// The fastest index is the level on the CPU, and the column on the GPU.
template <std::floating_point Real>
struct Arrays {
  int columns;
  Real dt;
  Real *theta, *qv, *qc, *qr, *precipitation;
  const Real *rho, *exner;
  Real h[pitch];
};

template <std::floating_point Real>
struct Point {
  Real theta, qv, qc, qr;
};

template <std::floating_point Real>
FUSE_HD Real pressure(Real exner) {
  return 1000 * fuse::pow(exner, Real(1 / 0.2875));
}

/// `thinness` is the square root of the lowest level's density divided by `rho`.
template <std::floating_point Real>
FUSE_HD Real fall_speed(Real rho, Real qr, Real thinness) {
  return Real(36.34) * fuse::pow(Real(0.001) * rho * qr, Real(0.1364)) * thinness;
}

/// Takes one substep of length `delta`. `S` is what falling rain adds to `qr` in that time.
template <std::floating_point Real>
FUSE_HD Point<Real> advance(Point<Real> old, Real rho, Real exner, Real p, Real S, Real delta) {
  using fuse::max, fuse::min;
  constexpr Real L = 2.5e6, cp = 1003, milli = 0.001;
  const auto [theta, qv, qc, qr] = old;

  const Real accretion = 1 + Real(2.2) * delta * fuse::pow(qr, Real(0.875));
  const Real A = qc - (qc - milli * delta * max(qc - milli, 0)) / accretion;
  const Real cloud = max(qc - A, 0), rain = max(qr + A + S, 0);

  const Real T = exner * theta;
  const Real qs = Real(3.8) / p * fuse::exp(Real(17.27) * (T - 273) / (T - 36));
  const Real X = (qv - qs) / (1 + Real(237.3 * 17.27 * L / cp) * qs / fuse::square(T - 36));

  const Real r = milli * rho, m = r * rain;
  const Real ventilation = (Real(1.6) + Real(124.9) * fuse::pow(m, Real(0.2046))) * fuse::pow(m, Real(0.525));
  const Real E0 = delta * ventilation / (Real(5.4e5) + Real(2.55e6) / (p * qs)) * max(qs - qv, 0) / (r * qs);
  const Real E = min(min(E0, max(-X - cloud, 0)), rain);
  const Real C = max(X, -cloud);
  return {theta + L * (C - E) / (cp * exner), max(qv - C + E, 0), cloud + C, rain - E};
}

}  // namespace bench::hand_written::kessler
