// The cases of the implicit tendency, in either precision.
#pragma once

#include <concepts>
#include <fuse/fuse.hpp>
#include <string>

#include "atmosphere/implicit_tendency.hpp"
#include "atmosphere/mountain_world.hpp"
#include "floor.hpp"
#include "hand_written/cpu_loop.hpp"
#include "harness.hpp"
#include "library_jobs.hpp"
#include "plain_loops.hpp"

#ifdef __CUDACC__
#include "hand_written/cuda_kernel.cuh"
#endif

namespace bench {

inline constexpr atmosphere::Air air;
inline constexpr atmosphere::Resolution full_size{.elements = 30, .levels = 63};

/// `factored` has the geometry of `grid`, in the form that the plain loop reads.
template <fuse::AnyGrid Grid, fuse::AnyGrid Factored>
Scene tendency_scene(const Grid& grid, const Factored& factored) {
  const auto Y = atmosphere::restless_atmosphere(grid, air);
  const auto Yt = fuse::make_like(Y, "_tendency");
  Scene scene =
      scene_of(grid, planes_of(Y.rho, Y.uh, Y.rho_e, Y.u3), planes_of(Yt.rho, Yt.uh, Yt.rho_e, Yt.u3));
  scene.expected = expected_tendency(*Access::inside(factored), scene.inputs, air);
  if constexpr (std::same_as<typename Grid::Geometry, fuse::PerPoint>) {
    for (const auto& plane : hand_written::point_geometry(*scene.grid)) scene.inputs.push_back(plane);
  }
  set_work(scene, Yt, [Y] { return atmosphere::implicit_tendency(Y, air); });
  return scene;
}

template <fuse::Precision Real, bool Factored>
Job hand_written_job(const Scene& scene) {
  const Planes factors = Factored ? hand_written::geometry_factors(*scene.grid) : Planes{};
  const auto arrays = hand_written::arrays_of<Real>(scene, factors, air);
  const auto run = [arrays, runtime = scene.grid->runtime()] {
#ifdef __CUDACC__
    if (runtime->is_gpu()) {
      return hand_written::run_on_gpu<Factored>(arrays,
                                                static_cast<const fuse::detail::CudaRuntime&>(*runtime));
    }
#endif
    hand_written::run_on_cpu<Factored>(arrays);
  };
  return {scene.grid, scene.outputs, scene.expected, run,
          bytes_of(scene.inputs) + bytes_of(factors) + bytes_of(scene.outputs)};
}

template <fuse::Precision Real>
void add_tendency_cases(const Target& target, const std::string& precision) {
  const auto terrain = [](const fuse::Device& device) {
    const auto grid = atmosphere::mountain_world<Real>(full_size, device);
    return tendency_scene(grid, grid);
  };
  add_cases("tendency", target, precision, terrain,
            {{"fused", fused_job},
             {"unfused", unfused_job},
             {"hand_written", hand_written_job<Real, true>},
             {"floor", floor_job}});

  const auto per_point = [](const fuse::Device& device) {
    const auto factored = atmosphere::mountain_world<Real>(full_size, device);
    return tendency_scene(fuse::Grid<Real, fuse::PerPoint>(factored), factored);
  };
  add_cases("tendency", target, precision, per_point,
            {{"fused_per_point", fused_job},
             {"unfused_per_point", unfused_job},
             {"hand_written_per_point", hand_written_job<Real, false>},
             {"floor_per_point", floor_job}});

  const auto flat = [](const fuse::Device& device) {
    const auto grid = atmosphere::flat_world<Real>(full_size, device);
    return tendency_scene(grid, grid);
  };
  add_cases("tendency", target, precision, flat, {{"fused_flat", fused_job}});
}

}  // namespace bench
