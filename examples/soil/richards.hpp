// Richards' equation for the water content of an unsaturated soil, under rain and over free drainage.
#pragma once

#include <fuse/fuse.hpp>

#include "soil/van_genuchten.hpp"

namespace soil {

/// `rain` is in metres per second. It must stay below K_s, since no water ponds or runs off.
// clang-format off
template <fuse::Expression Water, fuse::Operand Rain>
auto richards_tendency(const Water& theta, const Soil& soil, const Rain& rain) {
  using namespace fuse;
  const auto [psi, K] = members(hydraulics(soil, theta));

  auto z    = height(theta.grid(), centers);
  auto flux = -to_faces(K) * grad_z(psi + z);
  return -div_z(flux, top(set_value(-rain)), bottom(set_value(-K)));
}
// clang-format on

/// One implicit step, which adds the metres of water that leave through the bottom to `drained`. A step in
/// which a sharp wetting front crosses many cells may not converge, and is then reported.
template <fuse::State Water, fuse::State Depth, fuse::Operand Rain>
auto richards_step(const Water& theta, const Depth& drained, const Soil& soil, const Rain& rain, double dt) {
  using namespace fuse;
  const auto tendency = [&](const auto& water) { return richards_tendency(water, soil, rain); };
  // The last correction leaves an error of about its square, so the budget closes to rounding.
  const Convergence rule{.tolerance = {.relative = 1e-9}, .max_iterations = 30};
  const auto [psi, K] = members(hydraulics(soil, at_bottom(theta)));
  return in_order(backward_euler(theta, tendency, 0, dt, rule), into(drained) += dt * K);
}

}  // namespace soil
