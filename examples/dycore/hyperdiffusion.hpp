// Fourth-order horizontal diffusion, which removes what the elements cannot resolve.
#pragma once

#include <cmath>
#include <fuse/horizontal.hpp>
#include <numbers>

#include "atmosphere/air.hpp"

namespace atmosphere {

/// In m^4/s.
struct Hyperviscosity {
  double wind;
  double enthalpy;
  /// How much more strongly the divergent part of the wind is damped.
  double divergence_factor = 5;
};

/// The mean, in metres.
inline double node_spacing(const fuse::CubedSphere& sphere) {
  return std::sqrt(4 * std::numbers::pi / 6) * sphere.radius / (sphere.elements * (sphere.nodes - 1));
}

inline Hyperviscosity hyperviscosity(const fuse::CubedSphere& sphere) {
  const double scale = 1.238 * std::pow(node_spacing(sphere), 3);
  return {.wind = 0.150 * scale, .enthalpy = 0.751 * scale};
}

/// The first Laplacian is made continuous, and the second is not.
// clang-format off
template <fuse::State State, fuse::Expression Enthalpy>
auto hyperdiffusion(const State& Y, const Enthalpy& h, const Hyperviscosity& nu) {
  using namespace fuse;
  const auto& [rho, rho_e, uh, u3] = Y;
  const auto laplacian = [](const auto& u, double chi) { return chi * grad_h(div_h(u), weak) - covariant123(curl_h(curl_h(u), weak)); };

  auto a = lazy(dss(laplacian(lazy(uh + to_centers(u3), "u"), 1)), "laplacian of u");
  auto s = dss(div_h(grad_h(h), weak));
  auto b = laplacian(a, nu.divergence_factor);
  auto w = make_vector<Covariant3>(component<3>(b));

  return Atmosphere{.rho   = zero,
                    .rho_e = -nu.enthalpy * div_h(rho * grad_h(s), weak),
                    .uh    = -nu.wind * covariant12(b),
                    .u3    = -nu.wind * to_faces(w, weight(rho * jacobian(rho.grid(), centers)), extrapolate)};
}
// clang-format on

}  // namespace atmosphere
