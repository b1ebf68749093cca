// Formulas, remainders, branches, cumulative sums, random numbers, reductions at each level, and printing.
#include <climits>
#include <cmath>
#include <fuse/ops/column/cumulative_sum.hpp>
#include <fuse/ops/column/random.hpp>
#include <fuse/reduce.hpp>
#include <fuse/run/print_values.hpp>
#include <iomanip>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "operators/formulas.hpp"
#include "operators/point_functions.hpp"
#include "support/devices.hpp"
#include "support/small_grid.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

using Values = std::vector<double>;
using Ints = std::vector<int>;

FUSE_DEVICE_SUITE(SmallTools);

TEST_P(SmallTools, OneTemplateServesNumbersAndExpressions) {
  const auto kelvin = make_field(small_grid<float>(device, 1, 3), centers).from_host({261.15, 283.15, 310.0});
  const Values want = {611.2 * std::exp(-1.0), 611.2 * std::exp(176.7 / 253.5), 2500};
  const auto whole = materialize(saturation(kelvin, 50.0F)).to_host();
  const auto at_points = materialize(pointwise(Saturation{})(kelvin)).to_host();
  for (int k = 0; k < 3; ++k) {
    EXPECT_NEAR(whole[k], want[k], 1e-5 * want[k]);
    EXPECT_NEAR(at_points[k], want[k], 1e-5 * want[k]);
  }
  static_assert(std::is_same_v<decltype(saturation(280.0F, 50.0F)), float>);
  EXPECT_EQ(where(want[0] < 0, 1, 2), 2);
  EXPECT_NEAR(saturation(283.15, 50.0), want[1], 1e-10);
}

TEST_P(SmallTools, Remainders) {
  const auto grid = small_grid(device, 1, 6);
  const auto a = make_field<int>(grid, centers).from_host({7, -7, 7, 7, INT_MIN, INT_MAX});
  const auto b = make_field<int>(grid, centers).from_host({3, 3, -3, 0, -1, 10});
  EXPECT_EQ(materialize(a % b).to_host(), (Ints{1, -1, 1, 7, 0, 7}));
  EXPECT_TRUE(throws_with([&] { return a % 0; }, "the divisor must not be zero"));
  // Beyond 4, 25 % x is 25 - n x, where n is the whole quotient.
  const auto x = make_field(grid, centers).from_host({4.0, 5.5, 7.0, 12.0, 30.0, -4.0});
  const auto [rest, jacobian] = linearize([](const auto& y) { return 25 % y; }, x);
  EXPECT_EQ(materialize(rest).to_host(), (Values{1, 3, 4, 1, 25, 1}));
  EXPECT_EQ(materialize(band_entry<0>(jacobian)).to_host(), (Values{-6, -4, -3, -2, 0, 6}));
}

TEST_P(SmallTools, ABranchEvaluatesOnlyTheSideThatIsTaken) {
  const auto grid = small_grid(device, 16, 21);
  const auto x = make_field(grid, centers).fill([](const Position& at) {
    return at.level % 10 == 0 && at.column % 2 == 0 ? 1.0 * at.level * at.level : -1.0;
  });
  int calls = 0;
  const auto root = pointwise(CountedRoot{device.is_gpu() ? nullptr : &calls});
  const auto result = materialize(branch(x >= 0, root(x), zero));
  EXPECT_TRUE(holds(result, [](int column, int k) { return k % 10 == 0 && column % 2 == 0 ? k : 0; }));
  EXPECT_EQ(calls, device.is_gpu() ? 0 : 8 * 3);
}

TEST_P(SmallTools, CumulativeSums) {
  const auto grid = small_grid(device, 1, 4);
  const auto x = make_field(grid, centers).from_host({1.0, -2.0, 4.0, 8.0});
  EXPECT_EQ(materialize(cumulative_sum(upward, x)).to_host(), (Values{1, -1, 3, 11}));
  EXPECT_EQ(materialize(cumulative_sum(faces, downward, x > 0)).to_host(), (Ints{3, 2, 2, 1, 0}));
  const auto n = make_field<int>(grid, centers).from_host({INT_MAX, -5, 5, INT_MIN});
  EXPECT_EQ(materialize(cumulative_sum(upward, n)).to_host(), (Ints{INT_MAX, INT_MAX - 5, INT_MAX, -1}));
  n.from_host({INT_MAX, 1, -5, 0});
  EXPECT_TRUE(throws_with<KernelError>([&] { return materialize(cumulative_sum(upward, n)).to_host(); },
                                       "does not fit an int"));
}

