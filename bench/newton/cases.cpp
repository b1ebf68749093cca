// The cases of `newton`: one Newton iteration of an implicit substep of the atmosphere. It computes the
// tendency and its Jacobian, solves the linear system, and updates the state.
#include <fuse/fuse.hpp>

#include "../harness/floor.hpp"
#include "../harness/library_jobs.hpp"
#include "../harness/workloads.hpp"
#include "atmosphere/jacobian.hpp"
#include "atmosphere/mountain_world.hpp"
#include "plain_loop.hpp"

namespace bench {
namespace {

/// The length of the implicit substep, in seconds. Sound crosses about twenty cells in that time.
constexpr double delta = 30;

Scene newton_scene(const fuse::Device& device) {
  const atmosphere::Air air;
  const auto grid = atmosphere::mountain_world<double>({.elements = 30, .levels = 63}, device);
  const auto V = atmosphere::restless_atmosphere(grid, air);
  // The first guess differs from V, so that the check covers every term of the residual.
  const auto guess = fuse::map_state(V, [](const auto& field) {
    auto values = field.to_host();
    for (auto& value : values) value = 1.001 * value;
    return fuse::make_like(field, " (guess)").from_host(values);
  });
  const auto U = fuse::make_like(V, " (unknown)");
  const auto arrays = [](const auto& Y) { return arrays_of(Y.rho, Y.uh, Y.rho_e, Y.u3); };

  Scene scene = scene_of(grid, arrays(V), arrays(U));
  scene.expected = expected_newton(*scene.grid, arrays(guess), scene.inputs, delta, air);
  // The timed calls go on iterating, and soon have only rounding errors to correct.
  scene.start = copier(*scene.grid, arrays(guess), scene.outputs);
  const auto residual = [=](const auto& x) {
    const auto [f, J] = atmosphere::implicit_system(x, air);
    const auto gap = fuse::map_state(V, x, [](const auto& start, const auto& now) { return start - now; });
    return fuse::Linearization{
        fuse::map_state(gap, f, [](const auto& rest, const auto& slope) { return rest + delta * slope; }),
        delta * J - fuse::identity};
  };
  set_work(scene, [=] { return fuse::newton(U, residual, 1); });
  return scene;
}

void add_newton_cases(const Target& target) {
  add_cases("newton", target, "f64", newton_scene,
            {{"fused", fused_job}, {"unfused", unfused_job}, {"floor", planned_floor_job}});
}

const Workload listed(add_newton_cases);

}  // namespace
}  // namespace bench
