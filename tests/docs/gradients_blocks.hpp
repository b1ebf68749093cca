// Runs the manual's code on gradients, against closed forms.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <fuse/gradient.hpp>
#include <vector>

namespace fuse::testing::gradients_blocks {

#include "blocks/gradients/plain_loops_1_declarations.inc"

inline Field<Grid<double>, Centers> filled(const Grid<double>& grid, const std::vector<double>& values) {
  return make_field(grid, centers).from_host(values);
}

inline Grid<double> one_column_of(int cells) { return {Columns(1), uniform_levels(cells, 0, cells), cpu()}; }

// A step divides the difference between two cells by 1 + 2 K dt, which is 2.
TEST(GradientsPage, GivesTheGradientOfALoss) {
  const Grid<double> grid = one_column_of(2);
  const auto T = filled(grid, {-4, 4}), observed = filled(grid, {0, 0});
  const double dt = 5;
#include "blocks/gradients/the_gradient_of_a_loss_1.inc"
  EXPECT_NEAR(loss, 8, 1e-13);
  EXPECT_NEAR(by_K, -80, 1e-12);
  EXPECT_NEAR(by_T.to_host()[1], 2, 1e-13);
}

TEST(GradientsPage, PassesThroughManySteps) {
  const Grid<double> grid = one_column_of(1);
  const auto T = filled(grid, {0}), observed = filled(grid, {1}), misfit = filled(grid, {0});
  const auto K = make_parameter(grid, 0.1), outside = make_parameter(grid, 0.0);
  const double dt = 0.5;
  std::vector<double> forcing;
  double value = 0, slope = 0, want = 0, want_slope = 0;
  for (int n = 0; n < 100; ++n) {
    // The top lies half a cell away, so the link is 2 K dt, which is K.
    value = (value + 0.1 * forcing.emplace_back(std::sin(n))) / 1.1;
    slope = (slope + forcing.back() - value) / 1.1;
    want += (value - 1) * (value - 1);
    want_slope += 2 * (value - 1) * slope;
  }
#include "blocks/gradients/many_time_steps_1.inc"
  EXPECT_NEAR(loss, want, 1e-11);
  EXPECT_NEAR(by_K, want_slope, 1e-11);
}

TEST(GradientsPage, HasBothModesAndPlainLoops) {
  const Grid<double> grid = one_column_of(2);
  const auto x = filled(grid, {1, 2}), y = filled(grid, {0, 0}), water = filled(grid, {3, 5});
  const auto p = make_parameter(grid, 3.0), share = make_parameter(grid, 0.25);
#include "blocks/gradients/tangents_and_adjoints_1.inc"
  EXPECT_EQ(dy.to_host(), (std::vector<double>{6, 12}));
  EXPECT_EQ(of_x.to_host(), dy.to_host());
  EXPECT_EQ(of_p.to_host(), std::vector<double>{5});
#include "blocks/gradients/plain_loops_1.inc"
  EXPECT_EQ(total, 6);
  EXPECT_EQ(by_share, -8);
}

}  // namespace fuse::testing::gradients_blocks
