// The cases of `copy`, `axpy` and `concat`. They do little but move memory, so they show what fuse itself
// costs.
#include <fuse/fuse.hpp>
#include <random>
#include <string>
#include <vector>

#include "../harness/floor.hpp"
#include "../harness/library_jobs.hpp"
#include "../harness/workloads.hpp"

namespace bench {
namespace {

using namespace fuse;

constexpr int column_count = 86'400;
constexpr int rows = 64;

template <Precision Real>
Grid<Real> grid_of(const Device& device, int columns = column_count, int levels = rows) {
  return {Columns(columns), uniform_levels(levels, 0, 1), device};
}

template <AnyGrid G>
Field<G, Centers> noise(const G& grid, const std::string& name) {
  static std::mt19937_64 generator(1);
  const auto field = make_field(grid, centers, name);
  fill_repeating(*Access::inside(grid), *arrays_of(field)[0],
                 [](int) { return std::uniform_real_distribution<double>(-1, 1)(generator); });
  return field;
}

template <Precision Real>
Scene copy_scene(const Device& device) {
  const auto grid = grid_of<Real>(device);
  const auto x = noise(grid, "x"), y = make_field(grid, centers, "y");
  Scene scene = scene_of(grid, arrays_of(x), arrays_of(y));
  scene.expected = {{read_sample(*scene.grid, *scene.inputs[0], rows)}};
  set_work(scene, y, [=] { return x; });
  return scene;
}

template <Precision Real>
Scene axpy_scene(const Device& device) {
  const auto grid = grid_of<Real>(device);
  const auto x = noise(grid, "x"), y = noise(grid, "y"), z = make_field(grid, centers, "z");
  Scene scene = scene_of(grid, arrays_of(x, y), arrays_of(z));
  std::vector<double> sum = read_sample(*scene.grid, *scene.inputs[1], rows);
  const std::vector<double> scaled = read_sample(*scene.grid, *scene.inputs[0], rows);
  for (std::size_t index = 0; index < sum.size(); ++index) sum[index] += 0.25 * scaled[index];
  scene.expected = {{sum}};
  set_work(scene, z, [=] { return 0.25 * x + y; });
  return scene;
}

/// Two parts are cut from one field on the host, so their concatenation must give that field back.
template <bool AlongLevels>
Scene concat_scene(const Device& device) {
  constexpr int first_levels = 40, first_columns = 60'000;
  const auto grid = grid_of<double>(device);
  const auto whole = noise(grid, "whole"), y = make_field(grid, centers, "y");
  const std::vector<double> values = whole.to_host();
  const auto part = [&](int column, int columns, int level, int levels) {
    return make_field(grid_of<double>(device, columns, levels), centers).fill([&](const Position& at) {
      return values[(column + at.column) * rows + level + at.level];
    });
  };
  const auto a = part(0, AlongLevels ? column_count : first_columns, 0, AlongLevels ? first_levels : rows);
  const auto b = AlongLevels ? part(0, column_count, first_levels, rows - first_levels)
                             : part(first_columns, column_count - first_columns, 0, rows);
  Scene scene = scene_of(grid, arrays_of(whole), arrays_of(y));
  scene.expected = {{read_sample(*scene.grid, *scene.inputs[0], rows)}};
  set_work(scene, y, [=] {
    return AlongLevels ? concat(grid, along_levels, a, b) : concat(grid, along_columns, a, b);
  });
  return scene;
}

void move_fields(const Scene& scene, bool to_host) {
  for (const ScalarArrays* arrays : {&scene.inputs, &scene.outputs}) {
    for (const auto& array : *arrays)
      scene.grid->runtime()->prefetch(array->buffer.data(), array->bytes(), to_host);
  }
}

/// The fields, which are in unified memory, lie on the host when the clock starts.
template <bool Prefetch>
Job from_host_job(const Scene& scene) {
  Job job = fused_job(scene);
  job.reset = [scene] {
    move_fields(scene, true);
    scene.grid->runtime()->wait();
  };
  if (Prefetch) {
    job.run = [scene, run = job.run] {
      move_fields(scene, false);
      run();
    };
  }
  return job;
}

void add_simple_cases(const Target& target) {
  const std::vector<Variant> variants{{"fused", fused_job}, {"floor", floor_job}};
  add_cases("copy", target, "f64", copy_scene<double>, variants);
  add_cases("copy", target, "f32", copy_scene<float>, variants);
  add_cases("axpy", target, "f64", axpy_scene<double>, variants);
  add_cases("axpy", target, "f32", axpy_scene<float>, variants);
  add_cases("concat", target, "f64", concat_scene<true>, variants);
  add_cases("concat", target, "f64", concat_scene<false>, {{"fused_columns", fused_job}});
  if (target.name != "cuda") return;
  add_cases("axpy", target, "f64",
            [](const Device&) { return axpy_scene<double>(gpu(0, {.unified_memory = true})); },
            {{"unified", fused_job},
             {"unified_from_host", from_host_job<false>},
             {"unified_from_host_prefetched", from_host_job<true>}});
}

const Workload listed(add_simple_cases);

}  // namespace
}  // namespace bench
