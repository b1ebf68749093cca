// The upward sweep of an entraining plume.
#pragma once

#include <fuse/fuse.hpp>

#include "single_column/moist_air.hpp"

namespace single_column {

/// The largest share of the area that one plume may cover.
inline constexpr double plume_area = 0.025;

// clang-format off
/// Its static energy and water, as they would be if none condensed, the square of its speed, and its flux of mass.
template <class Real> struct Plume { Real s, q, w2, M; };

/// Takes a plume through one cell, in which it entrains at the given `rate`. Saturation is taken as linear in the
/// temperature, so all plumes share the cell's one exponential.
struct Rise {
  template <class Real>
  FUSE_HD Plume<Real> operator()(Plume<Real> plume, Real rate, Real s, Real q, Saturation<Real> at, Real rho, Real dz) const {
    const Real growth = 1 + rate * dz, kept = 1 / growth, ds = kept * (plume.s - s), dq = kept * (plume.q - q);
    const Real cloud    = at.condensing * fuse::max(q + dq - at.q - at.slope * ds * Real(1 / cp), 0);
    const Real buoyancy = Real(g) * ((ds + at.L * cloud) * Real(1 / cp) * at.coldness + Real(lightness) * (dq - cloud) - cloud);
    const Real w2       = fuse::max(kept * kept * plume.w2 + Real(4 / 3.0) * buoyancy * dz, 0);
    return {s + ds, q + dq, w2, fuse::min(growth * plume.M, Real(plume_area) * rho * fuse::sqrt(w2))};
  }
  template <class Real> FUSE_HD bool done(Plume<Real> plume) const { return plume.M == 0; }
};
// clang-format on

}  // namespace single_column
