// Both modes through groups of statements, masks, loops, extra axes, views and other grids.
// Not in a short build
#include <algorithm>

#include "gradient/functions.hpp"
#include "gradient/gradient_grids.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

FUSE_DEVICE_SUITE(Control);

template <class X>
auto mixed(const X& x, const X& y) {
  return x + 0.1 * sin(y) * at_top(x);
}

TEST_P(Control, GroupsAndIncrements) {
  const auto grid = stretched_grid(device);
  const auto x = seeded_field(grid, centers, "x"), y = seeded_field(grid, centers, "y"),
             z = seeded_field(grid, centers, "z");
  const auto kept = make_local(grid, centers);
  const auto shared = lazy(mixed(x, y));
  const auto work =
      in_order(into(kept) = shared, together(into(x) += shared, into(y) = x, into(x) -= kept * z),
               together(in_order(into(z) = shared, into(z) += z * z), into(x) = z), into(y) += shared);
  fused_and_unfused([&] { EXPECT_TRUE(has_derivatives(work, all_of(x, y, z), all_of(x, y, z))); });
}

TEST_P(Control, MasksAndLoops) {
  const auto grid = stretched_grid(device, 5, 70);
  const auto x = seeded_field(grid, centers, "x"), y = seeded_field(grid, centers, "y"),
             c = seeded_field(grid, centers, "c");
  const auto s = seeded_field(grid, surface, "s");
  const auto counts =
      make_field<int>(grid, surface).fill([](const Position& p) { return static_cast<int>(p.column) - 2; });
  const auto pass = together(into(x) = mixed(y, c), into(y) = mixed(x, x) - 0.1);
  const auto state = all_of(x, y, s);
  fused_and_unfused([&] {
    EXPECT_TRUE(has_derivatives(repeat(counts, pass), all_of(state, c), state));
    EXPECT_TRUE(has_derivatives(
        in_order(when(s > 1.3, in_order(pass, when(s > 1.6, repeat(2, pass)), pass)), when(s < 1.5, pass)),
        all_of(state, c), state));
    EXPECT_TRUE(has_derivatives(
        repeat_until(s > 4, 600, in_order(repeat(7, when(s > 2, pass)), into(s) += s * s / 4)),
        all_of(state, c), state));
  });
}

TEST_P(Control, WhatDoesNotCountGivesNoNan) {
  const auto whole = stretched_grid(device);
  const auto grid = partly_active(whole);
  const auto x = make_field(whole, centers).fill([](const Position& p) {
    return p.column == 3 || (p.column == 1 && p.level < 2) ? NAN : 2 + p.z;
  });
  const auto sign = make_field(whole, centers).fill([](const Position& p) { return p.level % 3 - 1.0; });
  const auto y = seeded_field(whole, centers, "y"), z = seeded_field(whole, centers, "z"),
             w = seeded_field(whole, centers, "w");
  const auto p = make_parameter(whole, 1.5);
  const auto root = lazy(sqrt(p * sign) / sign);
  const auto work = together(into(y) = where(sign > 0, root + log(sign * p), 1),
                             when(is_finite(at_bottom(x)), into(z) = scan(centers, upward, Fade{}, x * p)),
                             into(w) = diffuse_z(on_grid(grid, x * p), 1.0, 0.5));
  EXPECT_TRUE(has_derivatives(work, all_of(x, sign, p, z, w), all_of(y, z, w)));
}

TEST_P(Control, AnExtraAxis) {
  const auto grid = stretched_grid(device, 6);
  const ExtraAxis bands(11);
  const auto tau = scattered(make_field(grid, centers, bands, "tau"), 0.1, 0.2);
  const auto x = seeded_field(grid, centers, "x");
  const auto mu = seeded_field(grid, surface, "mu");
  const auto solar = make_table(grid, {11}, std::vector<double>{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  const auto beam = lazy(lookup(solar, axis_index(grid, bands)) * exp(-integrate_z(downward, tau * x) / mu));
  auto items = axis_split(tau * x);
  std::ranges::rotate(items, items.begin() + 2);
  EXPECT_TRUE(formulas_have_derivatives(
      all_of(tau, x, mu, solar), axis_sum(beam), scan(centers, upward, Fade{}, tau, mu) * at_top(tau),
      axis_join(items), solve(band_matrix<-1>(centers, x, 5 + tau, -1), x)));
  const auto work = in_order(when(mu > 1.5, into(tau) = tau * x),
                             repeat(3, together(into(tau) += tau * tau / x, into(x) += axis_sum(tau))));
  EXPECT_TRUE(has_derivatives(work, all_of(tau, x), all_of(tau, x)));
}

TEST_P(Control, ViewsAndOtherLevels) {
  const auto lower = stretched_grid(device, 4), whole = stretched_grid(device, 9),
             upper = stretched_grid(device, 5);
  const auto a = seeded_field(lower, centers, "a"), b = seeded_field(upper, centers, "b"),
             c = seeded_field(whole, centers, "c");
  const auto joined = concat(whole, along_levels, a, b);
  const auto part = slice(lower, c, 0, 2);
  EXPECT_TRUE(formulas_have_derivatives(
      all_of(a, b, c), to_faces(concat(whole, along_levels, a * a, exp(b)), extrapolate) * at_top(c)));
  EXPECT_TRUE(formulas_have_derivatives(all_of(a, c),
                                        slice(lower, to_centers(to_faces(c * c, extrapolate)), 0, 5) * a));
  EXPECT_TRUE(has_derivatives(into(joined) = joined * c, joined, joined));
  const auto dc = make_like(c), da = make_like(a);
  EXPECT_TRUE(throws_with([&] { return adjoint(into(a) = part * a, by_input(c, dc), of_output(a, da)); },
                          "also use that memory"));
}

TEST_P(Control, MovingLayersInFloatWithColumnsFastest) {
  const auto whole = stretched_grid<float, Flat, ColumnsFastest>(device);
  const auto dz = seeded_field(whole, centers, "dz"), x = seeded_field(whole, centers, "x");
  const auto time = make_parameter(whole, 0.7);
  const auto grid = with_thickness(dz);
  const auto q = on_grid(grid, x);
  const auto tendency = [](const auto& y, const auto& t) {
    return div_z(grad_z(y), zero_flux) + cos(t) * height(y.grid(), centers);
  };
  EXPECT_TRUE(has_derivatives(ssp_rk3(q, tendency, on_grid(grid, time), 0.1), all_of(dz, x, time), x));
}

}  // namespace
}  // namespace fuse::testing
