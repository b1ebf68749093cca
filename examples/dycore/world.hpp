// The grid and the state of the model, and its parts. Each part is compiled once, in a file of its own.
#pragma once

#include <fuse/fuse.hpp>
#include <string>

#include "atmosphere/air.hpp"

namespace atmosphere {

inline constexpr double model_top = 30'000;

template <fuse::Precision Real>
using World = fuse::Grid<Real>;

template <fuse::Precision Real>
using DryState = decltype(make_atmosphere(std::declval<World<Real>>()));

/// Vapour in kg/m^3, and what has evaporated and fallen so far in kg/m^2.
template <fuse::Precision Real>
struct Water {
  fuse::Field<World<Real>, fuse::Centers> rho_q;
  fuse::Field<World<Real>, fuse::Surface> evaporated;
  fuse::Field<World<Real>, fuse::Surface> fallen;
};

enum class Stepper : bool { ars343, rosenbrock };

/// One step of a part of the model, and the description of its kernels.
struct Process {
  fuse::Prepared step;
  std::string plan;
};

template <fuse::Precision Real>
Process prepare_dynamics(const DryState<Real>& Y, const fuse::CubedSphere& sphere, Stepper stepper,
                         double dt);

/// Runs after the dynamics. Without `water`, it is the dry forcing.
template <fuse::Precision Real>
Process prepare_physics(const DryState<Real>& Y, const Water<Real>* water, double dt);

}  // namespace atmosphere
