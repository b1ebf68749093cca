// What the two-stream method computes at one layer: its reflection and transmission, and a step of each
// sweep. two_stream.hpp applies these functions to fields.
#pragma once

#include <fuse/fuse.hpp>
#include <limits>

namespace atmosphere {

/// A layer reflects the share R of diffuse light, and transmits the share T. Of the direct beam, the share t
/// passes straight through, u is scattered upward and d is scattered downward.
template <class Real>
struct Layer {
  Real R, T, t, u, d;
};

/// Describes all the layers below a face, with the ground. `a` is their albedo, and `s` is the diffuse light
/// that they send up because of the direct beam. The next face down gets the `share` of the diffuse
/// light that comes down to this one, plus the `source`.
template <class Real>
struct Below {
  Real a, s, share, source;
};

// clang-format off
/// Gives a layer's reflection and transmission from its optical properties.
struct SolveLayer {
  template <class F>
  static constexpr auto epsilon = std::numeric_limits<F>::epsilon();

  template <class F>
  FUSE_HD Layer<F> operator()(F tau, F omega, F g, F mu) const {
    using namespace fuse;
    constexpr auto tiny = epsilon<F>;
    const F gamma1 = (8 - omega * (5 + 3 * g)) / 4, gamma2 = 3 * omega * (1 - g) / 4;
    const F gamma3 = (2 - 3 * mu * g) / 4,          gamma4 = 1 - gamma3;
    const F alpha1 = gamma1 * gamma4 + gamma2 * gamma3, alpha2 = gamma1 * gamma3 + gamma2 * gamma4;
    const F lambda = fuse::sqrt(fuse::max((gamma1 - gamma2) * (gamma1 + gamma2), 10'000 * tiny));
    const F e = fuse::exp(-lambda * tau), e2 = e * e, t = fuse::exp(-tau / mu);
    const F Q_inverse = 1 / (lambda * (1 + e2) + gamma1 * (1 - e2));
    const F x = lambda * mu, y = 1 - x * x;
    const F scale = omega * Q_inverse / where(fuse::abs(y) < tiny, tiny, y);
    const F up    =  scale * ((1 - x) * (alpha2 + lambda * gamma3) - (1 + x) * (alpha2 - lambda * gamma3) * e2 - 2 * (lambda * gamma3 - alpha2 * x) * e * t);
    const F down  = -scale * ((1 + x) * (alpha1 + lambda * gamma4) * t - (1 - x) * (alpha1 - lambda * gamma4) * e2 * t - 2 * (lambda * gamma4 + alpha1 * x) * e);
    const F u = fuse::max(fuse::min(up, 1 - t), 0);
    return {.R = gamma2 * (1 - e2) * Q_inverse, .T = 2 * lambda * e * Q_inverse, .t = t, .u = u, .d = fuse::max(fuse::min(down, 1 - t - u), 0)};
  }
};

/// The upward sweep of the adding method, which puts one more layer on top of those below.
struct AddLayer {
  template <class F>
  FUSE_HD Below<F> operator()(Below<F> below, F R, F T, F u, F d, F beam) const {
    const F beta = 1 / (1 - R * below.a);
    return {.a = R + T * T * below.a * beta, .s = u * beam + T * beta * (below.s + below.a * d * beam),
            .share = T * beta, .source = beta * (R * below.s + d * beam)};
  }
};

/// A downward sweep, in which each layer passes on a share of the flux and may add a source.
struct Descend {
  template <class F>
  FUSE_HD F operator()(F flux, F share) const { return share * flux; }
  template <class F>
  FUSE_HD F operator()(F flux, F share, F source) const { return share * flux + source; }
};
// clang-format on

}  // namespace atmosphere
