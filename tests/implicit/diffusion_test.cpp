// The numbers that `diffuse_z` gives: against a plain loop in long double, and over a year of steps.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

#include "implicit/diffusion_columns.hpp"
#include "implicit/plain_diffusion.hpp"
#include "support/devices.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
template <class Real>
constexpr double epsilon = std::numeric_limits<Real>::epsilon();

constexpr int hours_in_a_year = 8760;

FUSE_DEVICE_SUITE(Diffusion);

template <class Real>
void expect_every_digit(const Device& device, double decades, bool vanishing) {
  for (const Ends ends : all_ends) {
    SCOPED_TRACE(::testing::Message()
                 << sizeof(Real) << " bytes, " << decades << " decades, ends " << static_cast<int>(ends));
    const auto columns = with_inflow(random_columns(static_cast<int>(ends), decades, vanishing), ends);
    const std::vector<Result> results = diffused<Real>(device, columns, ends);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Column& column = columns[i];
      const Result &got = results[i], want = plain_step(column, ends);
      for (int k = 0; k < column.cells(); ++k)
        ASSERT_NEAR(got.y[k] / want.y[k], 1, (4 + column.cells()) * epsilon<Real>) << i << ", level " << k;
      const auto gain = static_cast<double>(column.content(got.y) - column.content(column.x));
      const auto size =
          static_cast<double>(column.content(got.y) + column.content(column.x)) + std::abs(got.through_top);
      ASSERT_NEAR(gain, got.through_bottom - got.through_top, 8 * epsilon<Real> * size) << i;
      // Over more decades, the plain loop's flux is itself lost in rounding.
      if (decades > 2) continue;
      ASSERT_NEAR(got.through_top, want.through_top, 1e3 * epsilon<Real> * size) << i;
    }
  }
}

TEST_P(Diffusion, EachCellKeepsItsOwnDigitsAndTheBudgetCloses) {
  for (const bool vanishing : {false, true}) {
    for (const double decades : {2, 12}) expect_every_digit<float>(device, decades, vanishing);
    for (const double decades : {2, 30}) expect_every_digit<double>(device, decades, vanishing);
  }
  const ScopedOptions options({.unfused = true});
  expect_every_digit<double>(device, 2, true);
}

template <class Real>
void expect_exact_bounds(const Device& device) {
  std::vector<Column> columns = random_columns(7, 12, true);
  // Two values that are far apart, a few digits apart, or equal.
  const auto bounds = [](std::size_t i) {
    const Real low[] = {0, Real(-1e-7), Real(35.1), Real(-0.3), Real(0.1)}, high = Real(35.1);
    const Real chosen = low[i % 5];
    return std::pair<double, double>{chosen,
                                     i % 2 == 0 ? high : chosen + 3 * std::abs(chosen) * Real(epsilon<Real>)};
  };
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto [low, high] = bounds(i);
    for (double& x : columns[i].x) x = x < 1e-3 ? low : high;
    columns[i].lower = high;
    columns[i].upper = i % 3 == 0 ? low : high;
  }
  for (const Ends ends : {Ends::closed, Ends::value_and_robin}) {
    const std::vector<Result> results = diffused<Real>(device, columns, ends, 10);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      ASSERT_GE(std::ranges::min(results[i].y), bounds(i).first) << i;
      ASSERT_LE(std::ranges::max(results[i].y), bounds(i).second) << i;
    }
  }
}

TEST_P(Diffusion, StaysExactlyWithinItsBounds) {
  expect_exact_bounds<float>(device);
  expect_exact_bounds<double>(device);
}

template <class Real>
void expect_no_scale(const Device& device, int exponent) {
  const double big = std::ldexp(1, exponent), longer = std::ldexp(1, exponent / 4);
  for (const Ends ends : all_ends) {
    const std::vector<Column> columns = random_columns(11, 2, true);
    std::vector<Column> smaller = columns, stretched = columns;
    for (Column& column : smaller) {
      for (double& x : column.x) x /= -big;
      column.lower /= -big;
      column.upper /= -big;
    }
    // Other units of length and time.
    for (Column& column : stretched) {
      for (double& dz : column.dz) dz *= longer;
      for (double& K : column.K) K *= longer;
      column.dt *= longer;
    }
    const auto want = diffused<Real>(device, columns, ends), small = diffused<Real>(device, smaller, ends),
               same = diffused<Real>(device, stretched, ends);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      ASSERT_EQ(same[i].y, want[i].y) << i;
      for (int k = 0; k < columns[i].cells(); ++k) ASSERT_EQ(small[i].y[k] * -big, want[i].y[k]) << i;
    }
  }
}

