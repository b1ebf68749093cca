// The physics of the forced cases, which follows each time step of the dynamics.
#pragma once

#include <fuse/horizontal.hpp>

#include "dycore/held_suarez.hpp"
#include "dycore/moist_physics.hpp"
#include "dycore/storm_mixing.hpp"
#include "dycore/transport.hpp"
#include "dycore/world.hpp"

namespace atmosphere {

template <fuse::AnyGrid Grid>
Process prepare_physics(const DryState<Grid>& Y, const Water<Grid>* water, const Hyperviscosity& nu,
                        double dt) {
  using namespace fuse;
  const Air air;
  const auto grid = Y.rho.grid();
  const auto moist_step = [&] {
    // The vapour moves with the mean of the mass fluxes before and after the dynamics.
    const Load before{.rho = make_field(grid, centers, "rho before"), .rho_q = water->rho_q};
    const auto flux_before = make_field<Contravariant12>(grid, centers, "flux before");
    const auto flux = Y.rho * contravariant12(Y.uh + to_centers(Y.u3));
    const auto remember = together(into(before.rho) = Y.rho, into(flux_before) = flux);
    materialize(remember);
    return in_order(
        horizontal_transport(before, lazy(0.5 * (flux_before + flux), "mass flux"), dt, nu.vapour),
        vertical_transport(before, Y.rho), storm_mixing(Y, water->rho_q, dt, air), rain(Y, *water, air),
        boundary_layer(Y, *water, dt, air), held_suarez(Y, moist_climate, dt, air), remember);
  };
  StatementList<decltype(moist_step())> step;
  water == nullptr ? step.push_back(held_suarez(Y, Climate{}, dt, air)) : step.push_back(moist_step());
  return {prepare(step), explain(step)};
}

}  // namespace atmosphere
