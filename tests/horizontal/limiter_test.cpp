// The tracer limiter: its bounds, its optimality, and solid-body transport of a sharp shape.
#include <algorithm>
#include <fuse/reduce.hpp>

#include "dycore/transport.hpp"
#include "horizontal/plain_elements.hpp"
#include "support/devices.hpp"

namespace fuse::testing {
namespace {

FUSE_DEVICE_SUITE(Limiter);

TEST_P(Limiter, BoundsComeFromTheElementsThatShareANode) {
  const Grid<double> grid(cubed_sphere({3, 3}), uniform_levels(1, 0, 1), device);
  const auto q = noise(grid, 5);
  const auto bounds = materialize(neighbor_bounds(q));
  const std::vector<double> values = q.to_host();
  std::vector<double> lowest(values.size(), 9), highest(values.size(), -9);
  for (const std::vector<int>& copies : coinciding(grid.columns())) {
    for (const int own : copies) {
      for (const int other : copies) {
        for (int pair = 0; pair < 81; ++pair) {
          const int here = own / 9 * 9 + pair / 9, there = other / 9 * 9 + pair % 9;
          lowest[here] = std::min(lowest[here], values[there]);
          highest[here] = std::max(highest[here], values[there]);
        }
      }
    }
  }
  EXPECT_EQ(bounds.lowest.to_host(), lowest);
  EXPECT_EQ(bounds.highest.to_host(), highest);
}

// The nearest mixing ratios are clamp(q + shift), and bisection finds the shift that keeps the mass.
TEST_P(Limiter, GivesTheNearestValuesWithinTheBounds) {
  for (const int nodes : {2, 4, 8}) {
    const int levels = 70, size = nodes * nodes;
    const auto grid = box_grid(device, 2, 1, nodes, levels);
    const auto rho = noise(grid, 1), rho_q = noise(grid, 2);
    const std::vector<double> air = rho.to_host(), tracer = rho_q.to_host();
    EXPECT_EQ(materialize(limit_tracer(rho_q, rho, Bounds{0.0, 9.0})).to_host(), tracer);
    const std::vector<double> got = materialize(limit_tracer(rho_q, rho, Bounds{0.9, 1.2})).to_host();
    for (int part = 0; part < 2 * levels; ++part) {
      const auto at = [&](int node) { return (part / levels * size + node) * levels + part % levels; };
      const auto total = [&](const auto& density) {
        double sum = 0;
        for (int node = 0; node < size; ++node) sum += grid.columns().site(node).weight * density(at(node));
        return sum;
      };
      const double mass = total([&](int i) { return tracer[i]; }),
                   mean = mass / total([&](int i) { return air[i]; });
      double shift = 0;
      const auto limited = [&](int i) {
        return air[i] * std::clamp(tracer[i] / air[i] + shift, std::min(0.9, mean), std::max(1.2, mean));
      };
      for (int halving = 0; halving < 55; ++halving)
        shift += std::ldexp(total(limited) < mass ? 4 : -4, -halving);
      for (int node = 0; node < size; ++node)
        ASSERT_NEAR(got[at(node)], limited(at(node)), 1e-11) << nodes << " nodes";
    }
  }
}

TEST_P(Limiter, KeepsTheMassWhereTheDensityIsNotPositive) {
  const auto grid = box_grid(device, 1, 1, 2, 1);
  const auto rho_q = make_field(grid, centers).from_host({1, 5, 0, 2});
  for (const double bad : {0.0, -1.0}) {
    const auto rho = make_field(grid, centers).from_host({1, 1, bad, 1});
    EXPECT_EQ(materialize(limit_tracer(rho_q, rho, Bounds{0.0, 3.0})).to_host(), rho_q.to_host());
  }
}

TEST_P(Limiter, CommutesWithScalingTheTracerAndTheAir) {
  const auto grid = box_grid(device, 2, 1, 4, 9);
  const auto scaled = [&](unsigned seed, int exponent) {
    std::vector<double> values = noise(grid, seed).to_host();
    for (double& value : values) value = std::ldexp(value, exponent);
    return make_field(grid, centers).from_host(values);
  };
  const auto limited = [&](int air, int ratio) {
    const Bounds bounds{std::ldexp(0.9, ratio), std::ldexp(1.2, ratio)};
    std::vector<double> values =
        materialize(limit_tracer(scaled(2, air + ratio), scaled(1, air), bounds)).to_host();
    for (double& value : values) value = std::ldexp(value, -air - ratio);
    return values;
  };
  for (const auto& [air, ratio] : {std::pair{0, -47}, {0, 1021}, {1021, 0}, {-1010, 0}, {-500, -515}})
    EXPECT_EQ(limited(air, ratio), limited(0, 0)) << air << ", " << ratio;
}

TEST_P(Limiter, PassesOnANanFromAnyNode) {
  const auto grid = box_grid(device, 1, 1, 2, 1);
  const auto all_nan = [](const auto& field) {
    return std::ranges::all_of(field.to_host(), [](double value) { return std::isnan(value); });
  };
  for (int node = 0; node < 4; ++node) {
    std::vector<double> values{1, 5, 0, 2};
    values[node] = std::nan("");
    const auto q = make_field(grid, centers).from_host(values);
    const auto bounds = materialize(neighbor_bounds(q));
    EXPECT_TRUE(all_nan(bounds.lowest) && all_nan(bounds.highest)) << node;
    EXPECT_TRUE(all_nan(materialize(limit_tracer(q, noise(grid, 1), Bounds{0.0, 3.0})))) << node;
  }
  EXPECT_TRUE(all_nan(materialize(limit_tracer(noise(grid, 2), noise(grid, 1), Bounds{std::nan(""), 3.0}))));
}

TEST_P(Limiter, CarriesASlottedCylinderOverThePolesWithinItsBounds) {
  const double pi = std::numbers::pi;
  const Grid<double> grid(cubed_sphere({8, 4, 1}), uniform_levels(1, 0, 1), device);
  // The rotation is about the axis through 0 N, 0 E, and the cylinder starts on the y axis.
  const auto shape = [&](double turned) {
    return make_field(grid, centers).fill([=](const Position& p) {
      const double phi = p.latitude * pi / 180, lambda = p.longitude * pi / 180;
      const double x = std::cos(phi) * std::cos(lambda), y = std::cos(phi) * std::sin(lambda),
                   z = std::sin(phi);
      const double ahead = z * std::cos(turned) - y * std::sin(turned);
      return y * std::cos(turned) + z * std::sin(turned) > std::cos(0.7) &&
                     (std::abs(x) > 0.15 || ahead > 0.3)
                 ? 1
                 : 0.1;
    });
  };
  const auto wind = make_field<Physical12>(grid, centers).fill([=](const Position& p) {
    const double phi = p.latitude * pi / 180, lambda = p.longitude * pi / 180;
    return Physical12<double>{-std::sin(phi) * std::cos(lambda), std::sin(lambda)};
  });
  const atmosphere::Load load{.rho = make_field(grid, centers), .rho_q = shape(0)};
  materialize(load.rho, 1);
  const double mass = reduce(integral(load.rho_q));
  constexpr int steps = 500;
  const Prepared step = prepare(atmosphere::horizontal_transport(load, wind, 0.75 * pi / steps, 0));
  for (int done = 0; done < steps; ++done) step.run();

  const auto q = load.rho_q / load.rho;
  const auto [least, greatest, left, error] =
      reduce(min(q), max(q), integral(load.rho_q), integral(abs(q - shape(0.75 * pi))));
  EXPECT_GE(least, 0.1 - 1e-13);
  EXPECT_LE(greatest, 1 + 1e-13);
  EXPECT_GT(greatest, 0.95);
  EXPECT_NEAR(left / mass, 1, 1e-13);
  // Had it stayed where it was, the error would be twice what it holds above the background.
  EXPECT_LT(error, 0.4 * (mass - 0.4 * pi));
}

TEST_P(Limiter, LetsHyperviscosityDampAHarmonicAtItsRate) {
  const Grid<double> grid(cubed_sphere({.elements = 4, .nodes = 4, .radius = 1}), uniform_levels(1, 0, 1),
                          device);
  const auto shape = make_field(grid, centers).fill([](const Position& p) {
    return std::sin(p.latitude * std::numbers::pi / 180);
  });
  const atmosphere::Load load{.rho = make_field(grid, centers), .rho_q = make_field(grid, centers)};
  materialize(into(load.rho) = 3, into(load.rho_q) = 3 * (2 + shape));
  const double mass = reduce(integral(load.rho_q));
  constexpr int steps = 20;
  constexpr double dt = 0.5, nu = 1e-6;
  const Prepared step =
      prepare(atmosphere::horizontal_transport(load, make_field<Physical12>(grid, centers), dt, nu));
  for (int done = 0; done < steps; ++done) step.run();

  // The Laplacian of this harmonic is -2 times itself.
  const double amplitude =
      reduce(integral((load.rho_q / load.rho - 2) * shape)) / reduce(integral(square(shape)));
  EXPECT_NEAR((1 - amplitude) / (4 * nu * dt * steps), 1, 0.02);
  EXPECT_NEAR(reduce(integral(load.rho_q)) / mass, 1, 1e-13);
}

}  // namespace
}  // namespace fuse::testing
