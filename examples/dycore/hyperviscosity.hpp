// How strongly the model damps its smallest scales.
#pragma once

#include <cmath>
#include <fuse/fuse.hpp>
#include <numbers>

namespace atmosphere {

/// The coefficients of hyperdiffusion, in m^4/s.
struct Hyperviscosity {
  double wind;
  double enthalpy;
  /// How much more strongly the divergent part of the wind is damped.
  double divergence_factor = 5;
  double vapour = 0;
};

/// The mean distance between neighbouring nodes, in metres.
inline double node_spacing(const fuse::CubedSphere& sphere) {
  return std::sqrt(4 * std::numbers::pi / 6) * sphere.radius / (sphere.elements * (sphere.nodes - 1));
}

/// The coefficients for the dry cases.
inline Hyperviscosity hyperviscosity(const fuse::CubedSphere& sphere) {
  const double scale = 1.238 * std::pow(node_spacing(sphere), 3);
  return {.wind = 0.150 * scale, .enthalpy = 0.751 * scale};
}

/// The coefficients for the moist case, which are 1e15 m^4/s at 30 elements. They are larger than in the
/// dry cases, because latent heat feeds storms that are only one column wide.
inline Hyperviscosity moist_hyperviscosity(const fuse::CubedSphere& sphere) {
  const double nu = hyperviscosity(sphere).enthalpy;
  return {.wind = nu, .enthalpy = nu, .divergence_factor = 2.5, .vapour = nu};
}

}  // namespace atmosphere
