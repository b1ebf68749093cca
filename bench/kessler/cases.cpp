// The cases of `kessler`: one time step of Kessler's warm-rain microphysics.
#include "atmosphere/kessler.hpp"

#include <fuse/fuse.hpp>
#include <string>

#include "../harness/library_jobs.hpp"
#include "../harness/workloads.hpp"
#include "atmosphere/rainy_columns.hpp"
#include "hand_written_job.hpp"
#include "plain_loop.hpp"

namespace bench {
namespace {

template <fuse::Precision Real>
Scene kessler_scene(const fuse::Device& device) {
  const auto grid = atmosphere::rainy_world<Real>({.elements = 30, .levels = 63}, device);
  const auto start = atmosphere::rainy_columns(grid);
  const auto Y = fuse::make_like(start.Y, "");
  const auto precipitation = fuse::make_field(grid, fuse::surface, "precipitation");

  Scene scene =
      scene_of(grid, arrays_of(start.Y.theta, start.Y.qv, start.Y.qc, start.Y.qr, start.rho, start.exner),
               arrays_of(Y.theta, Y.qv, Y.qc, Y.qr, precipitation));
  scene.expected = expected_kessler(*scene.grid, scene.inputs, atmosphere::rain_step);
  scene.reset =
      copier(*scene.grid, arrays_of(start.Y.theta, start.Y.qv, start.Y.qc, start.Y.qr), scene.outputs);
  set_work(scene, [=] {
    return atmosphere::kessler(Y, precipitation, start.rho, start.exner, atmosphere::rain_step);
  });
  return scene;
}

template <fuse::Precision Real>
Job hand_written_job(const Scene& scene) {
  return hand_written::kessler::make_job<Real>(scene, atmosphere::rain_step);
}

template <fuse::Precision Real>
void add_cases_in(const Target& target, const std::string& precision) {
  add_cases("kessler", target, precision, kessler_scene<Real>,
            {{"fused", fused_job}, {"unfused", unfused_job}, {"hand_written", hand_written_job<Real>}});
}

void add_kessler_cases(const Target& target) {
  add_cases_in<double>(target, "f64");
  add_cases_in<float>(target, "f32");
}

const Workload listed(add_kessler_cases);

}  // namespace
}  // namespace bench
