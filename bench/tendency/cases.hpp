// The cases of `tendency`, the implicit tendency of a dry atmosphere, in either precision. `Factored` says
// whether the geometry is stored as factors for each column and each level, or at every point.
#pragma once

#include <concepts>
#include <fuse/fuse.hpp>
#include <string>
#include <vector>

#include "../harness/floor.hpp"
#include "../harness/harness.hpp"
#include "../harness/library_jobs.hpp"
#include "../peers/tendency_eigen.hpp"
#include "atmosphere/implicit_tendency.hpp"
#include "atmosphere/mountain_world.hpp"
#include "hand_written_cpu.hpp"
#include "plain_loop.hpp"
#include "scene_arrays.hpp"

#ifdef __CUDACC__
#include "hand_written_cuda.cuh"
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
      scene_of(grid, arrays_of(Y.rho, Y.uh, Y.rho_e, Y.u3), arrays_of(Yt.rho, Yt.uh, Yt.rho_e, Yt.u3));
  scene.expected = expected_tendency(*Access::inside(factored), scene.inputs, air);
  if constexpr (std::same_as<typename Grid::Geometry, fuse::PerPoint>) {
    for (const auto& array : hand_written::point_geometry(*scene.grid)) scene.inputs.push_back(array);
  }
  set_work(scene, Yt, [Y] { return atmosphere::implicit_tendency(Y, air); });
  return scene;
}

/// Makes a job that calls `compute` with pointers into the scene's arrays.
template <fuse::Precision Real, bool Factored, std::invocable<const hand_written::Arrays<Real>&> Compute>
Job job_on_arrays(const Scene& scene, const Compute& compute) {
  const ScalarArrays factors = Factored ? hand_written::geometry_factors(*scene.grid) : ScalarArrays{};
  const auto arrays = hand_written::pointers_into<Real>(scene, factors, air);
  return {scene.grid, scene.outputs, scene.expected, [arrays, compute] { compute(arrays); },
          bytes_of(scene.inputs) + bytes_of(factors) + bytes_of(scene.outputs)};
}

template <fuse::Precision Real, bool Factored>
Job hand_written_job(const Scene& scene) {
  const auto compute = [runtime = scene.grid->runtime()](const hand_written::Arrays<Real>& arrays) {
#ifdef __CUDACC__
    if (runtime->is_gpu()) {
      return hand_written::run_on_gpu<Factored>(arrays,
                                                static_cast<const fuse::detail::CudaRuntime&>(*runtime));
    }
#endif
    hand_written::run_on_cpu<Factored>(arrays);
  };
  return job_on_arrays<Real, Factored>(scene, compute);
}

template <fuse::Precision Real, bool Factored>
Job eigen_job(const Scene& scene) {
  return job_on_arrays<Real, Factored>(scene, &eigen::run<Real, Factored>);
}

/// Lists the variants for a scene over terrain.
template <fuse::Precision Real, bool Factored>
std::vector<Variant> tendency_variants(const Target& target) {
  const std::string suffix = Factored ? "" : "_per_point";
  std::vector<Variant> variants{{"fused" + suffix, fused_job},
                                {"unfused" + suffix, unfused_job},
                                {"hand_written" + suffix, hand_written_job<Real, Factored>},
                                {"floor" + suffix, floor_job}};
  if (target.name == "cpu") {
    variants.push_back(
        {"eigen" + suffix, eigen_job<Real, Factored>, eigen::available() ? "" : "built without Eigen"});
  }
  return variants;
}

template <fuse::Precision Real>
void add_tendency_cases(const Target& target, const std::string& precision) {
  const auto terrain = [](const fuse::Device& device) {
    const auto grid = atmosphere::mountain_world<Real>(full_size, device);
    return tendency_scene(grid, grid);
  };
  add_cases("tendency", target, precision, terrain, tendency_variants<Real, true>(target));

  const auto per_point = [](const fuse::Device& device) {
    const auto factored = atmosphere::mountain_world<Real>(full_size, device);
    return tendency_scene(fuse::Grid<Real, fuse::PerPoint>(factored), factored);
  };
  add_cases("tendency", target, precision, per_point, tendency_variants<Real, false>(target));

  const auto flat = [](const fuse::Device& device) {
    const auto grid = atmosphere::flat_world<Real>(full_size, device);
    return tendency_scene(grid, grid);
  };
  add_cases("tendency", target, precision, flat, {{"fused_flat", fused_job}});
}

}  // namespace bench
