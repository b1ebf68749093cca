// The cases of `tracers`: the vertical transport and diffusion of ten tracers, on grids of several sizes.
#include "atmosphere/tracers.hpp"

#include <cmath>
#include <fuse/fuse.hpp>
#include <random>
#include <string>
#include <vector>

#include "../harness/floor.hpp"
#include "../harness/library_jobs.hpp"
#include "../harness/workloads.hpp"
#include "atmosphere/mountain_world.hpp"
#include "plain_loop.hpp"

namespace bench {
namespace {

constexpr int tracer_count = 10;
constexpr atmosphere::Resolution usual_size{.elements = 30, .levels = 63};
constexpr int many_columns = 864'000;
constexpr atmosphere::Transport transport;

/// Fills the inputs with noisy waves, so that the flow takes both signs and the limiter all its branches.
void fill_inputs(const Scene& scene) {
  const GridData& grid = *scene.grid;
  const double cell = grid.levels.top() / grid.levels.count();
  std::mt19937_64 generator(1);
  const auto noise = [&] { return std::uniform_real_distribution<double>(-1, 1)(generator); };
  const auto density = [&](int k) { return 1.2 * std::exp(-(k + 0.5) * cell / 7300); };
  for (int tracer = 0; tracer < tracer_count; ++tracer) {
    fill_repeating(grid, *scene.inputs[tracer], [&](int k) {
      return density(k) * 1e-3 * (2 + std::sin(0.4 * k + tracer) + 0.3 * noise());
    });
  }
  fill_repeating(grid, *scene.inputs[tracer_count], [&](int k) { return density(k) * (1 + 0.01 * noise()); });
  fill_repeating(grid, *scene.inputs[tracer_count + 1], [&](int) { return cell * noise(); });
}

template <fuse::AnyGrid Grid>
Scene tracer_scene(const Grid& grid) {
  const auto rho = fuse::make_field(grid, fuse::centers, "rho");
  const auto u3 = fuse::make_field<fuse::Covariant3>(grid, fuse::faces, "u3");
  std::vector<decltype(fuse::make_field(grid, fuse::centers))> tracers;
  tracers.reserve(tracer_count);
  for (int index = 0; index < tracer_count; ++index) {
    tracers.push_back(fuse::make_field(grid, fuse::centers, "tracer" + std::to_string(index)));
  }
  const auto tendencies = fuse::make_like(tracers, "_tendency");

  Scene scene;
  scene.grid = Access::inside(grid);
  for (const auto& tracer : tracers) scene.inputs.push_back(arrays_of(tracer).front());
  for (const auto& array : arrays_of(rho, u3)) scene.inputs.push_back(array);
  for (const auto& tendency : tendencies) scene.outputs.push_back(arrays_of(tendency).front());
  fill_inputs(scene);
  scene.expected = expected_tracer_tendencies(*scene.grid, scene.inputs, transport);
  set_work(scene, tendencies, [=] { return atmosphere::tracer_tendencies(tracers, rho, u3, transport); });
  return scene;
}

template <fuse::Precision Real>
fuse::Grid<Real, fuse::Terrain> many_hills(const fuse::Device& device) {
  std::vector<fuse::Ground> ground(many_columns);
  for (int column = 0; column < many_columns; ++column) {
    ground[column] = {.height = 1500 * (1 + std::sin(0.01 * column)),
                      .slope = {0.01 * std::cos(0.01 * column), 0}};
  }
  return {fuse::Columns(many_columns), fuse::uniform_levels(usual_size.levels, 0, 30'000), ground, device};
}

template <fuse::Precision Real>
void add_cases_in(const Target& target, const std::string& precision) {
  const auto with_levels = [](int levels) {
    return [levels](const fuse::Device& device) {
      return tracer_scene(atmosphere::mountain_world<Real>({usual_size.elements, levels}, device));
    };
  };
  add_cases("tracers", target, precision, with_levels(usual_size.levels),
            {{"fused", fused_job}, {"unfused", unfused_job}, {"floor", floor_job}});
  for (const int levels : {10, 32, 137, 256}) {
    add_cases("tracers", target, precision, with_levels(levels),
              {{"fused_levels_" + std::to_string(levels), fused_job}});
  }
  const auto with_many_columns = [](const fuse::Device& device) {
    return tracer_scene(many_hills<Real>(device));
  };
  add_cases("tracers", target, precision, with_many_columns, {{"fused_columns_x10", fused_job}});
}

void add_tracer_cases(const Target& target) {
  add_cases_in<double>(target, "f64");
  add_cases_in<float>(target, "f32");
}

const Workload listed(add_tracer_cases);

}  // namespace
}  // namespace bench
