// The state of the model, and its parts. Each part is compiled once for each kind of grid, in compiled/.
#pragma once

#include <fuse/fuse.hpp>
#include <string>

#include "atmosphere/air.hpp"
#include "dycore/hyperviscosity.hpp"

namespace atmosphere {

inline constexpr double model_top = 30'000;

template <fuse::AnyGrid Grid>
using DryState = decltype(make_atmosphere(std::declval<Grid>()));

/// Vapour in kg/m^3, and what has evaporated and fallen so far in kg/m^2.
template <fuse::AnyGrid Grid>
struct Water {
  fuse::Field<Grid, fuse::Centers> rho_q;
  fuse::Field<Grid, fuse::Surface> evaporated;
  fuse::Field<Grid, fuse::Surface> fallen;
};

enum class Stepper : bool { ars343, rosenbrock };

/// One step of a part of the model, and the description of its kernels.
struct Process {
  fuse::Prepared step;
  std::string plan;
};

template <fuse::AnyGrid Grid>
Process prepare_dynamics(const DryState<Grid>& Y, const Hyperviscosity& nu, Stepper stepper, double dt);

/// Runs after the dynamics. Without `water`, it is the dry forcing.
template <fuse::AnyGrid Grid>
Process prepare_physics(const DryState<Grid>& Y, const Water<Grid>* water, const Hyperviscosity& nu,
                        double dt);

}  // namespace atmosphere
