// The cases of `tridiagonal`, which solves one tridiagonal system in each column.
#include <cstddef>
#include <fuse/fuse.hpp>
#include <random>
#include <vector>

#include "../harness/floor.hpp"
#include "../harness/library_jobs.hpp"
#include "../harness/workloads.hpp"
#include "plain_loop.hpp"

#ifdef FUSE_BENCH_CUSPARSE
#include "../peers/cusparse.cuh"
#endif

namespace bench {
namespace {

constexpr int column_count = 86'400;
constexpr int rows = 64;

/// The matrix is diagonally dominant. The two entries that lie outside it are zero, as cuSPARSE requires.
void fill_inputs(const Scene& scene) {
  std::mt19937_64 generator(1);
  const auto noise = [&] { return std::uniform_real_distribution<double>(-1, 1)(generator); };
  fill_repeating(*scene.grid, *scene.inputs[0], [&](int k) { return k == 0 ? 0 : noise(); });
  fill_repeating(*scene.grid, *scene.inputs[1], [&](int) { return 3 + noise(); });
  fill_repeating(*scene.grid, *scene.inputs[2], [&](int k) { return k == rows - 1 ? 0 : noise(); });
  fill_repeating(*scene.grid, *scene.inputs[3], [&](int) { return noise(); });
}

Expected expected_solution(const Scene& scene) {
  const auto sample = [&](int input) { return read_sample(*scene.grid, *scene.inputs[input], rows); };
  const std::vector<double> a = sample(0), b = sample(1), c = sample(2);
  std::vector<double> x = sample(3);
  for (std::size_t first = 0; first < x.size(); first += rows) {
    solve_tridiagonal(rows, &a[first], &b[first], &c[first], &x[first]);
  }
  return {.values = x};
}

Scene tridiagonal_scene(const fuse::Device& device) {
  using namespace fuse;
  const Grid<double> grid(Columns(column_count), uniform_levels(rows, 0, 1), device);
  const auto a = make_field(grid, centers, "a"), b = make_field(grid, centers, "b"),
             c = make_field(grid, centers, "c");
  const auto d = make_field(grid, centers, "d"), x = make_field(grid, centers, "x");

  Scene scene = scene_of(grid, arrays_of(a, b, c, d), arrays_of(x));
  fill_inputs(scene);
  scene.expected = {expected_solution(scene)};
  set_work(scene, x, [=] { return solve(band_matrix<-1>(centers, a, b, c), d); });
  return scene;
}

std::vector<Variant> cusparse_variants() {
#ifdef FUSE_BENCH_CUSPARSE
  return {{"cusparse", cusparse::strided_job}, {"cusparse_interleaved", cusparse::interleaved_job}};
#else
  return {{"cusparse", nullptr, "built without cuSPARSE"}};
#endif
}

void add_tridiagonal_cases(const Target& target) {
  std::vector<Variant> variants{{"fused", fused_job}};
  if (target.name == "cuda") {
    for (const Variant& variant : cusparse_variants()) variants.push_back(variant);
  }
  variants.push_back({"floor", floor_job});
  add_cases("tridiagonal", target, "f64", tridiagonal_scene, variants);
}

const Workload listed(add_tridiagonal_cases);

}  // namespace
}  // namespace bench
