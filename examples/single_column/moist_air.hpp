// The constants of moist air, and its saturation at one point.
#pragma once

#include <fuse/fuse.hpp>

namespace single_column {

inline constexpr double g = 9.81;
/// The gas constants of dry air and of vapour, and the heat capacity, in J/(kg K).
inline constexpr double Rd = 287.04, Rv = 461.5, cp = 1004.6;
/// The latent heats of evaporation and of melting, in J/kg.
inline constexpr double Lv = 2.501e6, Lf = 3.34e5;
inline constexpr double melting_point = 273.15;
/// Vapour makes air lighter by this share of its own mass.
inline constexpr double lightness = Rv / Rd - 1;

template <class Real>
struct Saturation {
  /// The specific humidity of saturated air, and its derivative by the temperature.
  Real q, slope;
  /// The share of new cloud that is liquid, and the latent heat of that mixture.
  Real liquid_share, L;
  /// The inverse of the temperature, and the share of an excess of vapour that condenses before the warmth
  /// of that condensation ends it.
  Real coldness, condensing;
};

/// Integrates the Clausius-Clapeyron equation from the melting point. Cloud forms as liquid above that point,
/// and as ice from 23 K below it.
struct Saturate {
  template <class Real>
  FUSE_HD Saturation<Real> operator()(Real T, Real p) const {
    const Real liquid_share = fuse::clamp(1 + (T - Real(melting_point)) * Real(1 / 23.0), 0, 1);
    const Real L = Real(Lv + Lf) - liquid_share * Real(Lf), per_both = 1 / (T * p), coldness = per_both * p;
    const Real exponent = L * Real(1 / Rv) * (Real(1 / melting_point) - coldness);
    const Real q = Real(611.2 * Rd / Rv) * per_both * T * fuse::exp(exponent);
    const Real slope = q * L * Real(1 / Rv) * coldness * coldness;
    return {q, slope, liquid_share, L, coldness, 1 / (1 + L * Real(1 / cp) * slope)};
  }
};

}  // namespace single_column
