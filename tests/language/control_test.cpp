// Loops, local variables, statements chosen at run time, and finding levels.
#include <algorithm>
#include <cmath>
#include <random>
#include <utility>
#include <vector>

#include "support/devices.hpp"
#include "support/small_grid.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

template <class Function>
auto counts(const Grid<double>& grid, const Function& count) {
  return make_field<int>(grid, surface).fill([&](const Position& p) {
    return count(static_cast<int>(p.column));
  });
}

FUSE_DEVICE_SUITE(Loops);

// Short columns share a warp and tall ones a block; the tallest run from device memory.
TEST_P(Loops, NestWithMasksAndSwapsAsAPlainLoopDoes) {
  std::mt19937 random(7);
  for (const int levels : {2, 10, 63, 300, 9000}) {
    const int columns = levels > 300 ? 3 : 37;
    const auto grid = small_grid(device, columns, levels);
    const auto draw = [&](int /*column*/) { return static_cast<int>(random() % 5) - 1; };
    const auto outer = counts(grid, draw);
    const auto inner = counts(grid, draw);
    const auto mask = counts(grid, draw);
    const auto outers = outer.to_host();
    const auto inners = inner.to_host();
    const auto masks = mask.to_host();

    std::vector<std::vector<double>> want_a(columns);
    std::vector<std::vector<double>> want_b(columns);
    for (int column = 0; column < columns; ++column) {
      auto& a = want_a[column];
      auto& b = want_b[column];
      for (int k = 0; k < levels; ++k) {
        a.push_back(ramp(column, k));
        b.push_back(3 * ramp(column, k));
      }
      for (int pass = 0; pass < outers[column]; ++pass) {
        for (int step = 0; masks[column] > 0 && step < inners[column]; ++step) {
          for (int k = 0; k < levels; ++k) a[k] = a[std::min(k + 1, levels - 1)] + 2 * b[k];
        }
        std::swap(a, b);
      }
      for (int k = 0; k < levels; ++k) a[k] += 2 * b[k];
    }

    fused_and_unfused([&] {
      const auto a = ramp_field(grid, "a");
      const auto b = ramp_field(grid, "b", 3);
      const auto twice = lazy(b + b);
      const auto step = into(a) = set_boundary(shift<1>(a), top(set_value(a))) + twice;
      materialize(in_order(
          repeat(outer, in_order(when(mask > 0, repeat(inner, step)), together(into(a) = b, into(b) = a))),
          into(a) += twice));
      EXPECT_TRUE(holds(a, [&](int column, int k) { return want_a[column][k]; })) << levels << " levels";
      EXPECT_TRUE(holds(b, [&](int column, int k) { return want_b[column][k]; })) << levels << " levels";
    });
  }
}

TEST_P(Loops, StopInEachColumnWhenItIsDoneOrAtTheCap) {
  fused_and_unfused([&] {
    const auto grid = small_grid(device, 40, 5);
    const auto a =
        make_field(grid, centers).fill([](const Position& p) { return std::ldexp(p.level / 4.0, p.column); });
    const auto passes = make_field<int>(grid, surface);
    const auto done = column_max(a) <= 1;
    materialize(in_order(repeat_until(done, 30, into(a) = 0.5 * a, into(passes) += 1),
                         require(done, "not converged")));
    EXPECT_TRUE(throws_with([&] { synchronize(grid); }, "not converged in column 31"));
    EXPECT_TRUE(holds(passes, [](int column, int /*k*/) { return std::min(column, 30); }));
  });
}

struct Counted {
  int* calls;
  FUSE_HD double operator()(double x, int index) const {
    ++calls[index];
    return x;
  }
};

TEST_P(Loops, ComputeALazyValueThatNoPassChangesOnce) {
  // A CPU would fill up a group of 8 lanes by repeating a column. The 12 levels are padded to 16 counters.
  const auto grid = small_grid(device, 8, 12);
  const auto x = ramp_field(grid);
  const auto a = make_like(x);
  const auto index = make_field<int>(grid, centers).fill([](const Position& p) {
    return 16 * static_cast<int>(p.column) + p.level;
  });
  const auto calls = make_field<int>(grid, centers);
  const Counted counted{reinterpret_cast<int*>(detail::Access::inside(calls)->front().buffer.data())};
  const auto fixed = lazy(pointwise(counted)(x, index));
  const auto step = into(a) += fixed;
  materialize(in_order(repeat(0, step), repeat(3, repeat(2, step)), step));
  EXPECT_TRUE(holds_ramp(a, 7));
  EXPECT_EQ(calls.to_host(), std::vector<int>(96, 1));
}

