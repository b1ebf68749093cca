// A stable boundary layer whose mixing depends on the Richardson number, through a function of one's choice.
#pragma once

#include <fuse/fuse.hpp>

namespace learning {

/// The wind in m/s, and the buoyancy in m/s2.
template <class Wind, class Buoyancy>
struct Layer {
  Wind u;
  Buoyancy b;
};

/// One implicit step of mixing, over ground that drags the wind and cools the air. `stability(Ri)` is the
/// share of the neutral diffusivity that is left at the Richardson number Ri.
// clang-format off
template <fuse::State State, fuse::Expression Cooling, class Stability>
auto mix(const State& Y, const Cooling& cooling, const Stability& stability, double dt) {
  using namespace fuse;
  const auto d_dz = [](const auto& x) { return component<3>(physical3(grad_z(x, zero_gradient))); };
  auto z      = height(Y.u.grid(), faces);
  auto length = 0.4 * z / (1 + 0.4 * z / 30);
  auto shear2 = lazy(square(d_dz(Y.u)) + 1e-5, "shear2");
  auto K      = lazy(square(length) * sqrt(shear2) * stability(d_dz(Y.b) / shear2), "K");
  return into(Y) = Layer{diffuse_z(Y.u, K, dt, bottom(set_exchange(0.005 * at_bottom(Y.u), 0))),
                         diffuse_z(Y.b, K, dt, bottom(set_flux(-cooling)))};
}
// clang-format on

}  // namespace learning
