// Host only
#include <fuse/grid/stretched_levels.hpp>

#include <gtest/gtest.h>

#include <cmath>
#include <concepts>
#include <limits>
#include <random>
#include <vector>

#include "support/scaled_error.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

long double exponential(long double s, long double h) {
  return -h * std::log(1 - (1 - std::exp(-1 / h)) * s);
}

/// The faces bottom + depth e(k / count), with the textbook form of e in extended precision.
template <std::invocable<long double> Shape>
std::vector<double> faces_of(int count, double bottom, double depth, Shape e) {
  std::vector<double> faces(count + 1, bottom);
  for (int k = 1; k < count; ++k)
    faces[k] += static_cast<double>(depth * e(static_cast<long double>(k) / count));
  faces.back() += depth;
  return faces;
}

double thickness(const Levels& levels, int cell) { return levels.faces()[cell + 1] - levels.faces()[cell]; }

TEST(ExponentialLevels, HoldEqualMasses) {
  const Levels levels = exponential_levels(40, 250, 30250, 7500);
  const auto mass_above = [](double z) { return std::exp(-(z - 250) / 7500); };
  for (int k = 0; k < 40; ++k) {
    EXPECT_NEAR(mass_above(levels.faces()[k]) - mass_above(levels.faces()[k + 1]), (1 - std::exp(-4.0)) / 40,
                1e-15);
  }
}

TEST(ExponentialLevels, SurviveExtremeScaleHeights) {
  EXPECT_LE(scaled_error(exponential_levels(4, 0, 8, 1e30).faces(), {0, 2, 4, 6, 8}), 1e-15);
  EXPECT_DOUBLE_EQ(exponential_levels(2, 0, 1, 1e-6).faces()[1], 1e-6 * std::log(2.0));
}

// These two choose the parameters, and check that they are recovered from the end cells alone.
TEST(GradedLevels, FollowTheirFormulaAtAnyBottomHeight) {
  for (const int count : {3, 12, 63}) {
    for (const double bottom : {0.0, 1500.0, -30000.0}) {
      const auto want = faces_of(count, bottom, 30000, [&](long double s) {
        return exponential(s, 0.1L + 0.4L * (s * count - 1) / (count - 2));
      });
      const Levels levels =
          graded_levels(count, bottom, want[count], want[1] - bottom, want[count] - want[count - 1]);
      EXPECT_LE(scaled_error(levels.faces(), want), 1e-13) << count << " cells from " << bottom;
    }
  }
}

TEST(TanhLevels, FollowTheirFormulaAtAnyBottomHeight) {
  for (const int count : {2, 12, 63}) {
    for (const double bottom : {0.0, 1500.0, -30000.0}) {
      const auto want = faces_of(count, bottom, 30000,
                                 [](long double s) { return 1 - std::tanh(2 * (1 - s)) / std::tanh(2.0L); });
      const Levels levels = tanh_levels(count, bottom, want[count], want[1] - bottom);
      EXPECT_LE(scaled_error(levels.faces(), want), 1e-13) << count << " cells from " << bottom;
    }
  }
}

TEST(GradedLevels, MirrorWhenTheTopIsThinner) {
  const Levels air = graded_levels(20, 0, 4000, 10, 600);
  const Levels sea = graded_levels(20, -4000, 0, 600, 10);
  for (int k = 0; k <= 20; ++k) EXPECT_DOUBLE_EQ(sea.faces()[k], -air.faces()[20 - k]);
}

TEST(StretchedLevels, AreUniformAtTheMeanThickness) {
  const std::vector<double> want = {1, 3, 5, 7, 9};
  EXPECT_EQ(graded_levels(4, 1, 9, 2, 2).faces(), want);
  EXPECT_EQ(tanh_levels(4, 1, 9, 2).faces(), want);
  EXPECT_EQ(tanh_levels(1, 1, 9, 8).count(), 1);
  EXPECT_LE(scaled_error(graded_levels(4, 1, 9, 2 - 1e-9, 2 + 1e-9).faces(), want), 1e-9);
  EXPECT_LE(scaled_error(tanh_levels(4, 1, 9, 2 - 1e-9).faces(), want), 1e-9);
}

TEST(StretchedLevels, MeetRandomRequestsToRounding) {
  std::mt19937 random(7);
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  for (int trial = 0; trial < 500; ++trial) {
    SCOPED_TRACE(trial);
    const int count = static_cast<int>(between(8, 300));
    const double depth = std::pow(10, between(-3, 6));
    const double bottom = between(-2, 2) * depth;
    const double top = bottom + depth;
    const double thin = depth / count * std::pow(10, between(-3, -0.5));
    const double thick = depth / count * between(1.1, 2);
    const double rounding = 4e-15 * depth;

    const Levels graded = graded_levels(count, bottom, top, thin, thick);
    const Levels tanh = tanh_levels(count, bottom, top, thin);
    for (const Levels& levels : {graded, tanh}) {
      ASSERT_EQ(levels.count(), count);
      EXPECT_EQ(levels.bottom(), bottom);
      EXPECT_EQ(levels.top(), top);
      EXPECT_NEAR(thickness(levels, 0), thin, rounding);
    }
    EXPECT_NEAR(thickness(graded, count - 1), thick, rounding);
    for (int k = 1; k < count; ++k) ASSERT_GT(thickness(tanh, k), thickness(tanh, k - 1));
  }
}

TEST(ExponentialLevels, RejectBadRequests) {
  EXPECT_TRUE(throws_with([] { return exponential_levels(0, 0, 1, 1); }, "cells, but got 0"));
  EXPECT_TRUE(throws_with([] { return exponential_levels(4, 2, 1, 1); }, "bottom 2 and top 1"));
  EXPECT_TRUE(throws_with([] { return exponential_levels(4, 0, 1, 0); }, "scale height must be positive"));
  EXPECT_TRUE(throws_with([] { return exponential_levels(4, 0, 1, not_a_number); }, "but got nan"));
}

TEST(GradedLevels, RejectImpossibleRequests) {
  EXPECT_TRUE(throws_with([] { return graded_levels(2, 0, 100, 20, 80); }, "at least 3 cells, but got 2"));
  EXPECT_TRUE(throws_with([] { return graded_levels(10, 0, 100, -1, 20); }, "bottom thickness must be"));
  EXPECT_TRUE(
      throws_with([] { return graded_levels(10, 0, 100, 1, not_a_number); }, "top thickness must be"));
  EXPECT_TRUE(throws_with([] { return graded_levels(10, 0, 100, 1, 5); }, "below the mean thickness 10"));
  EXPECT_TRUE(throws_with([] { return graded_levels(10, 0, 100, 15, 20); }, "below the mean thickness 10"));
  EXPECT_TRUE(throws_with([] { return graded_levels(10, 0, 100, 5, 95); }, "fill the depth 100"));
  EXPECT_TRUE(throws_with([] { return graded_levels(10, 0, 100, 9, 80); }, "bring the thicker end nearer"));
}

TEST(TanhLevels, RejectImpossibleRequests) {
  EXPECT_TRUE(throws_with([] { return tanh_levels(10, 0, 100, 0); }, "bottom thickness must be positive"));
  EXPECT_TRUE(throws_with([] { return tanh_levels(10, 0, 100, 11); }, "the mean thickness 10"));
  EXPECT_TRUE(throws_with([] { return tanh_levels(1, 0, 100, 50); }, "no 1 tanh levels"));
}

}  // namespace
}  // namespace fuse::testing
