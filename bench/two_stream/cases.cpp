// The cases of `two_stream`: shortwave radiation at 224 spectral points, summed into fluxes.
#include "atmosphere/two_stream.hpp"

#include <fuse/fuse.hpp>
#include <string>

#include "../harness/library_jobs.hpp"
#include "../harness/workloads.hpp"
#include "atmosphere/cloudy_sky.hpp"
#include "hand_written_job.hpp"
#include "plain_loop.hpp"

namespace bench {
namespace {

atmosphere::CloudySky sky_over(const GridData& grid) {
  return {grid.columns, grid.levels, hand_written::two_stream::points,
          atmosphere::CloudySky::Daylight::everywhere};
}

template <fuse::Precision Real>
Scene two_stream_scene(const fuse::Device& device) {
  const auto grid = atmosphere::sunlit_world<Real>({.elements = 10, .levels = 63}, device);
  Scene scene;
  scene.grid = Access::inside(grid);
  const atmosphere::CloudySky sky = sky_over(*scene.grid);
  const fuse::ExtraAxis spectrum(sky.points());
  const auto optics = atmosphere::make_optics(grid, spectrum, sky);
  const auto sun = atmosphere::make_sunlight(grid, spectrum, sky);
  const auto F = atmosphere::make_fluxes(grid);
  scene.outputs = arrays_of(F.up, F.down, F.direct);
  scene.expected = expected_two_stream(*scene.grid, sky);
  set_work(scene, [=] { return atmosphere::two_stream(F, optics, sun); });
  return scene;
}

template <fuse::Precision Real>
Job hand_written_job(const Scene& scene) {
  return hand_written::two_stream::make_job<Real>(scene, sky_over(*scene.grid));
}

template <fuse::Precision Real>
void add_cases_in(const Target& target, const std::string& precision) {
  add_cases("two_stream", target, precision, two_stream_scene<Real>,
            {{"fused", fused_job}, {"unfused", unfused_job}, {"hand_written", hand_written_job<Real>}});
}

void add_two_stream_cases(const Target& target) {
  add_cases_in<double>(target, "f64");
  add_cases_in<float>(target, "f32");
}

const Workload listed(add_two_stream_cases);

}  // namespace
}  // namespace bench
