// How fast the five species of water turn into each other at one point.
#pragma once

#include <fuse/fuse.hpp>

#include "single_column/moist_air.hpp"

namespace single_column {

enum Species { vapour, liquid, ice, rain, snow, species_count };

/// These are rates times the time step. Of what condenses, the `liquid_share` becomes liquid and the rest
/// ice. `evaporate` holds for rain and for snow, and `melt` for ice and for snow.
template <class Real>
struct Conversions {
  Real condense, liquid_share, liquid_vapour, ice_vapour, evaporate;
  Real liquid_rain, ice_snow, liquid_ice, liquid_snow, melt, freeze;
};

/// The rates that use up a deficit of vapour, or the warmth on either side of the melting point, are divided
/// so that they cannot use more than there is.
template <class Real>
FUSE_HD Conversions<Real> conversions_in(Real T, Real p, const Real (&q)[species_count], Real dt) {
  const auto [qv, ql, qi, qr, qs] = q;
  const Saturation<Real> at = Saturate{}(T, p);
  const Real feedback = at.L * Real(1 / cp) * at.slope, cold = 1 - at.liquid_share;
  const Real warmth = Real(cp / Lf) * (T - Real(melting_point));
  // Air either condenses or dries, and either melts or freezes, so each pair shares a division.
  const Real uptake = 1 + dt * (1000 * ql + 20 * qi + 2 * (qr + qs));
  const Real excess = (qv - at.q) / fuse::where(qv > at.q, at.q + feedback * qv, (1 + feedback) * uptake);
  const Real thaw = dt * warmth / fuse::where(warmth > 0, Real(0.1) + dt * (qi + qs), 10 + dt * qr);
  const Real dry = dt * fuse::max(-excess, 0);
  return {.condense = fuse::max(excess, 0),
          .liquid_share = at.liquid_share,
          .liquid_vapour = 1000 * dry,
          .ice_vapour = 20 * dry,
          .evaporate = 2 * dry,
          .liquid_rain = dt * (Real(1e-3) * ql * ql / (ql * ql + Real(25e-8)) + 5 * qr),
          .ice_snow = dt * (Real(1e-3) * qi * qi / (qi * qi + Real(1e-8)) + 5 * qs),
          .liquid_ice = dt * Real(1 / 600.0) * cold,
          .liquid_snow = 3 * dt * qs * cold,
          .melt = fuse::max(thaw, 0),
          .freeze = fuse::max(-thaw, 0)};
}

}  // namespace single_column