// The answers are those published with the Random123 library.
TEST(Random, PhiloxGivesTheKnownAnswers) {
  const auto words = [](std::uint64_t key, detail::RandomWords counter) {
    const auto [a, b, c, d] = detail::philox(key, counter);
    return std::vector{a, b, c, d};
  };
  using Words = std::vector<std::uint32_t>;
  EXPECT_EQ(words(0, {0, 0, 0, 0}), (Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(words(~0ULL, {~0U, ~0U, ~0U, ~0U}), (Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(words(0x299f31d0a4093822, {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}),
            (Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
  EXPECT_EQ(random_uniform<float>(0, 0), ((0x6627e8d5 >> 9) + 0.5) * 0x1p-23);
  EXPECT_EQ(detail::fraction_from<float>(0, 0), 0x1p-24);
  EXPECT_EQ(detail::fraction_from<double>(~0U, ~0U), 1 - 0x1p-53);
}

TEST_P(SmallTools, RandomNumbersAreIndependentAndHaveTheirMoments) {
  const auto grid = small_grid(device, 1000, 20);
  EXPECT_TRUE(holds(make_column_index(grid), [](int column, int /*k*/) { return column; }));
  const RandomNumbers random(grid, 0);
  const auto axis = materialize(random.uniform(surface, 0, axis_index(grid, ExtraAxis(3)))).to_host();
  EXPECT_EQ(axis[0], (0x6627e8d5e169c + 0.5) * 0x1p-52);
  EXPECT_EQ(axis[3 * 7 + 2], random_uniform<double>(0, 7, 0, 0, 2));

  const Values u = materialize(random.uniform(centers, 1)).to_host();
  const Values next = materialize(random.uniform(centers, 2)).to_host();
  const Values z = materialize(random.normal(centers, 1)).to_host();
  EXPECT_EQ(u[20 * 5 + 3], random_uniform<double>(0, 5, 8, 1));
  // Each mean must lie within four standard errors of its expectation.
  const auto expect_mean = [](const auto& term, double mean, double variance) {
    constexpr int count = 19'980;
    double sum = 0;
    for (int i = 0; i < count; ++i) sum += term(i);
    EXPECT_NEAR(sum / count, mean, 4 * std::sqrt(variance / count));
  };
  expect_mean([&](int i) { return u[i]; }, 0.5, 1.0 / 12);
  expect_mean([&](int i) { return (u[i] - 0.5) * (u[i + 1] + u[i + 20] + next[i] - 1.5); }, 0, 3.0 / 144);
  expect_mean([&](int i) { return z[i]; }, 0, 1);
  expect_mean([&](int i) { return z[i] * z[i]; }, 1, 2);
  expect_mean([&](int i) { return std::pow(z[i], 4); }, 3, 96);
  expect_mean([&](int i) { return z[i] * z[i] * (u[i] - 0.5); }, 0, 3.0 / 12);
}

TEST_P(SmallTools, LevelReductionsMatchPlainLoops) {
  constexpr int columns = 70, levels = 5;
  std::mt19937 random(3);
  std::vector<Site> sites(columns);
  for (Site& site : sites) site.weight = 1.0 + static_cast<double>(random() % 4);
  const Grid<float, Flat, ColumnsFastest> whole(Columns(sites), Levels({0, 1, 3, 7, 8, 20}), device);
  // The top level is active nowhere.
  const auto grid = with_active_levels(whole, make_column_index(whole) % 3, levels - 2);
  const auto x = make_field(grid, centers).fill([&](const Position& at) {
    return at.level < at.column % 3 || at.column == 9 ? NAN : static_cast<double>(random() % 100) - 70;
  });
  const auto kept = make_column_index(grid) != 9;
  const auto [mean, count, low, high, total] =
      reduce(level_mean(x).where(kept), level_sum(x > 0), level_min(x).where(kept).where(x > -60),
             level_max(x), sum(x).where(kept));
  const auto values = x.to_host();
  double everywhere = 0;
  for (int k = 0; k < levels - 1; ++k) {
    double sum = 0, area = 0, positive = 0, least = INFINITY;
    for (int column = 0; column < columns; ++column) {
      const double value = values[column * levels + k];
      if (std::isnan(value)) continue;
      sum += value * sites[column].weight;
      area += sites[column].weight;
      positive += value > 0 ? 1 : 0;
      everywhere += value;
      if (value > -60) least = std::min(least, value);
    }
    EXPECT_EQ(mean.to_host()[k], static_cast<float>(sum / area));
    EXPECT_EQ(count.to_host()[k], positive);
    EXPECT_EQ(low.to_host()[k], least);
    EXPECT_TRUE(std::isnan(high.to_host()[k]));
  }
  EXPECT_EQ(total, everywhere);
  EXPECT_TRUE(std::isnan(mean.to_host().back()));
  EXPECT_EQ(count.to_host().back(), 0);
  EXPECT_EQ(low.to_host().back(), INFINITY);
  EXPECT_EQ(high.to_host().back(), -INFINITY);
}

TEST_P(SmallTools, LevelReductionsReadAFieldWhereItLies) {
  constexpr int columns = 70, levels = 100;
  std::vector<Site> sites(columns);
  for (int column = 0; column < columns; ++column) sites[column].weight = column < 10 ? 6 : 1;
  const Grid<float, Flat, ColumnsFastest> grid(Columns(sites), uniform_levels(levels, 0, 1), device);
  const auto x = make_field(grid, centers).fill([](const Position& at) { return at.level + at.column; });
  const auto before = bytes_allocated();
  const auto [mean, high] = reduce(level_mean(x), level_max(x));
  // The tallies of a GPU take about as much as a copy would.
  if (!device.is_gpu()) {
    EXPECT_LT(bytes_allocated() - before, columns * levels * 4);
  }
  for (int k = 0; k < levels; ++k) {
    EXPECT_EQ(mean.to_host()[k], k + (4.5 + 39.5) / 2);
    EXPECT_EQ(high.to_host()[k], k + 69);
  }
  EXPECT_TRUE(throws_with([&] { return reduce(level_sum(make_local(grid, centers))); }, "local variable"));
}

TEST_P(SmallTools, LevelReductionsKeepHugeAndTinyValues) {
  for (const int columns : {4, 8000}) {
    const auto x = make_field(small_grid(device, columns, 2), faces).fill([](const Position& at) {
      const double cancelling[] = {1e300, 3, -1e300, 1};
      return at.level == 0 ? cancelling[at.column % 4] : (at.level == 1 ? 0x1p1023 : -0x1p-1074);
    });
    const auto [mean, total] = reduce(level_mean(x), level_sum(x));
    EXPECT_EQ(mean.to_host(), (Values{1, 0x1p1023, -0x1p-1074}));
    EXPECT_EQ(total.to_host(), (Values{1.0 * columns, INFINITY, -0x1p-1074 * columns}));
  }
}

template <class X>
std::string printed(const X& x, int digits = 6) {
  std::ostringstream stream;
  stream << std::setprecision(digits) << x;
  return stream.str();
}

TEST_P(SmallTools, Printing) {
  const auto grid = small_grid(device, 2, 3);
  const auto x = ramp_field(grid);
  EXPECT_EQ(printed(x), "[[  1   2   5]\n [201 202 205]]");
  EXPECT_EQ(printed(one_column(x / 3, 1), 3), "[  67 67.3 68.3]");
  EXPECT_EQ(printed(make_profile<bool>(grid, centers)), "[false false false]");
  const auto upper = with_active_levels(grid, make_column_index(grid), 2);
  EXPECT_EQ(printed(one_column(on_grid(upper, make_profile<int>(grid, centers)), 1)), "[--  0  0]");
  EXPECT_EQ(printed(make_parameter<int>(grid, 1234567890)), "1234567890");
  EXPECT_EQ(printed(make_field<Physical12>(grid, surface)), "[(0, 0) (0, 0)]");
  EXPECT_EQ(printed(make_field(grid, centers, ExtraAxis(2))),
            "[[[0 0 0]\n  [0 0 0]]\n\n [[0 0 0]\n  [0 0 0]]]");
  EXPECT_EQ(printed(ramp_field(with_active_levels(grid, 1, 2))), "[[ --   2   5]\n [ -- 202 205]]");
  EXPECT_EQ(printed(ramp_field(small_grid(device, 0, 3))), "[]");
  EXPECT_EQ(printed(ramp_field(small_grid(device, 8, 30))),
            "[[   1    2    5 ...  730  785  842]\n [ 201  202  205 ...  930  985 1042]\n"
            " [ 401  402  405 ... 1130 1185 1242]\n ...\n [1001 1002 1005 ... 1730 1785 1842]\n"
            " [1201 1202 1205 ... 1930 1985 2042]\n [1401 1402 1405 ... 2130 2185 2242]]");
  EXPECT_EQ(printed(one_column(ramp_field(small_grid(device, 8, 21)), 0)),
            "[  1   2   5  10  17  26  37  50  65  82 101 122 145 170 197 226 257 290 325\n 362 401]");
  EXPECT_TRUE(throws_with([&] { return one_column(x, 2); }, "no column 2 among 2"));

  const ScopedOptions checking({.check_finite = true});
  EXPECT_EQ(printed(one_column(x / 0, 0)), "[inf inf inf]");
}

}  // namespace
}  // namespace fuse::testing
