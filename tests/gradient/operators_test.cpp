// Both modes through point operations, stencils, limiters and remapping.
// Not in a short build
#include "gradient/functions.hpp"
#include "gradient/gradient_grids.hpp"

namespace fuse::testing {
namespace {

FUSE_DEVICE_SUITE(Operators);

TEST_P(Operators, AtAPoint) {
  const auto grid = stretched_grid(device);
  const auto x = seeded_field(grid, centers, "x", 0.2, 0.8), y = seeded_field(grid, centers, "y");
  const auto s = seeded_field(grid, surface, "s");
  const auto profile = scattered(make_profile(grid, centers), 1, 2);
  const auto p = make_parameter(grid, 1.5);
  const auto z = scattered(make_field<Complex>(grid, centers), 1, 2);
  EXPECT_TRUE(formulas_have_derivatives(
      all_of(x, y, s, profile, p, z), x * y / s - p * profile + (y % x),
      sin(x) + cos(y) * tan(x) + asin(x) - acos(x) * atan(y),
      sinh(x) * cosh(y) + tanh(x) + exp(x) + exp2(y) * expm1(x),
      log(x) + log2(y) * log10(x) + log1p(x) + sqrt(y) * cbrt(x),
      erf(x) * erfc(y) + pow(x, y) + pow(y, p) + atan2(x, y) * hypot(x, y) + square(x),
      abs(x - 0.5) * sign(y) + floor(3 * y) * x,
      where(x > 0.5, x * y, s) + branch(y > 1.5, exp(x), p) + min(x, y - 1) * max(x, y - 1) +
          clamp(x, 0.4, y / 3),
      pointwise(Convert{})(x, y, Factors{2}), conj(z) * exp(z) / (z + x) * abs(z)));
}

template <class G>
void expect_stencils(const G& grid) {
  const auto x = seeded_field(grid, centers, "x"), q = seeded_field(grid, centers, "q");
  const auto f = seeded_field(grid, faces, "f", -1, 1);
  const auto b = seeded_field(grid, surface, "b");
  const auto v = make_vector<Physical3>(f);
  EXPECT_TRUE(formulas_have_derivatives(
      all_of(x, q, f, b), to_faces(x * q, bottom(set_value(b)), top(set_gradient(q))),
      to_faces(x, weight(q), extrapolate), to_centers(f, weight(f + 2)),
      grad_z(x, bottom(set_value(q)), top(set_gradient(b))),
      grad_z(f * f, bottom(extrapolate), top(set_value(b))),
      div_z(to_faces(q) * grad_z(x), bottom(set_value(b)), top(set_divergence(x))),
      div_z(make_vector<Physical3>(x), set_value(b)),
      from_below(x, set_value(b)) * from_above(q, set_value(b)), from_below3(f, set_value(b)),
      advection(v, x, bottom(set_value(b)), top(extrapolate)), flux_correction(v, x, extrapolate),
      set_boundary(stencil(centers, Blur{0.25}, window<-1, 1>(x), q), bottom(set_value(b)),
                   top(extrapolate))));
}

TEST_P(Operators, Stencils) { expect_stencils(stretched_grid(device)); }

TEST_P(Operators, StencilsOnActiveLevels) {
  const auto grid = stretched_grid(device);
  const auto first =
      make_field<int>(grid, surface).fill([](const Position& p) { return static_cast<int>(p.column); });
  expect_stencils(with_active_levels(grid, first, 12 - first));
}

TEST_P(Operators, Limiters) {
  const auto grid = stretched_grid(device);
  const auto x = seeded_field(grid, centers, "x"), y = seeded_field(grid, centers, "y");
  const auto v = make_vector<Physical3>(seeded_field(grid, faces, "w", -1, 1));
  const auto w = seeded_field(grid, faces, "v", -1, 1);
  const auto flow = make_vector<Physical3>(w);
  const auto antidiffusive = lazy(upwind3(flow, x, third_order) - upwind1(flow, x));
  const auto tendency = [](const auto& flux) { return div_z(flux, zero_flux); };
  EXPECT_TRUE(formulas_have_derivatives(all_of(x, y, w), upwind1(flow, x, set_value(y)),
                                        tendency(van_leer(flow, x, 0.1, slope::extrema, first_order)),
                                        tendency(van_leer(flow, x, 0.1, slope::harmonic, third_order)),
                                        tendency(van_leer(v, x, 0.1, slope::positive, first_order)),
                                        tendency(boris_book(antidiffusive, y, first_order)),
                                        tendency(zalesak(antidiffusive, x, y, first_order)),
                                        tendency(tvd(antidiffusive, x, flow, limiter::koren, first_order))));
}

TEST_P(Operators, PeriodicColumns) {
  const Grid<double, Periodic> grid(Columns(3), uniform_levels(9, 0, 1), device);
  const auto x = seeded_field(grid, centers, "x");
  const auto w = seeded_field(grid, faces, "w", -1, 1);
  EXPECT_TRUE(formulas_have_derivatives(all_of(x, w), div_z(upwind3(make_vector<Physical3>(w), x)),
                                        at_top(to_faces(x * x)) * x));
}

TEST_P(Operators, VectorsOverTerrain) {
  const Columns sphere = cubed_sphere({.elements = 1, .nodes = 2, .radius = 20});
  const Grid<double, Terrain> grid(sphere, uniform_levels(6, 0, 10),
                                   sphere.ground([](const Site& site) { return 1 + site.latitude / 90; }),
                                   device);
  const auto u = scattered(make_field<Covariant12>(grid, centers), 1, 2);
  const auto w = scattered(make_field<Covariant3>(grid, faces), 1, 2, 2);
  const auto both = lazy(u + to_centers(w));
  EXPECT_TRUE(formulas_have_derivatives(all_of(u, w), magnitude_squared(both), physical123(both),
                                        dot(u, contravariant12(both)),
                                        cross(curl_z(u, set_curl(zero)), contravariant3(w))));
}

TEST_P(Operators, AlongTheColumn) {
  const auto grid = stretched_grid(device);
  const auto x = seeded_field(grid, centers, "x");
  const auto f = seeded_field(grid, faces, "f");
  const auto s = seeded_field(grid, surface, "s", 2, 6);
  EXPECT_TRUE(formulas_have_derivatives(all_of(x, f, s), at_bottom(x * x) * at_top(physical3(grad_z(f))),
                                        at_level(x * s, 3) * x, at_level(f, find_first(upward, x > 1.5)),
                                        at_height(x, s), set_boundary(shift<1>(x) * x, top(set_value(s))),
                                        column_max(x * s) * column_min(f), column_sum(x * x),
                                        cumulative_sum(downward, f * f), integrate_z(x * x, s),
                                        integrate_z(upward, x * x, s) * integrate_z(downward, x)));
}

TEST_P(Operators, PressureAndRemapping) {
  const auto grid = stretched_grid(device), coarse = stretched_grid(device, 6);
  const auto ps = seeded_field(grid, surface, "ps", 0.9e5, 1e5);
  const auto T = seeded_field(grid, centers, "T", 250, 300);
  const auto sigma = make_profile(grid, faces).fill([](const Position& p) { return 1 - p.level / 14.0; });
  const auto air = with_pressure(sigma * ps);
  const auto column = with_hydrostatic_heights(on_grid(air, 29 * T), on_grid(air, 0 * ps));
  EXPECT_TRUE(formulas_have_derivatives(all_of(T, ps), integrate_p(on_grid(air, T)),
                                        d_dp(on_grid(air, T), zero_gradient), height(column, faces)));

  // The sensitivities lie on a grid with more levels than the result.
  const auto middles =
      make_field(coarse, centers).fill([](const Position& p) { return 1.03e5 - 1.7e4 * p.level; });
  const auto edges =
      make_field(coarse, faces).fill([](const Position& p) { return 8.5e4 - 1.2e4 * p.level; });
  const auto source = on_grid(air, T);
  EXPECT_TRUE(formulas_have_derivatives(
      all_of(T, ps, middles, edges),
      remap(source, pressure(air, centers), middles, remapping::log_linear, beyond::linear),
      remap(source, pressure(air, faces), edges, remapping::piecewise_constant, beyond::nearest),
      remap(source, pressure(air, faces), edges, remapping::parabolic, beyond::nearest)));
}

}  // namespace
}  // namespace fuse::testing