TEST_P(Diffusion, CommutesWithScalingByPowersOfTwo) {
  for (const int sign : {1, -1}) {
    expect_no_scale<float>(device, sign * 60);
    expect_no_scale<double>(device, sign * 600);
  }
}

TEST_P(Diffusion, AUniformSalinityStaysForAYearInFloat) {
  Column column = ocean_column();
  column.x.assign(30, 35);
  EXPECT_EQ(diffused<float>(device, {column}, Ends::closed, hours_in_a_year)[0].y, column.x);

  std::vector<Column> columns = random_columns(3, 12, true);
  for (Column& each : columns) each.x.assign(each.cells(), each.lower = each.upper = each.x[0]);
  const std::vector<Result> results = diffused<float>(device, columns, Ends::value_and_robin, 3);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    ASSERT_EQ(results[i].y, columns[i].x);
    ASSERT_EQ(results[i].through_bottom, 0);
    ASSERT_EQ(results[i].through_top, 0);
  }
}

TEST_P(Diffusion, NothingDriftsInAYearInFloat) {
  // The deep cells change by less than their last digit in a step. Rounded to nearest, the contents of such
  // columns drift by 1e-4.
  std::vector<Column> columns(3, ocean_column());
  std::ranges::reverse(columns[1].dz);
  std::ranges::reverse(columns[1].K);
  columns[2].upper = -0x1p-22;
  const std::vector<Result> results = diffused<float>(device, columns, Ends::flux_and_flux, hours_in_a_year);
  // Each step errs by half a last digit or less, and to either side.
  const double random_walk = std::sqrt(hours_in_a_year) * epsilon<float>;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    Column want = columns[i];
    for (int hour = 0; hour < hours_in_a_year; ++hour) want.x = plain_step(want, Ends::flux_and_flux).y;
    EXPECT_NEAR(static_cast<double>(want.content(results[i].y) / want.content(want.x)), 1, random_walk / 4)
        << i;
    for (int k = 0; k < 30; ++k)
      EXPECT_NEAR(results[i].y[k] / want.x[k], 1, random_walk) << i << ", level " << k;
  }
}

TEST_P(Diffusion, ALoneCellDoesNotStallOnChangesOfOneDigit) {
  Column column = even_column({1}, 0, {1}, 1);
  column.lower = 0.9 * epsilon<float>;
  EXPECT_GE(diffused<float>(device, {column}, Ends::flux_and_flux, 200)[0].y[0], 1 + 170 * epsilon<float>);
}

template <class Real>
void expect_heat_through_thin_layers(const Device& device) {
  for (const double thin : {1.0, 1e-3, 1e-4, 1e-10, 1e-30, 0.0}) {
    Column column = even_column(Values(12, 50), Real(0.1), {4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, 3600);
    std::fill_n(column.dz.begin() + 4, 4, Real(thin));
    const Values got = diffused<Real>(device, {column}, Ends::closed)[0].y,
                 want = plain_step(column, Ends::closed).y;
    for (int k = 0; k < 12; ++k) EXPECT_NEAR(got[k], want[k], 2 * epsilon<Real> * want[k]) << thin;
    EXPECT_NEAR(static_cast<double>(column.content(got) / column.content(column.x)), 1, epsilon<Real>)
        << thin;
  }
}

TEST_P(Diffusion, MixesThroughVanishedLayers) {
  expect_heat_through_thin_layers<float>(device);
  expect_heat_through_thin_layers<double>(device);
}

TEST_P(Diffusion, WhatHasNoWeightReachesNothing) {
  std::vector<Column> columns = random_columns(5, 2, true);
  for (Column& column : columns) column.conductance = 0;
  const std::vector<Result> want = diffused<float>(device, columns, Ends::flux_and_exchange);
  for (Column& column : columns) {
    for (int k = 0; k < column.cells(); ++k) column.x[k] = column.dz[k] == 0 ? not_a_number : column.x[k];
    column.upper = column.K.front() = column.K.back() = not_a_number;
  }
  const std::vector<Result> got = diffused<float>(device, columns, Ends::flux_and_exchange);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    ASSERT_EQ(got[i].y, want[i].y) << i;
    ASSERT_EQ(got[i].through_top, 0) << i;
  }
}

