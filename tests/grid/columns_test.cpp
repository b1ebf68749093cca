// Host only
#include <fuse/grid/columns.hpp>

#include <gtest/gtest.h>

#include <array>
#include <limits>
#include <vector>

#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

TEST(Columns, CountedOnesStandAtTheDefaultSite) {
  const Columns columns(2147483647);
  EXPECT_EQ(columns.count(), 2147483647);
  const Site site = columns.site(2147483646);
  EXPECT_EQ(site.latitude, 0);
  EXPECT_EQ(site.longitude, 0);
  EXPECT_EQ(site.frame[0], (std::array<double, 2>{1, 0}));
  EXPECT_EQ(site.frame[1], (std::array<double, 2>{0, 1}));
  EXPECT_EQ(site.weight, 1);
}

TEST(Columns, MayBeEmpty) {
  EXPECT_TRUE(Columns(0).ground(std::vector<double>{}).empty());
  EXPECT_EQ(Columns(std::vector<Site>{}).count(), 0);
}

TEST(Columns, IndependentOnesHaveLevelGround) {
  const Columns columns(std::vector<Site>{{.latitude = 10}, {.latitude = -30}});
  const std::vector<Ground> ground = columns.ground([](const Site& site) { return 2 * site.latitude; });
  ASSERT_EQ(ground.size(), 2);
  EXPECT_EQ(ground[0].height, 20);
  EXPECT_EQ(ground[1].height, -60);
  for (const Ground& each : ground) EXPECT_EQ(each.slope, (std::array<double, 2>{0, 0}));
}

TEST(Columns, RejectBadCountsAndIndices) {
  EXPECT_TRUE(throws_with([] { return Columns(-1); }, "columns, but got -1"));
  EXPECT_TRUE(throws_with([] { return Columns(2147483648); }, "columns, but got 2147483648"));
  EXPECT_TRUE(throws_with([] { return Columns(3).site(3); }, "no column 3 among 3"));
  EXPECT_TRUE(throws_with([] { return Columns(3).site(-1); }, "no column -1"));
}

TEST(Columns, RejectBadSites) {
  const auto with = [](const Site& site) { return [=] { return Columns(std::vector<Site>{{}, site}); }; };
  EXPECT_TRUE(throws_with(with({.latitude = infinity}), "latitude must be finite, but column 1 has inf"));
  EXPECT_TRUE(throws_with(with({.longitude = -infinity}), "longitude must be finite, but column 1 has -inf"));
  EXPECT_TRUE(throws_with(with({.frame = {{{1, infinity}, {0, 1}}}}), "frame must be finite"));
  EXPECT_TRUE(throws_with(with({.frame = {{{0, 2}, {1, 0}}}}), "determinant, but column 1 has -2"));
  EXPECT_TRUE(throws_with(with({.frame = {{{1, 2}, {1, 2}}}}), "determinant, but column 1 has 0"));
  EXPECT_TRUE(throws_with(with({.weight = 0}), "weight must be positive"));
}

TEST(Columns, RejectBadHeights) {
  EXPECT_TRUE(throws_with([] { return Columns(3).ground({1, 2}); }, "each of 3 columns, but got 2"));
  EXPECT_TRUE(throws_with([] { return Columns(2).ground({1, infinity}); }, "column 1 has inf"));
}

}  // namespace
}  // namespace fuse::testing
