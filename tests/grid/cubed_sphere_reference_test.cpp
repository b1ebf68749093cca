// CTest label: reference-tendency
// Host only
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <concepts>
#include <string>
#include <vector>

#include <fuse/grid/mesh/cubed_sphere.hpp>

#include "support/reference_file.hpp"

namespace fuse::testing {
namespace {

constexpr double tolerance = 1e-13;

double determinant(const Site& site) {
  return site.frame[0][0] * site.frame[1][1] - site.frame[0][1] * site.frame[1][0];
}

class ReferenceSphere : public ::testing::Test {
 public:
  template <std::invocable<const Site&> Property>
  [[nodiscard]] std::vector<double> each_site(Property property) const {
    std::vector<double> values(columns.count());
    for (int column = 0; column < columns.count(); ++column) values[column] = property(columns.site(column));
    return values;
  }

  const ReferenceFile file{"sphere_geometry"};
  const int nodes = static_cast<int>(file.scalar("nq"));
  const Columns columns = cubed_sphere(
      {.elements = static_cast<int>(file.scalar("ne")), .nodes = nodes, .radius = file.scalar("radius")});
};

TEST_F(ReferenceSphere, GaussLobattoRule) {
  const auto rule = detail::gauss_lobatto(nodes);
  EXPECT_LE(scaled_error(rule.points, file["gll_x"]), tolerance);
  EXPECT_LE(scaled_error(rule.weights, file["gll_w"]), tolerance);
}

TEST_F(ReferenceSphere, Positions) {
  EXPECT_LE(scaled_error(each_site([](const Site& site) { return site.latitude; }), file["lat"]), tolerance);

  // On the date line, the reference has either of -180 and 180.
  std::vector<double> longitudes = file["lon"];
  for (double& longitude : longitudes) longitude += longitude < -180 + 1e-9 ? 360 : 0;
  EXPECT_LE(scaled_error(each_site([](const Site& site) { return site.longitude; }), longitudes), tolerance);
}

TEST_F(ReferenceSphere, Frames) {
  const std::array<std::array<std::string, 2>, 2> records = {
      {{"A_east1", "A_east2"}, {"A_north1", "A_north2"}}};
  for (int row = 0; row < 2; ++row) {
    for (int i = 0; i < 2; ++i) {
      const auto entries = each_site([&](const Site& site) { return site.frame[row][i]; });
      EXPECT_LE(scaled_error(entries, file[records[row][i]]), tolerance) << records[row][i];
    }
  }
}

TEST_F(ReferenceSphere, Area) {
  double area = 0;
  for (const double part : each_site([](const Site& site) { return site.weight * determinant(site); }))
    area += part;
  EXPECT_NEAR(area / file.scalar("area"), 1, tolerance);
}

// The file holds the slopes only inside (g13, g23) = -H sigma / dz, where H is the horizontal metric.
TEST_F(ReferenceSphere, GroundSlopes) {
  const std::vector<Ground> ground = columns.ground(file["z_surface"]);
  const std::vector<double>& faces = file["z_ref_f"];
  const double top = file.scalar("z_top");
  std::vector<double> g13;
  std::vector<double> g23;
  for (std::size_t column = 0; column < ground.size(); ++column) {
    const auto& [height, slope] = ground[column];
    for (std::size_t k = 0; k + 1 < faces.size(); ++k) {
      const double decay = 1 - (faces[k] + faces[k + 1]) / 2 / top;
      const double dz = (faces[k + 1] - faces[k]) * (1 - height / top);
      g13.push_back(-(file["g11"][column] * slope[0] + file["g12"][column] * slope[1]) * decay / dz);
      g23.push_back(-(file["g12"][column] * slope[0] + file["g22"][column] * slope[1]) * decay / dz);
    }
  }
  EXPECT_LE(scaled_error(g13, file["g13_c"]), 1e-12);
  EXPECT_LE(scaled_error(g23, file["g23_c"]), 1e-12);
}

}  // namespace
}  // namespace fuse::testing
