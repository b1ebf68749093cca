// The strongest storm that the moist case can make, in a box with the spacing of 30 elements on the sphere.
// Needs the dynamical core
#include <algorithm>
#include <cmath>
#include <fuse/horizontal.hpp>
#include <fuse/reduce.hpp>

#include "dycore/baroclinic_jet.hpp"
#include "dycore/world.hpp"
#include "support/devices.hpp"

namespace fuse::testing {
namespace {

using namespace atmosphere;

constexpr int levels = 63;
constexpr double element = 307e3;

/// The equator's first state is hot below and cold above. This makes it nearly saturated at all heights, with
/// no more vapour than the warmest sea can give it, and saturates one spot.
double vapour(const Position& at) {
  const auto [p, T, rho, u] = jet_at(at, Air{});
  const double saturated = Air{}.R / 461.5 * 610.78 / p * std::exp(2.5e6 / 461.5 * (1 / 273.16 - 1 / T));
  const double distance = std::hypot(at.x - 2 * element, at.y - 2 * element) / 150e3;
  return rho * std::min(0.022, (0.9 + 0.3 * std::exp(-distance * distance)) * saturated);
}

double strongest_updraft(const Device& device, double dt) {
  using Grid = fuse::Grid<double>;
  const Grid grid(periodic_box({.elements = {4, 4}, .size = {4 * element, 4 * element}}),
                  uniform_levels(levels, 0, model_top), device);
  const auto Y = baroclinic_jet(grid, Air{});
  const Water<Grid> water{make_field(grid, centers).fill(vapour), make_field(grid, surface),
                          make_field(grid, surface)};
  const Hyperviscosity nu = moist_hyperviscosity({.elements = 30});
  const Process dynamics = prepare_dynamics<Grid>(Y, nu, Stepper::ars343, dt),
                physics = prepare_physics<Grid>(Y, &water, nu, dt);
  double strongest = 0;
  for (int step = 0; step * dt < 5 * 3600; ++step) {
    dynamics.step.run();
    physics.step.run();
    strongest = std::max(strongest, reduce(max(component<3>(physical3(Y.u3)))));
  }
  return strongest;
}

FUSE_DEVICE_SUITE(Storm);

// A sanitizer would take too long over it.
TEST_P(Storm, StaysWithinTheCourantLimitAndHardlyDependsOnTheStepHuge) {
  const double w = strongest_updraft(device, 150);
  EXPECT_GT(w, 3);
  EXPECT_LT(w * 150 / (model_top / levels), 2);
  EXPECT_NEAR(strongest_updraft(device, 75) / w, 1, 0.1);
}

}  // namespace
}  // namespace fuse::testing
