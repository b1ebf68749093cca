// Host only
// The order in which elements are dealt out to ranks.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <fuse/grid/mesh/cubed_sphere.hpp>
#include <fuse/grid/mesh/element_curve.hpp>
#include <fuse/grid/mesh/periodic_box.hpp>
#include <vector>

namespace fuse::testing {
namespace {

/// With two nodes along an edge, an element's columns are its corners.
int common_corners(const Columns& columns, int first, int second) {
  int count = 0;
  for (int pair = 0; pair < 16; ++pair) {
    const Site a = columns.site(4 * first + pair / 4), b = columns.site(4 * second + pair % 4);
    const bool same_meridian =
        std::abs(std::remainder(a.longitude - b.longitude, 360)) < 1e-9 || std::abs(a.latitude) > 90 - 1e-9;
    count += same_meridian && std::hypot(a.latitude - b.latitude, a.x - b.x, a.y - b.y) < 1e-9 ? 1 : 0;
  }
  return count;
}

void expect_unbroken(const Columns& columns, int least_corners) {
  std::vector<int> curve = detail::element_curve(columns);
  for (std::size_t place = 1; place < curve.size(); ++place)
    EXPECT_GE(common_corners(columns, curve[place - 1], curve[place]), least_corners) << "at " << place;
  std::ranges::sort(curve);
  ASSERT_EQ(curve.size(), columns.count() / 4);
  for (int place = 0; place < columns.count() / 4; ++place) EXPECT_EQ(curve[place], place);
}

TEST(ElementCurve, CrossesAnEdgeAtEachStepOverTheSphere) {
  for (const int elements : {1, 2, 3, 4, 5, 6, 7, 11, 16, 30})
    expect_unbroken(cubed_sphere({elements, 2}), 2);
}

TEST(ElementCurve, NeverJumpsInABox) {
  for (int east = 1; east < 12; ++east) {
    for (int north = 1; north < 12; ++north) expect_unbroken(periodic_box({{east, north}, 2, {1, 1}}), 1);
  }
}

TEST(ElementCurve, FillsSquaresOneAfterAnother) {
  const std::vector<int> curve = detail::element_curve(periodic_box({{16, 16}, 2, {1, 1}}));
  const auto square = [&](int place) { return curve[place] % 16 / 4 + 4 * (curve[place] / 64); };
  for (int place = 0; place < 256; ++place) EXPECT_EQ(square(place), square(place / 16 * 16));
}

}  // namespace
}  // namespace fuse::testing
