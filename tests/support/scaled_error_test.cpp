// Host only
#include "support/scaled_error.hpp"

#include <gtest/gtest.h>

#include <limits>
#include <vector>

namespace fuse::testing {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

TEST(ScaledError, DividesTheLargestDifferenceByTheScale) {
  EXPECT_EQ(scaled_error({2, -4}, {1, -4}), 0.25);
  EXPECT_EQ(scaled_error({2, -4}, {1, -4}, 2), 0.5);
  EXPECT_EQ(scaled_error(std::vector<float>{2, -4}, std::vector<double>{1, -4}), 0.25);
}

TEST(ScaledError, DemandsExactZeros) {
  EXPECT_EQ(scaled_error({0, 0}, {0, 0}), 0);
  EXPECT_EQ(scaled_error({0, 1e-300}, {0, 0}), infinity);
}

TEST(ScaledError, NeverPassesOtherSizesOrNonFiniteNumbers) {
  EXPECT_EQ(scaled_error({1, 2}, {1, 2, 3}), infinity);
  for (const double bad : {not_a_number, infinity}) {
    EXPECT_EQ(scaled_error({1, bad, 3}, {1, 2, 3}), infinity);
    EXPECT_EQ(scaled_error({1, 2, 3}, {1, bad, 3}), infinity);
    EXPECT_EQ(scaled_error({1, bad, 3}, {1, bad, 3}), infinity);
    EXPECT_EQ(scaled_error({1, 2, 3}, {1, 2, 3}, bad), infinity);
  }
}

}  // namespace
}  // namespace fuse::testing
