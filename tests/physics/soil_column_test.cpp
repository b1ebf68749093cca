// The soil example: its budget, its steady state, and plain loops that take the same steps.
#include <cmath>
#include <cstddef>
#include <vector>

#include "implicit/dense.hpp"
#include "soil/richards.hpp"
#include "support/devices.hpp"
#include "support/scaled_error.hpp"

namespace fuse::testing {
namespace {

using Values = std::vector<double>;

constexpr soil::Soil loam;
constexpr int levels = 12;
constexpr double hour = 3600;

double saturation(double theta) { return (theta - loam.theta_r) / (loam.theta_s - loam.theta_r); }

double head(double theta) {
  return -std::pow(std::pow(saturation(theta), loam.n / (1 - loam.n)) - 1, 1 / loam.n) / loam.alpha;
}

/// In terms of the head, where the example uses the saturation.
double conductivity(double theta) {
  const double m = 1 - 1 / loam.n, suction = -loam.alpha * head(theta), base = 1 + std::pow(suction, loam.n);
  return loam.K_s * std::pow(1 - std::pow(suction, loam.n - 1) / std::pow(base, m), 2) /
         std::pow(base, m / 2);
}

/// Cells thin toward the surface.
double face(int k) { return -std::pow(1 - static_cast<double>(k) / levels, 1.4); }

Values plain_residual(const Values& theta, const Values& old, double rain, double dt) {
  Values downward(levels + 1, rain), residual(levels);
  downward[0] = conductivity(theta[0]);
  for (int k = 1; k < levels; ++k) {
    const double slope = (head(theta[k]) - head(theta[k - 1])) / ((face(k + 1) - face(k - 1)) / 2);
    downward[k] = (conductivity(theta[k]) + conductivity(theta[k - 1])) / 2 * (slope + 1);
  }
  for (int k = 0; k < levels; ++k)
    residual[k] = theta[k] - old[k] - dt * (downward[k + 1] - downward[k]) / (face(k + 1) - face(k));
  return residual;
}

/// Newton's method with a Jacobian from finite differences.
Values plain_step(const Values& old, double rain, double dt) {
  Values theta = old;
  for (int pass = 0; pass < 12; ++pass) {
    const Values residual = plain_residual(theta, old, rain, dt);
    Dense jacobian = dense_zeros(levels, levels);
    for (int j = 0; j < levels; ++j) {
      Values moved = theta;
      moved[j] += 1e-8;
      const Values changed = plain_residual(moved, old, rain, dt);
      for (int i = 0; i < levels; ++i) jacobian[i][j] = (changed[i] - residual[i]) / 1e-8;
    }
    const Values correction = dense_solve(jacobian, residual);
    for (int k = 0; k < levels; ++k) theta[k] -= correction[k];
  }
  return theta;
}

struct Plot {
  Plot(const Device& device, const Values& rates)
      : grid(Columns(static_cast<int>(rates.size())), stretched(), device) {
    rain.from_host(rates);
    theta.fill([](const Position& at) { return 0.3 + 0.05 * std::cos(4 * at.z); });
  }

  static Levels stretched() {
    Values edges(levels + 1);
    for (int k = 0; k <= levels; ++k) edges[k] = face(k);
    return Levels(edges);
  }

  void run(int steps, double dt) const {
    const auto step = soil::richards_step(theta, drained, loam, rain, dt);
    for (int done = 0; done < steps; ++done) materialize(step);
  }

  [[nodiscard]] Values column(std::ptrdiff_t index) const {
    const Values all = theta.to_host();
    return {all.begin() + index * levels, all.begin() + (index + 1) * levels};
  }

  [[nodiscard]] double water(int index) const {
    const Values content = column(index);
    double total = 0;
    for (int k = 0; k < levels; ++k) total += content[k] * (face(k + 1) - face(k));
    return total;
  }

  Grid<double> grid;
  Field<Grid<double>, Centers> theta = make_field(grid, centers, "theta");
  Field<Grid<double>, Surface> rain = make_field(grid, surface, "rain");
  Field<Grid<double>, Surface> drained = make_field(grid, surface, "drained");
};

FUSE_DEVICE_SUITE(SoilColumn);

TEST_P(SoilColumn, ConservesWaterInOneKernelAStep) {
  const Values rates = {0, 1e-7, 1e-6};
  const Plot plot(device, rates);
  const double start = plot.water(0);
  const auto before = kernels_launched();
  plot.run(96, hour);
  EXPECT_EQ(kernels_launched() - before, 96);
  const Values drained = plot.drained.to_host();
  EXPECT_GT(drained[2], 0.1);
  for (int column = 0; column < 3; ++column)
    EXPECT_NEAR(plot.water(column) - start, rates[column] * 96 * hour - drained[column], 2e-15) << column;
}

TEST_P(SoilColumn, SettlesWhereTheConductivityEqualsTheRain) {
  const Values contents = {0.36, 0.39, 0.42};
  const Plot plot(device, {conductivity(contents[0]), conductivity(contents[1]), conductivity(contents[2])});
  // Steps can be long once the wetting front has reached the bottom.
  plot.run(120, 3 * hour);
  plot.run(40, 240 * hour);
  for (int column = 0; column < 3; ++column)
    EXPECT_LE(scaled_error(plot.column(column), Values(levels, contents[column])), 1e-12) << column;
}

TEST_P(SoilColumn, MatchesPlainLoops) {
  const Values rates = {0, 2e-7, 1e-6};
  fused_and_unfused([&] {
    const Plot plot(device, rates);
    const Values start = plot.column(0);
    plot.run(8, hour);
    for (int column = 0; column < 3; ++column) {
      Values theta = start;
      double drained = 0;
      for (int step = 0; step < 8; ++step) {
        theta = plain_step(theta, rates[column], hour);
        drained += hour * conductivity(theta[0]);
      }
      EXPECT_LE(scaled_error(plot.column(column), theta), 1e-13) << column;
      EXPECT_NEAR(plot.drained.to_host()[column], drained, 1e-12 * drained) << column;
    }
  });
}

}  // namespace
}  // namespace fuse::testing
