// Tracers that the air carries and mixes vertically.
#pragma once

#include <fuse/fuse.hpp>
#include <vector>

namespace atmosphere {

struct Transport {
  /// The time step for which the limiter keeps the tracers monotone, provided that the step moves at most
  /// half of a cell's air.
  double dt = 30;
  double diffusivity = 50;
};

/// The tendency of each tracer's mass per volume, in air of density `rho` with the wind `u` at faces.
/// Nothing crosses the ground or the top.
template <fuse::Expression Tracer, fuse::Expression Density, fuse::Expression Wind>
auto tracer_tendencies(const std::vector<Tracer>& tracers, const Density& rho, const Wind& u,
                       const Transport& transport) {
  using namespace fuse;
  const auto volume = lazy(1 / rho, "volume");
  const auto rho_f = lazy(to_faces(rho, weight(jacobian(rho.grid(), centers)), extrapolate), "rho_f");
  const auto U = lazy(contravariant3(u), "U");
  // This is the diffusive flux when q drops by 1 across a face. Computing it here applies the metric once for
  // all tracers.
  const auto mixing = lazy(contravariant3(make_vector<Covariant3>(transport.diffusivity * rho_f)), "mixing");

  return map_state(tracers, [&](const Tracer& rho_q) {
    const auto q = lazy(rho_q * volume, "q");
    const auto carried = rho_f * van_leer(U, q, transport.dt, slope::extrema, first_order);
    return -div_z(carried - mixing * component<3>(grad_z(q)), zero_flux);
  });
}

}  // namespace atmosphere
