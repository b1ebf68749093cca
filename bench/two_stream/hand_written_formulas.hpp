// The arrays of the hand-written two-stream scheme, and its formulas for one layer. Both devices use them.
#pragma once

#include <concepts>
#include <cstddef>
#include <fuse/core/macros.hpp>
#include <fuse/values/math.hpp>
#include <limits>

namespace bench::hand_written::two_stream {

inline constexpr int layers = 63;
inline constexpr int faces = layers + 1;
inline constexpr int points = 224;
/// This many spectral points go through a column together, as a group. They fill a warp, or a few of the
/// CPU's vectors.
inline constexpr int lanes = 32;
inline constexpr int groups = points / lanes;
static_assert(groups * lanes == points, "the spectral points must fill whole groups");

template <std::floating_point Real>
inline constexpr Real epsilon = std::numeric_limits<Real>::epsilon();

template <std::floating_point Real>
struct Arrays {
  int columns;
  /// These are indexed by `optics_index`.
  const Real *tau, *ssa, *g;
  /// This is indexed by column.
  const Real* mu0;
  /// These are indexed by [column][point].
  const Real *flux, *albedo_direct, *albedo_diffuse;
  /// These are indexed by [column][face].
  Real *up, *down, *direct;
};

/// The optics are stored as [column][group][layer][lane], so that each group reads one run of memory.
FUSE_HD std::size_t optics_index(std::size_t column, int point, int layer) {
  return ((column * groups + point / lanes) * layers + layer) * lanes + point % lanes;
}

/// The albedo of all that lies below a face, and the light that the beam sends up through it.
template <std::floating_point Real>
struct Below {
  Real albedo, source;
};

/// The diffuse flux out of the layer's bottom is `gain` times that into its top, plus `offset`.
template <std::floating_point Real>
struct AddedLayer {
  Below<Real> top;
  Real gain, offset;
};

/// Puts a layer on top of `below`. `beam` enters its top, and the fraction `t` of it passes unscattered.
template <std::floating_point Real>
FUSE_HD AddedLayer<Real> add_layer(Below<Real> below, Real tau, Real ssa, Real g, Real mu, Real t,
                                   Real beam) {
  using fuse::max, fuse::min;
  const Real gamma1 = (8 - ssa * (5 + 3 * g)) / 4, gamma2 = 3 * ssa * (1 - g) / 4;
  const Real gamma3 = (2 - 3 * mu * g) / 4, gamma4 = 1 - gamma3;
  const Real alpha1 = gamma1 * gamma4 + gamma2 * gamma3, alpha2 = gamma1 * gamma3 + gamma2 * gamma4;
  const Real lambda = fuse::sqrt(max((gamma1 - gamma2) * (gamma1 + gamma2), 10'000 * epsilon<Real>));
  const Real e = fuse::exp(-lambda * tau), e2 = e * e;
  const Real Q_inverse = 1 / (lambda * (1 + e2) + gamma1 * (1 - e2));
  const Real R = gamma2 * (1 - e2) * Q_inverse, T = 2 * lambda * e * Q_inverse;

  const Real x = lambda * mu, y = 1 - x * x;
  const Real factor = ssa * Q_inverse / fuse::where(fuse::abs(y) < epsilon<Real>, epsilon<Real>, y);
  const Real up = (1 - x) * (alpha2 + lambda * gamma3) - (1 + x) * (alpha2 - lambda * gamma3) * e2 -
                  2 * (lambda * gamma3 - alpha2 * x) * e * t;
  const Real down = (1 + x) * (alpha1 + lambda * gamma4) * t - (1 - x) * (alpha1 - lambda * gamma4) * e2 * t -
                    2 * (lambda * gamma4 + alpha1 * x) * e;
  const Real u = max(min(factor * up, 1 - t), 0);
  const Real d = max(min(-factor * down, 1 - t - u), 0);

  const auto [a, s] = below;
  const Real beta = 1 / (1 - R * a), gain = T * beta;
  return {.top = {.albedo = R + T * gain * a, .source = u * beam + gain * (s + a * d * beam)},
          .gain = gain,
          .offset = beta * (R * s + d * beam)};
}

}  // namespace bench::hand_written::two_stream
