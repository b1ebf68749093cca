// The cases of `step`: one time step of the dry dynamical core, which examples/dycore/compiled/ compiles.
// Under mpirun, the ranks share the sphere, and each counts only the bytes that it moves itself.
#include <cstdint>
#include <functional>
#include <limits>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "../harness/floor.hpp"
#include "../harness/library_jobs.hpp"
#include "../harness/workloads.hpp"
#include "dycore/baroclinic_jet.hpp"
#include "dycore/world.hpp"
#include "support/ranks.hpp"
#include "support/scaled_error.hpp"

namespace bench {
namespace {

using namespace atmosphere;

constexpr fuse::CubedSphere sphere{.elements = 30};
constexpr int levels = 63;
constexpr double dt = 150;
/// The thickness of a cell, in metres. The covariant u3 is the vertical wind times this.
constexpr double cell = model_top / levels;

/// The jet has no vertical wind, and one step gives it too little to check closely in float. So the step
/// starts with an updraft of this speed, in m/s, of which a third is left afterwards. A step costs the same
/// from any state.
constexpr double updraft = 2;

/// Returns the covariant component of a wind that is `updraft` halfway up, and zero at both ends.
double vertical_wind(double z) {
  const double fraction = z / model_top;
  return cell * updraft * 4 * fraction * (1 - fraction);
}

/// Returns the error that rounding may leave in u3, relative to the largest of its expected `values`.
double u3_tolerance(const GridData& grid, const std::vector<double>& values) {
  // A relative error of epsilon in the pressure sets off a sound wave, whose wind is about epsilon times the
  // speed of sound. The margin allows for the many roundings of a step.
  constexpr double speed_of_sound = 340, margin = 32;
  const double epsilon =
      is_double(grid) ? std::numeric_limits<double>::epsilon() : std::numeric_limits<float>::epsilon();
  const double tolerance = margin * epsilon * speed_of_sound * cell / fuse::testing::max_magnitude(values);
  if (!(tolerance < 0.01)) throw std::runtime_error("the vertical wind is too weak to be checked");
  return tolerance;
}

/// Reads the bytes that a plan moves from its `explain`, whose first line ends like "moving 123.4 MB".
std::int64_t bytes_in(const std::string& explanation) {
  std::istringstream words(explanation.substr(0, explanation.find('\n')));
  std::string word;
  while (words >> word && word != "moving") continue;
  double megabytes = 0;
  if (!(words >> megabytes >> word) || word != "MB")
    throw std::runtime_error("the step's plan does not say how many MB it moves");
  return static_cast<std::int64_t>(1e6 * megabytes);
}

template <fuse::Precision Real>
Scene step_scene(const fuse::Device& device) {
  const fuse::Grid<Real> grid(examples::own_share(fuse::cubed_sphere(sphere)),
                              fuse::uniform_levels(levels, 0, model_top), device);
  const auto first = baroclinic_jet(grid, Air{}), Y = fuse::make_like(first, "");
  first.u3.fill([](const fuse::Position& at) { return fuse::Covariant3<double>{vertical_wind(at.z)}; });
  Scene scene = scene_of(grid, arrays_of(first.rho, first.rho_e, first.uh, first.u3),
                         arrays_of(Y.rho, Y.rho_e, Y.uh, Y.u3));
  scene.start = copier(*scene.grid, scene.inputs, scene.outputs);
  const auto dynamics = [Y] {
    return prepare_dynamics<fuse::Grid<Real>>(Y, hyperviscosity(sphere), Stepper::ars343, dt);
  };
  scene.prepare = [dynamics] { return [step = dynamics().step] { step.run(); }; };
  scene.planned_bytes = [dynamics] { return bytes_in(dynamics().plan); };
  return scene;
}

/// The model has no plain loop, since its tests compare it with ClimaCore.jl's values. Here the fused step
/// and the unfused step must each give what the other does.
template <bool Unfused>
Job step_job(const Scene& scene) {
  Job job{scene.grid, scene.outputs, {}, {}};
  job.start = scene.start;
  job.long_calls = true;
  {
    const fuse::ScopedOptions options({.unfused = Unfused, .engine = fuse::detail::thread_options().engine});
    scene.start();
    job.first_call = seconds_on_host(*scene.grid, [&] { (job.run = scene.prepare())(); });
    job.bytes_moved = scene.planned_bytes();
  }
  {
    const fuse::ScopedOptions other_way({.unfused = !Unfused});
    scene.start();
    scene.prepare()();
  }
  for (const auto& array : scene.outputs)
    job.expected.push_back({read_sample(*scene.grid, *array, array->rows)});
  Expected& u3 = job.expected.back();
  u3.tolerance = u3_tolerance(*scene.grid, u3.values);
  return job;
}

void add_step_cases(const Target& target) {
  const std::vector<Variant> variants{
      {"fused", step_job<false>}, {"unfused", step_job<true>}, {"floor", planned_floor_job}};
  add_cases("step", target, "f64", step_scene<double>, variants);
  add_cases("step", target, "f32", step_scene<float>, variants);
}

const Workload listed(add_step_cases);

}  // namespace
}  // namespace bench
