// Gradients at exact zeros and ties, which changes in proportion to the values would never reach.
#include <fuse/gradient.hpp>
#include <fuse/horizontal.hpp>
#include <vector>

#include "support/devices.hpp"
#include "support/scaled_error.hpp"

namespace fuse::testing {
namespace {

using Values = std::vector<double>;

FUSE_DEVICE_SUITE(Ties);

Grid<double> unit_cells(int count, const Device& device) {
  return {Columns(1), uniform_levels(count, 0, count), device};
}

template <class Loss, class X>
Values gradient_of(const Loss& loss, const X& x) {
  return std::get<1>(value_and_gradient(loss, x)).to_host();
}

/// The slopes of a loss where each value of `x` grows a little.
template <class Loss, class X>
Values upward_differences(const Loss& loss, const X& x) {
  const Values start = x.to_host();
  const double before = reduce(loss), step = 1e-7;
  Values slopes;
  for (std::size_t index = 0; index < start.size(); ++index) {
    Values moved = start;
    moved[index] += step;
    x.from_host(moved);
    slopes.push_back((reduce(loss) - before) / step);
  }
  x.from_host(start);
  return slopes;
}

TEST_P(Ties, AHeightOnALevelAndAVanishedLayer) {
  const auto grid = unit_cells(3, device);
  const auto x = make_field(grid, centers).from_host({1, 3, 5}), dz = make_like(x).from_host({1, 0, 1});
  const auto z = make_field(grid, surface).from_host({1.5});
  EXPECT_EQ(gradient_of(sum(at_height(x, z)), z), Values{2});
  const auto content = integral(on_grid(with_thickness(dz), x));
  EXPECT_EQ(gradient_of(content, dz), x.to_host());
  x.from_host({1, NAN, 5});
  EXPECT_EQ(gradient_of(content, dz), (Values{1, 0, 5}));
}

TEST_P(Ties, TheStartOfASweepAboveInactiveLevels) {
  const auto grid = with_active_levels(unit_cells(9, device), 3, 6);
  const auto x = make_field(grid, centers);
  const auto start = make_field(grid, surface);
  EXPECT_EQ(gradient_of(sum(integrate_z(upward, x, start)), start), Values{5});
}

// A conservative remapping keeps the content, whichever faces meet.
TEST_P(Ties, FacesOfARemappingThatMeet) {
  const auto grid = unit_cells(5, device);
  const auto x = make_field(grid, centers).from_host({1, 2, 4, 8, 9});
  const auto from = make_field(grid, faces), to = make_like(from);
  const auto width = from_above(to) - from_below(to);
  const auto expect_content_kept = [&](auto method) {
    for (const Values& source : {Values{0, 1, 2, 3, 4, 5}, Values{0, 0, 2, 2, 5, 5}}) {
      for (const Values& target : {source, Values{0, 0.5, 2.5, 3, 4.5, 5}}) {
        from.from_host(source);
        to.from_host(target);
        const auto [content, by_from, by_to] =
            value_and_gradient(sum(remap(x, from, to, method) * width), from, to);
        const Values slopes = materialize(by_from + by_to).to_host();
        EXPECT_LE(scaled_error(slopes, {-1, -1, -2, -4, -1, 9}), 1e-14) << source[1] << " " << target[1];
      }
    }
  };
  expect_content_kept(remapping::piecewise_constant);
  expect_content_kept(remapping::parabolic);

  from.from_host({0, 1, 2, 3, 4, 5});
  to.from_host({0, 1, 2.4, 2.4, 4, 5});
  const auto loss = sum(x * remap(x, from, to, remapping::parabolic));
  // The lower face of the thin cell cannot rise, so the differences start a little below it.
  const Values got = gradient_of(loss, to);
  to.from_host({0, 1, 2.4 - 2e-7, 2.4, 4, 5});
  EXPECT_LE(scaled_error(got, upward_differences(loss, to)), 1e-5);
}

TEST_P(Ties, DiffusionWithoutTimeMassOrDiffusivity) {
  const auto grid = unit_cells(3, device);
  const auto x = make_field(grid, centers).from_host({1, 5, 2}), rho = make_like(x).from_host({1, 0, 1});
  const auto K = make_field(grid, faces).from_host({1, 2, 0, 1});
  const auto dt = make_field(grid, surface).from_host({1});
  const auto step =
      diffuse_z_with_budget(x, K, dt, with_density(rho), bottom(set_robin(3, 0)), top(set_value(0)));
  const auto loss = sum(step.through_bottom + column_sum(x * step.value));
  const auto expect_differences = [&] {
    const auto [value, by_rho, by_K, by_dt] = value_and_gradient(loss, rho, K, dt);
    EXPECT_LE(scaled_error(by_rho.to_host(), upward_differences(loss, rho), 1), 1e-4);
    EXPECT_LE(scaled_error(by_K.to_host(), upward_differences(loss, K), 1), 1e-4);
    EXPECT_LE(scaled_error(by_dt.to_host(), upward_differences(loss, dt), 1), 1e-4);
  };
  expect_differences();
  rho.from_host({1, 2, 1});
  dt.from_host({0});
  expect_differences();
}

TEST_P(Ties, ALimiterWhoseBoundsLeaveNoRoom) {
  const Grid<double> grid(periodic_box({{2, 2}, 2, {1, 1}}), uniform_levels(1, 0, 1), device);
  const auto one = make_field(grid, centers).fill([](const Position&) { return 1.0; }), q = materialize(one);
  const auto weight = make_like(q).fill([](const Position& at) { return at.column == 0 ? 1.0 : 0.0; });
  const auto loss = sum(weight * limit_tracer(q, one, neighbor_bounds(one)));
  EXPECT_LE(scaled_error(gradient_of(loss, q), upward_differences(loss, q)), 1e-6);
}

}  // namespace
}  // namespace fuse::testing
