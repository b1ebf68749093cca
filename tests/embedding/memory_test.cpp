// Host only
// Lack of memory on the host is an Error, wherever it strikes.
#include <gtest/gtest.h>

#include <cstddef>
#include <fuse/horizontal.hpp>
#include <fuse/reduce.hpp>
#include <thread>
#include <vector>

#include "support/scarce_memory.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

/// It passes by reference, or moves, all that it has from the library, since its own copies could fail too.
double a_little_of_everything(const std::vector<double>& entries) {
  const Columns sphere = cubed_sphere({.elements = 1, .nodes = 2});
  const Grid<double, Terrain> grid(sphere, tanh_levels(3, 0, 30, 5),
                                   sphere.ground([](const Site& /*site*/) { return 1; }), cpu());
  const auto x = make_field(grid, centers).fill([](const Position& /*at*/) { return 1; });
  const auto y = make_like(x);
  const auto active = with_active_levels(grid, 0, 1);
  const auto table = make_table(grid, {2}, entries);
  materialize(in_order(into(y) = dss(lazy(lookup(table, x))), repeat(2, into(y) += on_grid(active, x)),
                       when(at_bottom(y) < 0, into(y) = 0), require(y > 0, "y")));
  prepare(y, 2 * y).run();
  const Grid<double> part(periodic_box({.elements = {1, 1}, .nodes = 2}), uniform_levels(1, 0, 1), cpu());
  return slice(part, y, 0).to_host()[0] + reduce(max(x)) + (explain(y, x).empty() ? 1 : 0);
}

/// Runs `work` with ever more memory until it succeeds, and returns how often it failed.
template <class Work>
int failures_before_success(const Work& work) {
  int failures = 0;
  for (bool done = false; !done && !::testing::Test::HasFailure(); failures += done ? 0 : 1) {
    // A new thread has no blocks in store.
    std::thread([&] {
      allocations_left = failures;
      try {
        work();
        allocations_left = -1;
        done = true;
      } catch (const std::exception& error) {
        allocations_left = -1;
        EXPECT_STREQ(error.what(), "fuse: out of memory on the host") << "at allocation " << failures;
      }
    }).join();
  }
  return failures;
}

TEST(HostMemory, ThatRunsOutAtAnyMomentGivesAnError) {
  const std::vector<double> entries{0, 3};
  double result = 0;
  EXPECT_GT(failures_before_success([&] { result = a_little_of_everything(entries); }), 100);
  EXPECT_EQ(result, 2 * (3 + 2) + 1);
}

TEST(HostMemory, ThatRunsOutInAConcatenationOrAListOfFieldsGivesAnError) {
  const Grid<double> whole(Columns(2), uniform_levels(4, 0, 1), cpu());
  const Grid<double> half(Columns(2), uniform_levels(2, 0, 1), whole.device());
  const auto x = make_field(whole, centers);
  const auto part = make_field(half, centers);
  const std::vector tracers{x, make_like(x)};
  failures_before_success([&] {
    materialize(x, concat(whole, along_levels, 2 * part, part));
    concat_adjoint(concat(whole, along_levels, part, part), x);
    materialize(into(tracers) = materialize(tracers));
    static_cast<void>(diffuse_z_with_budget(tracers, 1, 1));
  });
}

TEST(HostMemory, ThatRunsOutInBuildingATimeStepGivesAnError) {
  const Grid<double> grid(Columns(2), uniform_levels(4, 0, 1), cpu());
  const auto x = make_field(grid, centers);
  const auto saved = make_field(grid, centers, ExtraAxis(2));
  const std::vector<double> times{0, 1};
  const std::vector tracers{x};
  const auto decay = [](const auto& y) { return -y; };
  failures_before_success([&] { static_cast<void>(newton(x, decay, 2)); });
  failures_before_success([&] { static_cast<void>(backward_euler(x, decay, 0, 1)); });
  failures_before_success([&] { static_cast<void>(ars343(x, decay, decay, 0, 1, 1)); });
  failures_before_success([&] { static_cast<void>(rosenbrock_w(x, decay, 0, 1)); });
  failures_before_success(
      [&] { static_cast<void>(dormand_prince(x, decay, 0, 1, {}, save_at(times, saved))); });
  failures_before_success(
      [&] { static_cast<void>(ssp_rk3(tracers, [&](const auto& y) { return map_state(y, decay); }, 0, 1)); });
}

TEST(HostMemory, ThatASphereOrABoxWouldExceedIsNotAskedFor) {
  // Each would take 150 GB.
  if (sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) > 140'000'000'000) GTEST_SKIP() << "the host has room";
  EXPECT_TRUE(throws_with([] { return cubed_sphere({.elements = 4700}); }, "out of memory"));
  EXPECT_TRUE(throws_with([] { return periodic_box({.elements = {11'500, 11'500}}); }, "out of memory"));
}

}  // namespace
}  // namespace fuse::testing
