// Host only
#include <fuse/grid/levels.hpp>

#include <gtest/gtest.h>

#include <limits>
#include <vector>

#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

TEST(Levels, KeepTheGivenFaces) {
  const Levels levels({-2, 0.5, 7});
  EXPECT_EQ(levels.count(), 2);
  EXPECT_EQ(levels.faces(), (std::vector<double>{-2, 0.5, 7}));
  EXPECT_EQ(levels.bottom(), -2);
  EXPECT_EQ(levels.top(), 7);
}

TEST(Levels, RejectBadFaces) {
  const auto from = [](const std::vector<double>& faces) { return [=] { return Levels(faces); }; };
  EXPECT_TRUE(throws_with(from({}), "at least 2 faces, but got 0"));
  EXPECT_TRUE(throws_with(from({1}), "at least 2 faces, but got 1"));
  EXPECT_TRUE(throws_with(from(std::vector<double>(65537)), "1 to 65535 cells, but got 65536"));
  EXPECT_TRUE(throws_with(from({0, 2, 2}), "face 1 is at 2 and face 2 is at 2"));
  EXPECT_TRUE(throws_with(from({0, 2, 1e-9}), "face 2 is at 1e-09"));
  EXPECT_TRUE(throws_with(from({0, not_a_number, 2}), "finite, but face 1 is at nan"));
  EXPECT_TRUE(throws_with(from({0, infinity}), "finite, but face 1 is at inf"));
}

TEST(UniformLevels, AreEvenlySpaced) {
  EXPECT_EQ(uniform_levels(4, -1, 1).faces(), (std::vector<double>{-1, -0.5, 0, 0.5, 1}));
}

TEST(UniformLevels, EndExactlyWhereAsked) {
  for (const int count : {1, 3, 63, 65535}) {
    const Levels levels = uniform_levels(count, -0.1, 0.3);
    EXPECT_EQ(levels.count(), count);
    EXPECT_EQ(levels.bottom(), -0.1);
    EXPECT_EQ(levels.top(), 0.3);
  }
}

TEST(UniformLevels, RejectBadCountsAndRanges) {
  EXPECT_TRUE(throws_with([] { return uniform_levels(0, 0, 1); }, "cells, but got 0"));
  EXPECT_TRUE(throws_with([] { return uniform_levels(-3, 0, 1); }, "cells, but got -3"));
  EXPECT_TRUE(throws_with([] { return uniform_levels(2147483647, 0, 1); }, "but got 2147483647"));
  EXPECT_TRUE(throws_with([] { return uniform_levels(4, 5, 5); }, "bottom 5 and top 5"));
  EXPECT_TRUE(throws_with([] { return uniform_levels(4, 0, infinity); }, "top inf"));
  EXPECT_TRUE(throws_with([] { return uniform_levels(4, not_a_number, 1); }, "bottom nan"));
  EXPECT_TRUE(throws_with([] { return uniform_levels(100, 1e16, 1e16 + 2); }, "must increase"));
}

}  // namespace
}  // namespace fuse::testing
