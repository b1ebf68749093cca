// How a soil holds and conducts water, after van Genuchten (1980) and Mualem (1976).
#pragma once

#include <fuse/fuse.hpp>

namespace soil {

/// A soil's parameters, in metres and seconds. The defaults are those of a loam. To vary them between
/// columns or calls, or to differentiate by them, pass `make_record<Soil>` of fields or parameters.
template <class T = double>
struct Soil {
  /// The residual and the saturated water content.
  T theta_r = T(0.078);
  T theta_s = T(0.43);
  T alpha = T(3.6);
  T n = T(1.56);
  T K_s = T(2.89e-6);
  /// The water that a saturated soil takes up for each metre of head.
  T storage = T(1e-3);
};

/// The pressure head and the conductivity.
template <class T>
struct Hydraulics {
  T psi;
  T K;
};

struct VanGenuchtenMualem {
  /// The curves of head and conductivity are both infinitely steep at saturation, and an iterate of Newton's
  /// method may overshoot either end of the range of water contents. So from this margin before each end, the
  /// head continues linearly, which draws such an iterate back.
  static constexpr double margin = 1e-6;

  template <class P, class T>
  FUSE_HD Hydraulics<T> operator()(const Soil<P>& soil, T theta) const {
    using fuse::clamp, fuse::pow, fuse::sqrt, fuse::square;
    const T m = T(1 - 1 / soil.n);
    const T pores = T(soil.theta_s - soil.theta_r), filled = (theta - T(soil.theta_r)) / pores;
    const T S = clamp(filled, T(margin), T(1 - margin));
    const T x = pow(S, 1 / m);
    return {.psi = -pow(1 / x - 1, 1 - m) / T(soil.alpha) + (filled - S) * pores / T(soil.storage),
            .K = T(soil.K_s) * sqrt(S) * square(1 - pow(1 - x, m))};
  }
};

}  // namespace soil