TEST_P(Diffusion, LimitsOfThicknessAndDiffusivity) {
  const auto step = [&](const Column& column, Ends ends) {
    return diffused<float>(device, {column}, ends)[0];
  };
  const Values x{1, 2, 4, 8};
  for (const Values& dz : {Values{1, 0, 0, 1}, Values{0, 0, 0, 0}}) {
    EXPECT_EQ(step(even_column(dz, 0, x, 1), Ends::closed).y, x);
    EXPECT_EQ(step(even_column(dz, infinity, x, 0), Ends::value_and_robin).y, x);
  }
  for (const double huge : {1e30, 3e38, infinity})
    EXPECT_EQ(step(even_column({1, 0, 0, 1}, huge, x, 3600), Ends::closed).y, Values(4, 4.5));
  EXPECT_EQ(step(even_column({0, 0, 0, 0}, 1, x, 1), Ends::flux_and_flux).y, Values(4, 8));

  // A flux passes vanished cells, also where they have no diffusivity.
  Column column = even_column({0, 2, 0, 0}, 0, x, 1);
  column.lower = 3;
  column.upper = -5;
  EXPECT_EQ(step(column, Ends::flux_and_flux).y, (Values{1, 6, 4, 8}));

  // A column without thickness leaves only the conductance between the two values outside.
  column = even_column({0, 0, 0, 0}, 1, x, 2);
  column.conductance = 0.5;
  column.lower = 7;
  column.upper = 3;
  const Result through = step(column, Ends::value_and_robin);
  EXPECT_EQ(through.y, Values(4, 7));
  EXPECT_EQ(through.through_bottom, 4);
  EXPECT_EQ(through.through_top, 4);
  EXPECT_EQ(step(column, Ends::flux_and_exchange).y, Values(4, 17));
  column.conductance = infinity;
  for (const double y : step(column, Ends::value_and_robin).y) EXPECT_TRUE(y >= 3 && y <= 7);

  // A huge diffusivity between two values gives the straight line.
  column.dz.assign(4, 1);
  column.K.assign(5, 1e34);
  const Result steady = step(column, Ends::value_and_robin);
  for (int k = 0; k < 4; ++k) EXPECT_NEAR(steady.y[k], 6.5 - k, 1e-6);
  EXPECT_NEAR(steady.through_bottom / 2e34, 1, 1e-6);

  Column empty{.dt = not_a_number, .lower = 1, .upper = 1};
  for (const Ends ends : all_ends) {
    const Result nothing = diffused<float>(device, {empty, ocean_column()}, ends)[0];
    EXPECT_EQ(nothing.through_bottom, 0);
    EXPECT_EQ(nothing.through_top, 0);
  }
}

TEST_P(Diffusion, AWeakFluxThroughAnEndKeepsItsDigits) {
  Column column = even_column({1, 1}, 1, {0, 100}, 1);
  column.conductance = 1e-20;
  column.lower = 300;
  EXPECT_NEAR(diffused<float>(device, {column}, Ends::robin_and_flux)[0].through_bottom / 1e-20,
              300 - 100.0 / 3, 1e-4);
}

TEST_P(Diffusion, ReportsBadFields) {
  const Column good = even_column({1, 1, 0}, 1, {1, 2, 3}, 1);
  const auto fails = [&](const auto& spoil, const char* message, Ends ends = Ends::value_and_robin) {
    Column column = good;
    spoil(column);
    return throws_with<KernelError>([&] { return diffused<float>(device, {good, column}, ends); }, message);
  };
  fused_and_unfused([&] {
    for (const double bad : {-1e-30, not_a_number}) {
      EXPECT_TRUE(
          fails([&](Column& c) { c.K[1] = bad; }, "diffusivity is negative or NaN in column 1 at level 2"));
      EXPECT_TRUE(
          fails([&](Column& c) { c.K[0] = bad; }, "diffusivity is negative or NaN in column 1 at level 1"));
      EXPECT_TRUE(fails([&](Column& c) { c.rho[2] = bad; }, "density"));
      EXPECT_TRUE(
          fails([&](Column& c) { c.conductance = bad; }, "conductance is negative or NaN in column 1"));
      EXPECT_TRUE(fails([&](Column& c) { c.dt = bad; }, "step is negative or not finite in column 1"));
    }
    EXPECT_TRUE(fails([](Column& c) { c.rho[0] = infinity; }, "density"));
    EXPECT_TRUE(fails([](Column& c) { c.dt = infinity; }, "step"));
    EXPECT_TRUE(fails([](Column& c) { c.K.assign(4, c.conductance = infinity); }, "overflows"));
    EXPECT_TRUE(fails([](Column& c) { c.dz.assign(3, 0), c.upper = 1; }, "no mass", Ends::flux_and_flux));
    EXPECT_TRUE(fails([](Column& c) { c.dz.assign(3, 0), c.lower = 1; }, "no mass", Ends::flux_and_exchange));
  });
}

}  // namespace
}  // namespace fuse::testing
