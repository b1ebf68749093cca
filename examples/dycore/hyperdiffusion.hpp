// Fourth-order horizontal diffusion, which removes what the elements cannot resolve.
#pragma once

#include <fuse/horizontal.hpp>

#include "atmosphere/air.hpp"
#include "dycore/hyperviscosity.hpp"

namespace atmosphere {

/// The tendency from applying the Laplacian twice. The first Laplacian is made continuous between elements.
/// The second is not, since the stepper does that to the whole state.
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
