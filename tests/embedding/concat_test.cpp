// Concatenations and slices, of fields and of expressions, and the adjoint.
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "embedding/own_memory.hpp"
#include "support/devices.hpp"
#include "support/small_grid.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

template <class F>
F randomised(const F& field, std::mt19937& generator) {
  return field.fill(
      [&](const Position&) { return std::uniform_real_distribution<double>(-1, 1)(generator); });
}

template <class A, class B>
double inner_product(const A& a, const B& b) {
  const auto left = a.to_host(), right = b.to_host();
  return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
}

FUSE_DEVICE_SUITE(Concat);

TEST_P(Concat, StacksLevelsOfAnyStridesAndWritesThemBack) {
  for (const int soil_levels : {1, 4, 9, 40}) {
    fused_and_unfused([&] {
      const int columns = 37, snow_levels = 3;
      const auto whole = small_grid(device, columns, soil_levels + snow_levels);
      const auto soil = ramp_field(small_grid(device, columns, soil_levels), "soil");
      const OwnMemory<double> memory(device, std::vector<double>(std::size_t{columns} * snow_levels));
      const auto snow = make_view(small_grid(device, columns, snow_levels), centers, memory.data(),
                                  {.column = 1, .level = columns, .top_down = true}, "snow");
      snow.fill([](const Position& p) { return -ramp(p.column, p.level); });
      const auto before = [&](int c, int k) {
        return k < soil_levels ? ramp(c, k) : -ramp(c, k - soil_levels);
      };

      const auto T = concat(whole, along_levels, soil, snow);
      EXPECT_TRUE(holds(T, before));
      materialize(into(T) += lazy(set_boundary(shift<-1>(T), bottom(set_value(0)))));
      const auto after = [&](int c, int k) { return before(c, k) + (k == 0 ? 0 : before(c, k - 1)); };
      EXPECT_TRUE(holds(soil, after));
      EXPECT_TRUE(holds(snow, [&](int c, int k) { return after(c, k + soil_levels); }));
    });
  }
}

TEST_P(Concat, JoinsColumnsAndBroadcastsOverEachPartsGrid) {
  const auto whole = small_grid(device, 9, 5), land = small_grid(device, 4, 5),
             sea = small_grid(device, 3, 5), ice = small_grid(device, 2, 5);
  const auto profile = make_profile(sea, centers).fill([](const Position& p) { return -p.level; });
  const auto skin = make_field(ice, surface).fill([](const Position& p) { return 0.5 + p.column; });
  const auto all = concat(whole, along_columns, ramp_field(land), profile, skin);
  const auto want = [](int c, int k) { return c < 4 ? ramp(c, k) : (c < 7 ? -k : c - 6.5); };
  EXPECT_TRUE(holds(all, want));
  EXPECT_TRUE(holds(materialize(2 * all), [&](int c, int k) { return 2 * want(c, k); }));
  EXPECT_TRUE(holds(materialize(slice(small_grid(device, 5, 2), all, 3, 2)),
                    [&](int c, int k) { return want(c + 3, k + 2); }));
  EXPECT_TRUE(throws_with([&] { materialize(all, 0); }, "broadcast or used twice"));
}

TEST_P(Concat, JoinsComponents) {
  const auto grid = small_grid(device);
  const auto east = ramp_field(grid, "east"), north = ramp_field(grid, "north", 2);
  const auto u = concat<Physical12>(grid, along_components, east, north);
  materialize(u, concat<Physical12>(grid, along_components, component<2>(u), -component<1>(u)));
  EXPECT_TRUE(holds_ramp(east, 2));
  EXPECT_TRUE(holds_ramp(north, -1));
  const auto wind = concat<Physical123>(grid, along_components, u, make_parameter(grid, 7));
  EXPECT_TRUE(holds_ramp(materialize(component<2>(wind) + component<3>(wind)), -1, 7));
}

TEST_P(Concat, TakesTheSharedFaceFromBelow) {
  const auto lower = ramp_field(small_grid(device, 3, 2), "lower", 1, faces);
  const auto upper = ramp_field(small_grid(device, 3, 3), "upper", -1, faces);
  const auto whole = small_grid(device, 3, 5);
  const auto want = [](int c, int k) { return k <= 2 ? ramp(c, k) : -ramp(c, k - 2); };
  EXPECT_TRUE(holds(concat(whole, along_levels, lower, upper), want));
  EXPECT_TRUE(holds(materialize(concat(whole, along_levels, 1 * lower, upper)), want));
}

