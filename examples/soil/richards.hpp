// Richards' equation for the water content of an unsaturated soil, under rain and over free drainage.
#pragma once

#include <concepts>
#include <fuse/fuse.hpp>

#include "soil/van_genuchten.hpp"

namespace soil {

inline constexpr auto hydraulics = fuse::pointwise(VanGenuchtenMualem{});

/// One soil for all columns, or an expression whose values are soils.
template <class S>
concept AnySoil = std::same_as<S, Soil<>> || fuse::Expression<S>;

/// The tendency of the water content `theta`. `rain` is in metres per second. It must stay below K_s, since
/// this model lets no water pond or run off.
// clang-format off
template <fuse::Expression Water, AnySoil S, fuse::Operand Rain>
auto richards_tendency(const Water& theta, const S& soil, const Rain& rain) {
  using namespace fuse;
  const auto [psi, K] = members(hydraulics(soil, theta));

  auto z    = height(theta.grid(), centers);
  auto flux = -to_faces(K) * grad_z(psi + z);
  return -div_z(flux, top(set_value(-rain)), bottom(set_value(-K)));
}
// clang-format on

/// Takes one implicit time step, and adds the metres of water that leave through the bottom to `drained`. If
/// a sharp wetting front crosses many cells in one step, Newton's method may not converge, which is reported
/// as a `KernelError`.
template <fuse::State Water, fuse::State Depth, AnySoil S, fuse::Operand Rain>
auto richards_step(const Water& theta, const Depth& drained, const S& soil, const Rain& rain, double dt) {
  using namespace fuse;
  const auto tendency = [&](const auto& water) { return richards_tendency(water, soil, rain); };
  // Newton's last correction leaves an error of about its own square, so this tolerance closes the budget to
  // rounding.
  const Convergence rule{.tolerance = {.relative = 1e-9}, .max_iterations = 30};
  const auto [psi, K] = members(hydraulics(soil, at_bottom(theta)));
  return in_order(backward_euler(theta, tendency, 0, dt, rule), into(drained) += dt * K);
}

}  // namespace soil
