// The forcing of Held and Suarez (1994): cooling toward a fixed climate, and drag near the ground.
#pragma once

#include <fuse/fuse.hpp>

#include "dycore/surface_pressure.hpp"

namespace atmosphere {

struct Climate {
  double T_equator = 315;
  double pole_contrast = 60;
};
/// The climate of Thatcher and Jablonowski (2016), in which latent heat makes up for a cooler equator.
inline constexpr Climate moist_climate{.T_equator = 294, .pole_contrast = 65};

/// Applies the forcing for one time step. The published relaxation is at constant pressure, so the heat that
/// it adds is cp times its change of temperature. The kinetic energy that the drag removes is lost, and does
/// not become heat.
// clang-format off
template <fuse::State State>
auto held_suarez(const State& Y, const Climate& climate, double dt, const Air& air) {
  using namespace fuse;
  const double day = 86'400, k_a = 1 / (40 * day), k_s = 1 / (4 * day), k_f = 1 / day, cp = air.cv + air.R, kappa = air.R / cp;

  auto p     = lazy(diagnose(Y, air).p, "p");
  auto T     = lazy(p / (air.R * Y.rho), "T");
  auto cos2  = lazy(square(cos(latitude(p.grid()) * radians_per_degree)), "cos2");
  auto low   = lazy(max((p / surface_pressure(p, T, air) - 0.7) * (1 / 0.3), 0), "low");
  auto ln_p  = lazy(log(p * 1e-5), "ln p");
  auto T_eq  = max((climate.T_equator - climate.pole_contrast * (1 - cos2) - 10 * ln_p * cos2) * exp(kappa * ln_p), 200);
  auto rate  = k_a + (k_s - k_a) * low * square(cos2);
  auto kept  = 1 - dt * k_f * low;

  return together(into(Y.uh)     = kept * Y.uh,
                  into(Y.rho_e) += Y.rho * (cp * dt * rate * (T_eq - T) + 0.5 * (square(kept) - 1) * magnitude_squared(Y.uh)));
}
// clang-format on

}  // namespace atmosphere
