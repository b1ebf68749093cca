// Derivatives, the cross product and DSS, against closed forms and plain loops.
#include <fuse/reduce.hpp>

#include "horizontal/plain_elements.hpp"
#include "support/devices.hpp"
#include "support/small_grid.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

FUSE_DEVICE_SUITE(Horizontal);

/// With x and y as fractions of a box of 6 by 6.
template <class Real>
void expect_exact_for_polynomials(const Device& device, int nodes, int levels, double tolerance) {
  const auto grid = box_grid<Real>(device, 2, 3, nodes, levels);
  const int n = nodes - 1;
  const auto table = [&](auto f) {
    return make_field(grid, centers).fill([=](const Position& p) {
      return f(p.x / 6, p.y / 6) * (1 + p.level % 3);
    });
  };
  const auto s = table([=](double x, double y) { return std::pow(x * y, n); });
  const auto s_x = table([=](double x, double y) { return n * std::pow(x * y, n - 1) * y / 6; });
  const auto s_y = table([=](double x, double y) { return n * std::pow(x * y, n - 1) * x / 6; });
  const auto u = make_vector<Physical12>(s, 2 * s);
  const auto errors = make_vector<Physical123>(
      magnitude_squared(physical12(grad_h(s)) - make_vector<Physical12>(s_x, s_y)),
      square(div_h(u) - s_x - 2 * s_y), square(component<3>(physical3(curl_h(u))) - 2 * s_x + s_y));
  for (const auto& error : materialize(errors).to_host())
    ASSERT_LE(std::sqrt(error[0] + error[1] + error[2]), tolerance);
}

TEST_P(Horizontal, DerivativesAreExactForPolynomials) {
  for (int nodes = 2; nodes <= 8; ++nodes) {
    // The tallest elements do not fit in shared memory.
    for (const int levels : {1, 10, 63, 300}) {
      SCOPED_TRACE(::testing::Message() << nodes << " nodes, " << levels << " levels");
      expect_exact_for_polynomials<double>(device, nodes, levels, 1e-12);
      expect_exact_for_polynomials<float>(device, nodes, levels, 1e-4);
    }
  }
}

TEST_P(Horizontal, WeakFormsAreTheAdjointsOfStrongOnes) {
  for (const int nodes : {2, 4, 5}) {
    const Grid<double> grid(cubed_sphere({2, nodes, 1}), uniform_levels(3, 0, 1), device);
    const auto s = noise(grid, 1, faces);
    const auto u = make_vector<Contravariant12>(noise(grid, 2, faces), noise(grid, 3, faces));
    const auto [by_parts, size, net] = reduce(integral(s * div_h(u, weak) + dot(grad_h(s), u)),
                                              integral(abs(s * div_h(u, weak))), integral(div_h(u, weak)));
    EXPECT_LE(std::abs(by_parts) + std::abs(net), 1e-14 * size);
  }
}

TEST_P(Horizontal, SurfaceValuesHaveDerivativesToo) {
  const Grid<double> grid(cubed_sphere({4, 7, 2}), uniform_levels(2, 0, 1), device);
  const auto phi = latitude(grid) * (std::numbers::pi / 180);
  // Solid rotation, and a harmonic of degree 1 on a sphere of radius 2.
  const auto vorticity = component<3>(curl_h(make_vector<Physical12>(cos(phi), 0)));
  const auto [spin, laplacian] =
      reduce(max(abs(vorticity - sin(phi))), max(abs(div_h(grad_h(sin(phi))) + 0.5 * sin(phi))));
  EXPECT_LT(spin, 1e-4);
  EXPECT_LT(laplacian, 1e-3);
}

TEST_P(Horizontal, CrossProductIsTheSameInEveryBasis) {
  const Columns sphere = cubed_sphere({2, 3, 1});
  const Grid<double, Terrain> grid(sphere, uniform_levels(3, 0, 1),
                                   sphere.ground([](const Site& site) { return site.latitude / 400; }),
                                   device);
  const auto a = materialize(make_vector<Physical123>(noise(grid, 1), noise(grid, 2), noise(grid, 3)));
  const auto b = materialize(make_vector<Physical12>(noise(grid, 4), -noise(grid, 5)));
  const auto u = a.to_host();
  const auto v = b.to_host();
  for (const auto& got :
       {materialize(cross(a, b)).to_host(), materialize(physical123(cross(covariant123(a), b))).to_host()}) {
    for (std::size_t i = 0; i < u.size(); ++i) {
      ASSERT_NEAR(got[i][0], -u[i][2] * v[i][1], 1e-13);
      ASSERT_NEAR(got[i][1], u[i][2] * v[i][0], 1e-13);
      ASSERT_NEAR(got[i][2], u[i][0] * v[i][1] - u[i][1] * v[i][0], 1e-13);
    }
  }
}

TEST_P(Horizontal, DssAveragesTheCopiesOfEachNode) {
  const auto check = [&](const Columns& columns, const std::vector<std::vector<int>>& nodes) {
    for (const int levels : {1, 40}) {
      const auto x = noise(Grid<double>(columns, uniform_levels(levels, 0, 1), device), 7);
      const std::vector<double> want = plain_dss(columns, nodes, x.to_host());
      materialize(x, dss(x));
      const std::vector<double> got = x.to_host();
      EXPECT_LE(scaled_error(got, want), 1e-15);
      for (const auto& copies : nodes)
        ASSERT_EQ(got[copies.front() * std::size_t{1} * levels],
                  got[copies.back() * std::size_t{1} * levels]);
      materialize(x, dss(x));
      EXPECT_EQ(x.to_host(), got);
    }
  };
  for (int nodes = 2; nodes <= 8; ++nodes) {
    for (const int elements : {1, 2, 3}) {
      SCOPED_TRACE(::testing::Message() << elements << " elements of " << nodes << " nodes");
      const Columns sphere = cubed_sphere({elements, nodes}),
                    box = periodic_box({{elements, 2}, nodes, {1, 4}});
      ASSERT_EQ(coinciding(sphere).size(), 6 * std::pow(elements * (nodes - 1), 2) + 2);
      check(sphere, coinciding(sphere));
      check(box, coinciding(box, 1, 4));
    }
  }
}

TEST_P(Horizontal, BadGridsAreRefused) {
  const auto x = ramp_field(small_grid(device));
  EXPECT_TRUE(throws_with([&] { return grad_h(x); }, "grad_h needs elements"));
  EXPECT_TRUE(throws_with([&] { return dss(x); }, "dss needs elements"));
  EXPECT_TRUE(throws_with([] { return periodic_box({{0, 2}}); }, "but got 0 x 2"));
  EXPECT_TRUE(throws_with([] { return periodic_box({{1, 2}, 9}); }, "2 to 8 nodes"));
  EXPECT_TRUE(throws_with([] { return periodic_box({{1, 2}, 4, {1, -1}}); }, "positive, finite size"));
  EXPECT_TRUE(throws_with([] { return periodic_box({{50'000, 50'000}}); }, "more than"));
}

}  // namespace
}  // namespace fuse::testing
