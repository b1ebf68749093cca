// One time step of the dry atmosphere on the sphere, with no flow through the ground or the top.
#pragma once

#include <concepts>
#include <fuse/horizontal.hpp>

#include "atmosphere/jacobian.hpp"
#include "dycore/explicit_tendency.hpp"
#include "dycore/hyperdiffusion.hpp"
#include "dycore/world.hpp"

namespace atmosphere {

/// All the terms that are stepped explicitly, including hyperdiffusion.
template <fuse::State State>
auto slow_tendency(const State& Y, const Hyperviscosity& nu, const Air& air) {
  using namespace fuse;
  const auto diagnosis = diagnose(Y, air);
  const auto [rho, rho_e, uh, u3] =
      map_state(explicit_tendency(Y, diagnosis, air), hyperdiffusion(Y, diagnosis.h, nu),
                [](const auto& a, const auto& b) { return a + b; });
  return Atmosphere{.rho = rho, .rho_e = rho_e, .uh = uh, .u3 = set_boundary(u3, set_value(zero))};
}

/// Makes the state continuous between elements. Over terrain, it also sets the vertical wind at the ground so
/// that the air flows along the ground.
template <fuse::State State>
auto constrain(const State& Y) {
  using namespace fuse;
  const auto grid = Y.rho.grid();
  if constexpr (std::same_as<typename decltype(grid)::Geometry, Terrain> || DeepAtmosphere<decltype(grid)>) {
    const auto g33 = component<3>(contravariant3(make_vector<Covariant3>(broadcast(grid, faces, 1))));
    const auto rise = -at_bottom(component<3>(contravariant3(Y.uh))) / at_bottom(g33);
    return in_order(into(Y) = dss(Y),
                    into(Y.u3) = set_boundary(Y.u3, bottom(set_value(make_vector<Covariant3>(rise)))));
  } else {
    return into(Y) = dss(Y);
  }
}

template <fuse::State State>
auto dynamics_step(const State& Y, const Hyperviscosity& nu, Stepper stepper, double dt, const Air& air) {
  using namespace fuse;
  const auto slow = [&](const State& state) { return slow_tendency(state, nu, air); };
  const auto fast = [&](const State& state) { return implicit_system(state, air, zero_flux); };
  const auto make_continuous = [](const State& state) { return constrain(state); };

  constexpr int newton_iterations = 2;
  const auto imex = ars343(Y, slow, fast, 0, dt, newton_iterations, make_continuous);
  const auto linear = rosenbrock_w(Y, slow, fast, 0, dt, make_continuous);
  // Putting both steppers in one list lets them share the compiled code of their tendencies.
  StatementList<decltype(imex), decltype(linear)> chosen;
  stepper == Stepper::ars343 ? chosen.push_back(imex) : chosen.push_back(linear);
  return in_order(chosen, require(Y.rho > 0, "the density is no longer positive"));
}

template <fuse::AnyGrid Grid>
Process prepare_dynamics(const DryState<Grid>& Y, const Hyperviscosity& nu, Stepper stepper, double dt,
                         const Air& air) {
  const auto step = dynamics_step(Y, nu, stepper, dt, air);
  return {fuse::prepare(step), fuse::explain(step)};
}

}  // namespace atmosphere
