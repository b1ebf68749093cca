// Both modes through the operators that read other columns.
#include <fuse/horizontal.hpp>

#include "gradient/gradient_grids.hpp"

namespace fuse::testing {
namespace {

FUSE_DEVICE_SUITE(Horizontal);

Grid<double> sphere_of(int nodes, const Device& device) {
  return {cubed_sphere({.elements = 2, .nodes = nodes, .radius = 3}), uniform_levels(3, 0, 1), device};
}

TEST_P(Horizontal, DerivativesAndDss) {
  for (const int nodes : {4, 6}) {
    const auto grid = sphere_of(nodes, device);
    const auto x = seeded_field(grid, centers, "x");
    const auto u = scattered(make_field<Covariant12>(grid, centers), 1, 2);
    EXPECT_TRUE(formulas_have_derivatives(all_of(x, u), dss(div_h(x * grad_h(x), weak)),
                                          dss(grad_h(div_h(u), weak)), curl_h(x * u), curl_h(u, weak)));
  }
}

TEST_P(Horizontal, UnderAMask) {
  const auto grid = sphere_of(3, device);
  const auto x = seeded_field(grid, centers, "x");
  const auto s = seeded_field(grid, surface, "s");
  const auto squared = lazy(x * x);
  const auto step = when(s > 1.5, into(x) = squared * dss(squared));
  EXPECT_TRUE(has_derivatives(in_order(step, step), x, x));
}

TEST_P(Horizontal, TheLimiter) {
  const auto grid = sphere_of(3, device);
  const auto rho = seeded_field(grid, centers, "rho"), old = seeded_field(grid, centers, "old");
  // In the three levels, the mean lies within the bounds, partly so, and beyond them.
  const auto q = materialize(seeded_field(grid, centers, "q", 0.5, 2.5) + 0.5 * level_index(grid, centers));
  EXPECT_TRUE(
      formulas_have_derivatives(all_of(rho, old, q), limit_tracer(rho * q, rho, neighbor_bounds(old))));
}

}  // namespace
}  // namespace fuse::testing
