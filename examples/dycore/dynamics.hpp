// One step of the dry atmosphere on the sphere, with no flow through the ground or the top.
#pragma once

#include <fuse/horizontal.hpp>

#include "atmosphere/jacobian.hpp"
#include "dycore/explicit_tendency.hpp"
#include "dycore/hyperdiffusion.hpp"
#include "dycore/world.hpp"

namespace atmosphere {

template <fuse::State State>
auto slow_tendency(const State& Y, const Hyperviscosity& nu, const Air& air) {
  using namespace fuse;
  const auto diagnosis = diagnose(Y, air);
  const auto [rho, rho_e, uh, u3] =
      map_state(explicit_tendency(Y, diagnosis, air), hyperdiffusion(Y, diagnosis.h, nu),
                [](const auto& a, const auto& b) { return a + b; });
  return Atmosphere{.rho = rho, .rho_e = rho_e, .uh = uh, .u3 = set_boundary(u3, set_value(zero))};
}

template <fuse::Precision Real>
Process prepare_dynamics(const DryState<Real>& Y, const fuse::CubedSphere& sphere, Stepper stepper,
                         double dt) {
  using namespace fuse;
  const Air air;
  const auto slow = [&](const DryState<Real>& state) {
    return slow_tendency(state, hyperviscosity(sphere), air);
  };
  const auto fast = [&](const DryState<Real>& state) { return implicit_system(state, air, zero_flux); };
  const auto make_continuous = [](const DryState<Real>& state) { return into(state) = dss(state); };

  constexpr int newton_iterations = 2;
  const auto imex = ars343(Y, slow, fast, 0, dt, newton_iterations, make_continuous);
  const auto linear = rosenbrock_w(Y, slow, fast, 0, dt, make_continuous);
  // In one list, the two steppers share the code of their tendencies.
  StatementList<decltype(imex), decltype(linear)> chosen;
  stepper == Stepper::ars343 ? chosen.push_back(imex) : chosen.push_back(linear);
  const auto step = in_order(chosen, require(Y.rho > 0, "the density is no longer positive"));
  return {prepare(step), explain(step)};
}

}  // namespace atmosphere
