// The terms of a dry atmosphere that are stepped explicitly: horizontal transport, pressure and rotation.
#pragma once

#include <fuse/horizontal.hpp>

#include "atmosphere/implicit_tendency.hpp"

namespace atmosphere {

/// The momentum equation is in its vector-invariant form. The result is not continuous between elements.
// clang-format off
template <fuse::State State, class Diagnosis>
auto explicit_tendency(const State& Y, const Diagnosis& diagnosis, const Air& air) {
  using namespace fuse;
  const auto& [rho, rho_e, uh, u3] = Y;
  const auto grid = rho.grid();

  auto J     = jacobian(grid, centers);
  auto Phi   = air.g * height(grid, centers);
  auto K     = lazy(diagnosis.K, "K");
  auto v     = lazy(contravariant12(uh) + contravariant12(to_centers(u3)), "v");
  auto mu    = to_faces(rho * J, extrapolate) * diagnosis.U;
  auto f     = contravariant3(broadcast(centers, make_vector<Physical3>(lazy(2 * air.rotation * sin(latitude(grid) * radians_per_degree), "f"))));
  auto omega = lazy(curl_z(uh, set_curl(zero)) + curl_h(u3), "omega");  // the horizontal part of the vorticity

  return Atmosphere{.rho   = -div_h(rho * v, weak),
                    .rho_e = -div_h(rho * diagnosis.h * v, weak),
                    .uh    = -(grad_h(diagnosis.p) + to_centers(cross(omega, mu)) / J) / rho - grad_h(K + Phi)
                             - cross(f + curl_h(uh), v),
                    .u3    = -cross(omega, to_faces(v, extrapolate)) - grad_z(K, zero_gradient)};
}
// clang-format on

}  // namespace atmosphere
