// Slow to compile
// Reductions keep their digits over the whole range of floats, doubles and ints.
#include <climits>
#include <cmath>
#include <fuse/reduce.hpp>
#include <limits>
#include <random>
#include <tuple>
#include <vector>

#include "support/devices.hpp"
#include "support/small_grid.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// The values are small whole numbers times a power of two, so plain loops over the former are exact.
template <class Real>
void expect_every_scale(const Device& device) {
  using Limits = std::numeric_limits<Real>;
  const Grid<Real> grid(Columns(5), uniform_levels(40, 0, 40 * 0x1p20), device);
  const auto x = make_field(grid, centers);
  const auto u = make_vector<Physical12>(x, -x);
  std::mt19937 random(1);
  std::vector<Real> digits(x.size());
  double total = 0, squares = 0, lowest_squares = 0;
  for (std::size_t point = 0; point < digits.size(); ++point) {
    const double digit = digits[point] = static_cast<Real>(random() % 16) - 3;
    total += digit;
    squares += digit * digit;
    if (point % 40 == 0) lowest_squares += digit * digit;
  }
  const int least = Limits::min_exponent - Limits::digits, most = Limits::max_exponent - 4;
  for (const int exponent : {least, least + 30, least / 2, -23, 0, most / 2 + 5, most - 12, most}) {
    x.fill([&](const Position& at) { return std::ldexp(digits[at.column * 40 + at.level], exponent); });
    const auto scaled = [&](double value) { return std::ldexp(value, exponent); };
    EXPECT_EQ(reduce(sum(x), integral(x), norm(x), norm(u), norm(at_bottom(x))),
              std::tuple(scaled(total), scaled(total * 0x1p20), scaled(std::sqrt(squares)),
                         scaled(std::sqrt(2 * squares)), scaled(std::sqrt(lowest_squares))))
        << "at 2^" << exponent;
  }
  // The columns differ in size, and the first overflows on the way to a sum that fits.
  constexpr Real huge = Limits::max(), small = 0x1p-100;
  std::vector<Real> values(x.size());
  values[0] = values[1] = huge;
  values[2] = values[3] = -huge;
  values[4] = values[40] = small;
  x.from_host(values);
  EXPECT_EQ(std::get<0>(reduce(sum(x), integral(x), norm(x), norm(u), norm(at_bottom(x)))), 2 * small);
}

FUSE_DEVICE_SUITE(ReductionRange);

TEST_P(ReductionRange, FloatsNeitherOverflowNorVanish) {
  fused_and_unfused([&] { expect_every_scale<float>(device); });
}

TEST_P(ReductionRange, DoublesNeitherOverflowNorVanish) { expect_every_scale<double>(device); }

template <class F, class Mask>
auto whole_statistics(const F& x, const Mask& mask) {
  return reduce(sum(x).where(mask), min(x).where(mask), max(x).where(mask), sum(x != 1).where(mask));
}

template <class F>
void expect_whole_numbers(const F& x) {
  const auto mask = make_field<bool>(x.grid(), typename F::Location{});
  std::mt19937 random(2);
  for (int round = 0; round < 8; ++round) {
    const int fixed[] = {INT_MIN, INT_MAX, 20240103};
    x.fill([&](const Position&) { return round < 3 ? fixed[round] : static_cast<int>(random()); });
    mask.fill([&](const Position& at) { return round < 7 && at.column != 1 && random() % 4 != 0; });
    const auto values = x.to_host();
    const auto kept = mask.to_host();
    double total = 0, lowest = infinity, highest = -infinity, count = 0;
    for (std::size_t point = 0; point < values.size(); ++point) {
      if (!kept[point]) continue;
      total += values[point];
      lowest = std::fmin(lowest, values[point]);
      highest = std::fmax(highest, values[point]);
      count += values[point] != 1 ? 1 : 0;
    }
    EXPECT_EQ(whole_statistics(x, mask), std::tuple(total, lowest, highest, count)) << "round " << round;
  }
}

TEST_P(ReductionRange, WholeNumbersAreExactOnAFloatGrid) {
  const auto grid = small_grid<float>(device, 9, 70);
  fused_and_unfused([&] {
    expect_whole_numbers(make_field<int>(grid, centers));
    expect_whole_numbers(make_field<int>(grid, surface));
  });
  const auto date = make_field<int>(small_grid<float>(device, 2, 1), surface).from_host({20240101, 20240103});
  EXPECT_EQ(reduce(min(date), max(date), sum(date)), std::tuple(20240101.0, 20240103.0, 40480204.0));
}

TEST_P(ReductionRange, WholeNumbersLeaveOutInactiveLevels) {
  const auto stored = small_grid<float>(device, 2, 3);
  const auto last = make_field<int>(stored, surface);
  const auto grid = with_active_levels(stored, 0, last);
  const auto x = on_grid(grid, make_field<int>(stored, centers).from_host({INT_MIN, INT_MIN, 5, 6, 7, 8}));
  const auto statistics = [&] { return reduce(sum(x), max(x), max(at_bottom(x))); };
  last.from_host({1, -1});
  EXPECT_EQ(statistics(), std::tuple(2.0 * INT_MIN, 1.0 * INT_MIN, 1.0 * INT_MIN));
  last.from_host({-1, -1});
  EXPECT_EQ(statistics(), std::tuple(0.0, -infinity, -infinity));
}

TEST_P(ReductionRange, AColumnsIntsAreExactOrRefused) {
  const auto grid = small_grid<float>(device, 2, 4);
  const auto x = make_field<int>(grid, centers).from_host({INT_MAX, INT_MAX, INT_MIN, -4, 1, INT_MIN, 0, 2});
  EXPECT_EQ(materialize(column_min(x)).to_host(), (std::vector{INT_MIN, INT_MIN}));
  EXPECT_EQ(materialize(column_argmin(x)).to_host(), (std::vector{2, 1}));
  EXPECT_EQ(materialize(column_sum(x)).to_host(), (std::vector{INT_MAX - 5, INT_MIN + 3}));
  x.from_host({1, 2, 3, 4, INT_MAX, 0, 1, 0});
  EXPECT_TRUE(throws_with<KernelError>([&] { return materialize(column_sum(x)).to_host(); },
                                       "does not fit an int in column 1"));

  const auto bands = make_field<int>(grid, centers, ExtraAxis(19));
  const auto totals = make_field<int>(grid, surface, ExtraAxis(19));
  bands.fill([](const Position&) { return 1 << 28; });
  materialize(into(totals) = column_sum(bands));
  EXPECT_EQ(totals.to_host(), std::vector(totals.size(), 1 << 30));
  bands.fill([](const Position& at) { return at.point == 17 ? 1 << 29 : 1; });
  EXPECT_TRUE(throws_with<KernelError>(
      [&] {
        materialize(into(totals) = column_sum(bands));
        return totals.to_host();
      },
      "does not fit an int"));
}

}  // namespace
}  // namespace fuse::testing