FUSE_DEVICE_SUITE(Locals);

TEST_P(Locals, CarryValuesThroughACallWithoutMemory) {
  const auto grid = small_grid(device);
  const auto a = ramp_field(grid);
  const auto before = bytes_allocated();
  const auto total = make_local(grid, centers, "total");
  const auto term = make_local(grid, centers, "term");
  EXPECT_EQ(bytes_allocated(), before);
  const auto add = repeat(3, in_order(into(term) = a + a, into(total) += term));
  fused_and_unfused([&] { materialize(in_order(into(total) = a, add, into(a) = total)); });
  EXPECT_TRUE(holds_ramp(a, 49));

  EXPECT_TRUE(throws_with([&] { materialize(in_order(add, into(a) = total)); }, "'total' is read before"));
  EXPECT_TRUE(throws_with([&] { (void)total.to_host(); }, "'total' is a local variable"));
  EXPECT_TRUE(holds_ramp(a, 49));
}

FUSE_DEVICE_SUITE(Lists);

TEST_P(Lists, JoinRoutinesChosenAtRunTimeInOneKernel) {
  for (const int chosen : {1, 2, 3}) {
    const auto a = ramp_field(small_grid(device));
    const auto doubling = into(a) = a + a;
    const auto lifting = into(a) += 1;
    StatementList<decltype(doubling), decltype(lifting)> routines;
    if ((chosen & 1) != 0) routines.emplace_back(lifting);
    if ((chosen & 2) != 0) routines.emplace_back(doubling);
    const auto before = kernels_launched();
    materialize(in_order(routines));
    EXPECT_EQ(kernels_launched() - before, 1);
    const double factor = (chosen & 2) != 0 ? 2 : 1;
    EXPECT_TRUE(holds_ramp(a, factor, (chosen & 1) * factor));
  }
}

FUSE_DEVICE_SUITE(Searches);

TEST_P(Searches, FindTheFirstLevelOrSayThatThereIsNone) {
  const auto grid = small_grid(device, 3, 4);
  const auto x = make_field(grid, centers)
                     .from_host({1.0, 7.5, 7.5, 2.0, -3.0, -2.0, -4.0, -1.0, 5.0, std::nan(""), 9.0, 0.0});
  const auto lowest = make_field<int>(grid, surface);
  const auto highest = make_like(lowest);
  const auto peak = make_like(lowest);
  const auto whole = make_field<int>(grid, centers);
  materialize(into(lowest) = find_first(upward, x > 1), into(highest) = find_first(downward, x > 1),
              into(peak) = column_argmax(x), into(whole) = to_int(x));
  EXPECT_EQ(lowest.to_host(), (std::vector{1, -1, 0}));
  EXPECT_EQ(highest.to_host(), (std::vector{3, -1, 2}));
  EXPECT_EQ(peak.to_host(), (std::vector{1, 3, -1}));
  EXPECT_EQ(whole.to_host(), (std::vector{1, 7, 7, 2, -3, -2, -4, -1, 5, 0, 9, 0}));
}

TEST_P(Searches, ReadAtAComputedLevelOrAHeight) {
  // Centres lie at the heights 0.5, 1.5, 2.5 and 3.5.
  const auto grid = small_grid(device, 4, 4);
  const auto x = ramp_field(grid);
  const auto z = make_field(grid, surface).from_host({0.25, 1.5, 2.75, 9.0});
  const auto level = counts(grid, [](int column) { return 2 * column - 1; });
  const auto sampled = make_like(z);
  const auto picked = make_like(z);
  const auto reversed = make_like(x);
  materialize(into(sampled) = at_height(x, z), into(picked) = at_level(x, level),
              into(reversed) = at_level(x, 3 - level_index(grid, centers)));
  EXPECT_EQ(sampled.to_host(),
            (std::vector{ramp(0, 0), ramp(1, 1), 0.75 * ramp(2, 2) + 0.25 * ramp(2, 3), ramp(3, 3)}));
  const std::vector<double> found = picked.to_host();
  EXPECT_TRUE(std::isnan(found[0]) && std::isnan(found[3]));
  EXPECT_EQ(found[1], ramp(1, 1));
  EXPECT_EQ(found[2], ramp(2, 3));
  EXPECT_TRUE(holds(reversed, [](int column, int k) { return ramp(column, 3 - k); }));
}

}  // namespace
}  // namespace fuse::testing
