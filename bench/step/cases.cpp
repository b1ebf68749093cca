// One step of the dry dynamical core, which is compiled elsewhere. Under mpirun, the ranks share it.
#include <cstddef>
#include <string>

#include "../harness/library_jobs.hpp"
#include "../harness/workloads.hpp"
#include "dycore/baroclinic_jet.hpp"
#include "dycore/world.hpp"
#include "support/ranks.hpp"

namespace bench {
namespace {

using namespace atmosphere;

constexpr fuse::CubedSphere sphere{.elements = 30};
constexpr int levels = 63;
constexpr double dt = 150;

/// No plain loop stands beside the model, whose tests are ClimaCore.jl's values. Here the fused step must
/// give what the unfused one does.
template <fuse::Precision Real>
void add_step_cases(const Target& target, const std::string& precision) {
  const auto make_scene = [](const fuse::Device& device) {
    const fuse::Grid<Real> grid(examples::own_share(fuse::cubed_sphere(sphere)),
                                fuse::uniform_levels(levels, 0, model_top), device);
    const auto first = baroclinic_jet(grid, Air{}), Y = fuse::make_like(first, "");
    Scene scene = scene_of(grid, arrays_of(first.rho, first.rho_e, first.uh, first.u3),
                           arrays_of(Y.rho, Y.rho_e, Y.uh, Y.u3));
    scene.start = [runtime = scene.grid->runtime(), from = scene.inputs, to = scene.outputs] {
      for (std::size_t index = 0; index < to.size(); ++index)
        runtime->copy(to[index]->buffer.data(), from[index]->buffer.data(), to[index]->bytes());
    };
    scene.prepare = [Y] {
      return
          [step = prepare_dynamics<fuse::Grid<Real>>(Y, hyperviscosity(sphere), Stepper::ars343, dt).step] {
            step.run();
          };
    };
    return scene;
  };
  const auto variant = [](bool unfused) {
    return [unfused](const Scene& scene) {
      const auto prepared = [&](bool how) {
        const fuse::ScopedOptions options({.unfused = how});
        return scene.prepare();
      };
      Job job{scene.grid, scene.outputs, {}, {}};
      job.start = scene.start;
      job.long_calls = true;
      scene.start();
      prepared(!unfused)();
      // The vertical wind is a small difference of large terms.
      for (const auto& array : scene.outputs)
        job.expected.push_back({read_sample(*scene.grid, *array, array->rows)});
      job.expected.back().tolerance = is_double(*scene.grid) ? 1e-9 : 0.1;
      job.run = prepared(unfused);
      return job;
    };
  };
  add_cases("step", target, precision, make_scene, {{"fused", variant(false)}, {"unfused", variant(true)}});
}

void add_cases_for(const Target& target) {
  add_step_cases<double>(target, "f64");
  add_step_cases<float>(target, "f32");
}

const Workload listed(add_cases_for);

}  // namespace
}  // namespace bench
