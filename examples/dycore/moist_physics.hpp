// The water cycle of Thatcher and Jablonowski (2016): a warm ocean, a mixed boundary layer, and rain.
//
// The cells keep their volume, so heat changes the temperature by way of cv. Vapour adds no weight.
#pragma once

#include <fuse/fuse.hpp>

#include "dycore/surface_pressure.hpp"

namespace atmosphere {

inline constexpr double latent_heat = 2.5e6, R_vapour = 461.5;

template <fuse::Expression Temperature, fuse::Expression Pressure>
auto saturation(const Temperature& T, const Pressure& p, const Air& air) {
  return air.R / R_vapour * 610.78 / p * exp(latent_heat / R_vapour * (1 / air.T_0 - 1 / T));
}

/// In K for each metre of a cell's thickness. More in one step can lift the air by a cell in the next,
/// which the explicit vertical advection cannot follow. Only storms a single column wide come near it.
inline constexpr double most_latent_warming = 0.001;

// clang-format off
/// What is above saturation falls out, and leaves its latent heat behind.
template <fuse::State State, fuse::State Moisture>
auto rain(const State& Y, const Moisture& water, const Air& air) {
  using namespace fuse;
  auto p      = lazy(diagnose(Y, air).p, "p");
  auto T      = lazy(p / (air.R * Y.rho), "T");
  auto q_sat  = lazy(saturation(T, p, air), "q_sat");
  auto most   = most_latent_warming * air.cv / latent_heat * Y.rho * thickness(p.grid(), centers);
  auto excess = lazy(clamp((water.rho_q - Y.rho * q_sat) / (1 + latent_heat * latent_heat / (air.cv * R_vapour) * q_sat / square(T)), 0, most), "rain");
  return together(into(water.rho_q) -= excess, into(Y.rho_e) += latent_heat * excess, into(water.fallen) += integrate_z(excess));
}

/// The ocean's fluxes into the lowest cell and the mixing above it, in one implicit step.
template <fuse::State State, fuse::State Moisture>
auto boundary_layer(const State& Y, const Moisture& water, double dt, const Air& air) {
  using namespace fuse;
  const auto grid = Y.rho.grid();
  auto p     = lazy(diagnose(Y, air).p, "p");
  auto T     = lazy(p / (air.R * Y.rho), "T");
  auto exner = lazy(pow(p * 1e-5, air.R / (air.cv + air.R)), "exner");
  auto T_sea = lazy(271 + 29 * exp(-0.5 * square(latitude(grid) * (1 / 26.0))), "T_sea");
  auto q_sea = lazy(saturation(T_sea, surface_pressure(p, T, air), air), "q_sea");

  auto z_low = 0.5 * at_bottom(thickness(grid, centers));
  auto draft = lazy(0.0044 * sqrt(at_bottom(magnitude_squared(Y.uh))), "draft");
  auto touch = lazy(where(level_index(grid, centers) == 0, dt * draft / z_low, 0), "touch");
  auto above = max(85'000 - to_faces(p, extrapolate), 0) * 1e-4;
  auto rho_k = lazy(to_faces(Y.rho, extrapolate) * draft * z_low * exp(-square(above)), "rho K");

  auto mix   = [&](const auto& x) { return div_z(rho_k * grad_z(x, zero_gradient), zero_flux); };
  auto M     = lazy(diagonal(Y.rho * (1 + touch)) - dt * matrix_of(mix, grid, centers), "mixing");
  auto theta = solve(M, Y.rho * (T + touch * T_sea) / exner);
  auto q     = solve(M, water.rho_q + Y.rho * touch * q_sea);
  // From the fluxes, and not from the solution itself, water is conserved whatever the solve's rounding.
  auto risen = lazy(Y.rho * touch * (q_sea - q), "evaporation");
  return together(into(water.rho_q) += risen + dt * mix(q), into(water.evaporated) += integrate_z(risen),
                  into(Y.rho_e) += air.cv * Y.rho * (exner * theta - T));
}
// clang-format on

}  // namespace atmosphere
