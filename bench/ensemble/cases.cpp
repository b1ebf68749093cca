// The cases of `ensemble`, in which one call integrates many driven qubits to their final time.
#include "qubit/ensemble.hpp"

#include <fuse/fuse.hpp>

#include "../harness/library_jobs.hpp"
#include "../harness/workloads.hpp"
#include "plain_loop.hpp"

namespace bench {
namespace {

constexpr int gpu_members = 10'000;
/// A CPU gets fewer members, since the GPU's number would take a core several minutes for each call. The work
/// for each member is the same.
constexpr int cpu_members = 100;

constexpr double allowed_error = 1e-8;
/// This is the loosest tolerance that keeps the error below `allowed_error`.
constexpr fuse::Tolerance tolerance{.relative = 6e-10, .absolute = 6e-10};

template <bool Sparse, fuse::AnyGrid Grid>
auto make_matrix(const Grid& grid, const qubit::Superoperator& map) {
  if constexpr (Sparse) {
    return fuse::make_sparse_matrix(grid, qubit::unknowns, map.entries());
  } else {
    return fuse::make_dense_matrix(grid, qubit::unknowns, map.values());
  }
}

template <bool Sparse>
Scene ensemble_scene(const fuse::Device& device) {
  const qubit::Sweep sweep;
  const int members = device.is_gpu() ? gpu_members : cpu_members;
  const auto grid = qubit::ensemble_grid(members, device);
  const auto rho0 = qubit::ground_state(grid), rho = fuse::make_like(rho0);
  const auto tendency = qubit::master_equation(make_matrix<Sparse>(grid, qubit::liouvillian()),
                                               make_matrix<Sparse>(grid, qubit::drive()), sweep.amplitude,
                                               qubit::frequencies(grid, sweep));

  Scene scene = scene_of(grid, arrays_of(rho0), arrays_of(rho));
  scene.expected = expected_ensemble(sweep, members, allowed_error);
  scene.long_calls = true;
  set_work(scene, [=] {
    return fuse::in_order(fuse::into(rho) = rho0,
                          fuse::dormand_prince<8>(rho, tendency, 0, sweep.end, {tolerance}));
  });
  return scene;
}

void add_ensemble_cases(const Target& target) {
  add_cases("ensemble", target, "f64", ensemble_scene<true>, {{"fused_sparse", fused_job}});
  add_cases("ensemble", target, "f64", ensemble_scene<false>, {{"fused_dense", fused_job}});
}

const Workload listed(add_ensemble_cases);

}  // namespace
}  // namespace bench
