// The water cycle of Thatcher and Jablonowski (2016): a warm ocean, a mixed boundary layer, and rain.
//
// The cells keep their volume, so latent heat raises the temperature according to cv. The published mixing is
// at constant pressure, so the heat that it moves is cp times its change of temperature. Vapour adds no
// weight to the air.
#pragma once

#include <fuse/fuse.hpp>

#include "dycore/surface_pressure.hpp"

namespace atmosphere {

inline constexpr double latent_heat = 2.5e6, R_vapour = 461.5;

/// The specific humidity at saturation.
template <fuse::Expression Temperature, fuse::Expression Pressure>
auto saturation(const Temperature& T, const Pressure& p, const Air& air) {
  return air.R / R_vapour * 610.78 / p * exp(latent_heat / R_vapour * (1 / air.T_0 - 1 / T));
}

/// What the boundary layer mixes: potential temperature and specific humidity.
template <class Theta, class Humidity>
struct MixedAir {
  Theta theta;
  Humidity q;
};

// clang-format off
/// Vapour in excess of saturation falls out as rain, and leaves its latent heat behind.
template <fuse::State State, fuse::State Moisture>
auto rain(const State& Y, const Moisture& water, const Air& air) {
  using namespace fuse;
  auto p      = lazy(diagnose(Y, air).p, "p");
  auto T      = lazy(p / (air.R * Y.rho), "T");
  auto q_sat  = lazy(saturation(T, p, air), "q_sat");
  auto excess = lazy(max((water.rho_q - Y.rho * q_sat) / (1 + latent_heat * latent_heat / (air.cv * R_vapour) * q_sat / square(T)), 0), "rain");
  return together(into(water.rho_q) -= excess, into(Y.rho_e) += latent_heat * excess, into(water.fallen) += integrate_z(excess));
}

/// Applies the ocean's fluxes into the lowest cell, and the mixing above that cell, in one implicit time
/// step.
template <fuse::State State, fuse::State Moisture>
auto boundary_layer(const State& Y, const Moisture& water, double dt, const Air& air) {
  using namespace fuse;
  const auto grid = Y.rho.grid();
  const double cp = air.cv + air.R;
  auto p     = lazy(diagnose(Y, air).p, "p");
  auto T     = lazy(p / (air.R * Y.rho), "T");
  auto exner = lazy(pow(p * 1e-5, air.R / cp), "exner");
  auto p_sea = surface_pressure(p, T, air);
  auto T_sea = lazy(271 + 29 * exp(-0.5 * square(latitude(grid) * (1 / 26.0))), "T_sea");
  auto q_sea = lazy(saturation(T_sea, p_sea, air), "q_sea");

  auto z_low = 0.5 * at_bottom(thickness(grid, centers));
  auto draft = lazy(0.0044 * sqrt(at_bottom(magnitude_squared(Y.uh))), "draft");
  auto above = max(85'000 - to_faces(p, extrapolate), 0) * 1e-4;
  auto rho_k = to_faces(Y.rho, extrapolate) * draft * z_low * exp(-square(above));

  const MixedAir old{.theta = lazy(T / exner, "theta"), .q = lazy(water.rho_q / Y.rho, "q")};
  // The lowest centre lies well above the sea, and air that is lifted there cools. So the exchange is of
  // potential temperature.
  const MixedAir sea{.theta = lazy(T_sea / pow(p_sea * 1e-5, air.R / cp), "theta_sea"), .q = q_sea};
  // The lowest cell relaxes toward the sea at the rate draft / z_low. It is 2 z_low thick, so the conductance
  // is 2 rho draft.
  auto step = diffuse_z_with_budget(old, rho_k, dt, with_density(Y.rho), bottom(set_exchange(2 * at_bottom(Y.rho) * draft, sea)));
  return together(into(water.rho_q) += Y.rho * (step.value.q - old.q), into(water.evaporated) += step.through_bottom.q,
                  into(Y.rho_e) += cp * Y.rho * exner * (step.value.theta - old.theta));
}
// clang-format on

}  // namespace atmosphere
