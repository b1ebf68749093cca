// The cases of `launch`, which measure the host's time for one call of the tendency on a single column.
// tendency/cases_double.cpp includes them, so that the tendency's kernel is compiled only once.
#pragma once

#include <fuse/fuse.hpp>
#include <vector>

#include "../tendency/cases.hpp"

namespace bench {

#ifdef __CUDACC__
static __global__ void empty_kernel() {}
#endif

inline Job on_host_clock(Job job) {
  job.host_clock = true;
  return job;
}

inline Scene one_column_scene(const fuse::Device& device) {
  const fuse::Grid<double, fuse::Terrain> grid(fuse::Columns(1),
                                               fuse::uniform_levels(full_size.levels, 0, 30'000),
                                               {{.height = 800, .slope = {0.01, -0.02}}}, device);
  return tendency_scene(grid, grid);
}

inline Job prepared_job(const Scene& scene) {
  Job job = fused_job(scene);
  job.run = scene.prepare();
  return on_host_clock(job);
}

#ifdef __CUDACC__
/// Plans every call anew, as in a program's first call, when there is no earlier launch to repeat.
inline Job never_repeated_job(const Scene& scene) {
  Job job = fused_job(scene);
  job.run = [run = job.run] {
    fuse::detail::forget_recent_calls();
    run();
  };
  return on_host_clock(job);
}

inline Job empty_kernel_job(const Scene& scene) {
  const auto run = [] {
    empty_kernel<<<1, 1>>>();
    fuse::detail::check_cuda(cudaGetLastError(), "launching an empty kernel");
  };
  return on_host_clock({scene.grid, {}, {}, run});
}
#endif

inline void add_launch_cases(const Target& target) {
  std::vector<Variant> variants{
      {"planned", [](const Scene& scene) { return on_host_clock(fused_job(scene)); }},
      {"prepared", prepared_job}};
#ifdef __CUDACC__
  if (target.name == "cuda") {
    variants.push_back({"planned_afresh", never_repeated_job});
    variants.push_back({"empty_kernel", empty_kernel_job});
  }
#endif
  add_cases("launch", target, "f64", one_column_scene, variants);
}

}  // namespace bench
