// Host only
#include <fuse/grid/mesh/gauss_lobatto.hpp>

#include <gtest/gtest.h>

#include <cmath>

#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

TEST(GaussLobatto, IncludesBothEnds) {
  for (int count = 2; count <= 8; ++count) {
    EXPECT_EQ(detail::gauss_lobatto(count).points.front(), -1);
    EXPECT_EQ(detail::gauss_lobatto(count).points.back(), 1);
  }
  EXPECT_TRUE(throws_with([] { return detail::gauss_lobatto(1); }, "at least 2 points, but got 1"));
}

TEST(GaussLobatto, IntegratesPolynomialsExactly) {
  for (int count = 2; count <= 8; ++count) {
    const auto rule = detail::gauss_lobatto(count);
    for (int power = 0; power <= 2 * count - 3; ++power) {
      double integral = 0;
      for (int i = 0; i < count; ++i) integral += rule.weights[i] * std::pow(rule.points[i], power);
      EXPECT_NEAR(integral, power % 2 == 0 ? 2.0 / (power + 1) : 0, 4e-15) << count << " points, x^" << power;
    }
  }
}

TEST(GaussLobatto, DifferentiatesPolynomialsExactly) {
  for (int count = 2; count <= 8; ++count) {
    const auto rule = detail::gauss_lobatto(count);
    for (int power = 1; power < count; ++power) {
      for (int i = 0; i < count; ++i) {
        double slope = 0;
        for (int j = 0; j < count; ++j) slope += rule.derivative[i][j] * std::pow(rule.points[j], power);
        EXPECT_NEAR(slope, power * std::pow(rule.points[i], power - 1), 1e-13)
            << count << " points, x^" << power;
      }
    }
  }
}

}  // namespace
}  // namespace fuse::testing