TEST_P(Concat, RunsExpressionsOnTheirOwnLevelsInOneKernel) {
  const auto whole = small_grid(device, 6, 41), soil = small_grid(device, 6, 37),
             snow = small_grid(device, 6, 3), skin = small_grid(device, 6, 1);
  const auto a = ramp_field(soil), b = ramp_field(snow);
  const auto above = [](const auto& x) { return lazy(set_boundary(shift<1>(x), top(set_value(-5)))); };
  const auto stack = concat(whole, along_levels, above(a), integrate_z(b), broadcast(skin, centers, 2));
  const auto want = [](int c, int k) {
    return k < 36 ? ramp(c, k + 1) : (k == 36 ? -5 : (k < 40 ? ramp(c, 0) + ramp(c, 1) + ramp(c, 2) : 2));
  };
  for (const Options options : {Options{}, Options{.unfused = true}, Options{.check_finite = true}}) {
    const ScopedOptions scope(options);
    const auto launched = kernels_launched();
    EXPECT_TRUE(holds(materialize(stack), want));
    EXPECT_EQ(kernels_launched() - launched == 1, !options.unfused);
    // The call's own grid is the shortest here.
    EXPECT_TRUE(holds(materialize(slice(snow, above(stack), 0, 35) + b),
                      [&](int c, int k) { return want(c, k + 36) + ramp(c, k); }));
  }
  const ScopedOptions scope({.check_finite = true});
  materialize(b, slice(snow, lazy(1 / (a - ramp(2, 30)), "pole"), 0));
  EXPECT_TRUE(throws_with<KernelError>([&] { synchronize(snow); }, "in column 2 at level 30"));
}

TEST_P(Concat, RefusesPartsThatDoNotFit) {
  const auto whole = small_grid(device, 4, 6), half = small_grid(device, 4, 3);
  const auto a = ramp_field(half, "a"), narrow = ramp_field(small_grid(device, 3, 3));
  EXPECT_TRUE(
      throws_with([&] { return concat(whole, along_levels, a); }, "3 levels in all, but the grid has 6"));
  EXPECT_TRUE(throws_with([&] { return concat(whole, along_levels, a, narrow); }, "part 2 has 3 columns"));
  EXPECT_TRUE(throws_with([&] { return concat(half, along_columns, a, narrow); }, "7 columns in all"));
  EXPECT_TRUE(throws_with([&] { return concat(whole, along_levels, a, make_local(half, centers, "b")); },
                          "'b' has no memory"));
  EXPECT_TRUE(throws_with([&] { return slice(narrow.grid(), 2 * a, 1); }, "only a field can be sliced"));
  EXPECT_TRUE(throws_with([&] { return slice(half, 2 * a, 0, 1); }, "do not lie within the expression"));
  const auto both = concat(whole, along_levels, a, ramp_field(half, "b"));
  EXPECT_TRUE(throws_with([&] { materialize(a, slice(half, both, 0, 2)); }, "may overlap"));
  EXPECT_TRUE(holds_ramp(a, 1));
}

// <concat(x), g> = <x, adjoint(g)>, for every kind of part.
TEST_P(Concat, HasAnAdjoint) {
  std::mt19937 generator(3);
  for (const int columns : {1, 70, 5000}) {
    const auto part = small_grid(device, columns, 3), stack = small_grid(device, columns, 15),
               whole = small_grid(device, 2 * columns, 15);
    const auto make_parts = [&] {
      return std::tuple{make_field(part, centers), make_profile(part, centers), make_field(part, surface),
                        make_parameter(part, 0), make_field(stack, centers)};
    };
    const auto join = [&](const auto& parts) {
      const auto& [field, profile, skin, number, beside] = parts;
      return concat(whole, along_columns, concat(stack, along_levels, field, profile, skin, number, field),
                    beside);
    };
    const auto x = make_parts(), first = make_parts(), second = make_parts();
    std::apply([&](const auto&... each) { (randomised(each, generator), ...); }, x);
    const auto gradient = randomised(make_field(whole, centers), generator);
    concat_adjoint(join(first), gradient);
    concat_adjoint(join(second), gradient);
    double product = 0;
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      ((product += inner_product(std::get<I>(x), std::get<I>(first))), ...);
      EXPECT_TRUE(((std::get<I>(first).to_host() == std::get<I>(second).to_host()) && ...));
    }(std::make_index_sequence<5>{});
    EXPECT_NEAR(product, inner_product(join(x), gradient), 1e-13 * columns);
  }
}

TEST_P(Concat, AdjointAddsToWhatThePartsHold) {
  const auto part = small_grid(device, 4, 2), whole = small_grid(device, 4, 4);
  const auto a = ramp_field(part), b = ramp_field(part);
  const auto profile = make_profile(part, centers).from_host({10, 20});
  concat_adjoint(concat(whole, along_levels, a, b), height(whole, centers));
  concat_adjoint(concat(whole, along_levels, a, profile), height(whole, centers));
  EXPECT_TRUE(holds(a, [](int c, int k) { return ramp(c, k) + 2 * k + 1; }));
  EXPECT_TRUE(holds(b, [](int c, int k) { return ramp(c, k) + k + 2.5; }));
  EXPECT_EQ(profile.to_host(), (std::vector<double>{20, 34}));
  const OwnMemory<double> memory(device, std::vector<double>(8));
  const auto fixed = make_view(part, centers, static_cast<const double*>(memory.data()), {.column = 2});
  EXPECT_TRUE(throws_with(
      [&] { concat_adjoint(concat(whole, along_levels, profile, fixed), height(whole, centers)); },
      "read-only view"));
}

}  // namespace
}  // namespace fuse::testing
