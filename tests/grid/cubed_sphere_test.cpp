// Host only
#include <fuse/grid/mesh/cubed_sphere.hpp>

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

#include "support/scaled_error.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

constexpr double radians = std::numbers::pi / 180;

double area_error(int elements, int nodes) {
  const Columns columns = cubed_sphere({.elements = elements, .nodes = nodes, .radius = 1});
  double area = 0;
  for (int column = 0; column < columns.count(); ++column) {
    const auto [latitude, longitude, frame, weight, x, y] = columns.site(column);
    area += weight * (frame[0][0] * frame[1][1] - frame[0][1] * frame[1][0]);
  }
  return std::abs(area / (4 * std::numbers::pi) - 1);
}

TEST(CubedSphere, HasOneColumnPerNode) {
  const Columns columns = cubed_sphere({.elements = 30});
  EXPECT_EQ(columns.count(), 86400);
  EXPECT_EQ(fuse::detail::elements_of(columns).per_edge, 30);
  EXPECT_EQ(fuse::detail::elements_of(columns).nodes_per_edge, 4);
  EXPECT_EQ(fuse::detail::elements_of(columns).radius, 6.371e6);
}

TEST(CubedSphere, AreaConvergesAtTheOrderOfTheRule) {
  for (const int nodes : {2, 3, 4}) {
    EXPECT_NEAR(std::log2(area_error(8, nodes) / area_error(16, nodes)), 2 * nodes - 2, 0.1) << nodes;
  }
  EXPECT_LE(area_error(6, 8), 1e-13);
}

// A pole is a corner of four elements when their number is even, and else the middle of one.
TEST(CubedSphere, PolesHaveLongitudeZero) {
  for (int elements = 1; elements <= 7; ++elements) {
    const Columns columns = cubed_sphere({.elements = elements, .nodes = 5});
    int poles = 0;
    for (int column = 0; column < columns.count(); ++column) {
      const Site site = columns.site(column);
      EXPECT_GT(site.longitude, -180);
      EXPECT_LE(site.longitude, 180);
      if (std::abs(site.latitude) < 90) continue;
      EXPECT_EQ(site.longitude, 0);
      ++poles;
    }
    EXPECT_EQ(poles, elements % 2 == 0 ? 8 : 2) << elements;
  }
}

TEST(CubedSphere, SlopesMatchTheGradientOfSmoothGround) {
  const Columns columns = cubed_sphere({.elements = 7, .nodes = 8, .radius = 1});
  const std::vector<Ground> ground = columns.ground([](const Site& site) {
    return std::cos(radians * site.latitude) * std::sin(radians * site.longitude);
  });
  std::vector<double> got;
  std::vector<double> want;
  for (int column = 0; column < columns.count(); ++column) {
    const Site site = columns.site(column);
    const double east = std::cos(radians * site.longitude);
    const double north = -std::sin(radians * site.latitude) * std::sin(radians * site.longitude);
    for (int i = 0; i < 2; ++i) {
      got.push_back(ground[column].slope[i]);
      want.push_back(east * site.frame[0][i] + north * site.frame[1][i]);
    }
  }
  EXPECT_LE(scaled_error(got, want), 1e-7);
}

TEST(CubedSphere, APlateauHasNoSlope) {
  for (const Ground& ground : cubed_sphere({.elements = 2}).ground([](const Site&) { return 1234.5; })) {
    EXPECT_EQ(ground.slope, (std::array<double, 2>{0, 0}));
  }
}

TEST(CubedSphere, RejectsBadDescriptions) {
  const auto from = [](const CubedSphere& sphere) { return [=] { return cubed_sphere(sphere); }; };
  EXPECT_TRUE(throws_with(from({.elements = 0}), "per panel edge, but got 0"));
  EXPECT_TRUE(throws_with(from({.elements = 2, .nodes = 1}), "per element edge, but got 1"));
  EXPECT_TRUE(throws_with(from({.elements = 2, .nodes = 9}), "per element edge, but got 9"));
  EXPECT_TRUE(throws_with(from({.elements = 2, .radius = -1}), "radius, but got -1"));
  EXPECT_TRUE(throws_with(from({.elements = 2, .radius = std::nan("")}), "radius, but got nan"));
  EXPECT_TRUE(throws_with(from({.elements = 5000}), "has 2400000000 columns"));
  EXPECT_TRUE(throws_with(from({.elements = std::numeric_limits<int>::max()}), "holds at most 2147483647"));
}

}  // namespace
}  // namespace fuse::testing
