// An approximate Jacobian of the implicit tendency, with only the terms that sound and gravity waves need.
#pragma once

#include <fuse/fuse.hpp>

#include "atmosphere/implicit_tendency.hpp"

namespace atmosphere {

/// This Jacobian leaves out how the fluxes of mass and energy depend on any variable but u3. Eliminating the
/// other variables then leaves one tridiagonal system, for u3.
// clang-format off
template <fuse::State State, class Diagnosis, fuse::Expression Rate>
auto implicit_jacobian(const State& Y, const Diagnosis& diagnosis, const Rate& damping, const Air& air) {
  using namespace fuse;
  const auto& [rho, rho_e, uh, u3] = Y;
  const auto& [K, p, h, U, uh3, e] = diagnosis;
  const auto grid = rho.grid();
  const double kappa = air.R / air.cv;

  // The matrices of the operators: to centres, to faces, the gradient and the divergence.
  auto C = matrix_of([](const auto& x) { return to_centers(x); }, grid, faces);
  auto F = matrix_of([](const auto& x) { return to_faces(x, extrapolate); }, grid, centers);
  auto G = matrix_of([](const auto& x) { return component<3>(grad_z(x, zero_gradient)); }, grid, centers);
  auto D = matrix_of([](const auto& x) { return div_z(make_vector<Contravariant3>(x), zero_flux); }, grid, faces);

  auto g33  = component<3>(contravariant3(make_vector<Covariant3>(broadcast(grid, faces, 1))));
  auto mass = lazy(to_faces(rho, weight(jacobian(grid, centers)), extrapolate) * g33, "mass");
  auto s    = lazy(1 / to_faces(rho, extrapolate), "1/rho");
  auto P    = -s * G;
  auto Q    = P * diagonal(-kappa * rho);
  auto dp   = h - (1 + kappa) * e;  // the derivative of p by rho, at a fixed rho_e

  auto by_u3 = [](const auto& block) { return Atmosphere{.rho = zero, .rho_e = zero, .uh = zero, .u3 = block}; };
  return block_matrix(Y, Atmosphere{
      .rho   = by_u3(-D * diagonal(mass)),
      .rho_e = by_u3(-D * diagonal(mass * to_faces(h, extrapolate))),
      .uh    = zero,
      .u3    = Atmosphere{.rho   = P * diagonal(dp) + (G * p) * square(s) * F,
                          .rho_e = kappa * P,
                          .uh    = Q * diagonal(contravariant12(uh)),
                          .u3    = Q * (C * diagonal(g33 * component<3>(u3)) + component<3>(uh3) * C) - diagonal(damping)}});
}
// clang-format on

/// Gives the tendency together with its Jacobian, as an implicit stepper takes them. The two share their
/// diagnostics.
template <fuse::State State, fuse::BoundaryCondition... Ends>
auto implicit_system(const State& Y, const Air& air, Ends... ends) {
  const auto diagnosis = diagnose(Y, air);
  const auto damping = fuse::lazy(sponge(air, Y.rho.grid()), "sponge");
  return fuse::Linearization{implicit_tendency(Y, diagnosis, damping, air, ends...),
                             implicit_jacobian(Y, diagnosis, damping, air)};
}

}  // namespace atmosphere
