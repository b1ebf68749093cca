// Host only
// The order, the stability, the constraints and the arguments of each stepper.
#include <cmath>
#include <vector>

#include "implicit/relaxation.hpp"
#include "implicit/variables.hpp"
#include "support/devices.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

auto euler_steps(const Relaxation& problem) {
  return [&](double t, double dt) { return backward_euler(problem.y, problem.whole(), t, dt); };
}

auto rosenbrock_steps(const Relaxation& problem) {
  return [&](double t, double dt) { return rosenbrock_w(problem.y, problem.whole(), t, dt); };
}

TEST(Steppers, HaveTheirOrders) {
  const Relaxation problem(cpu());
  EXPECT_NEAR(problem.order([&](double t, double dt) { return ssp_rk3(problem.y, problem.whole(), t, dt); }),
              3, 0.1);
  EXPECT_NEAR(problem.order(euler_steps(problem)), 1, 0.05);
  EXPECT_NEAR(problem.order(rosenbrock_steps(problem)), 3, 0.1);
}

TEST(Steppers, RosenbrockKeepsItsOrderWithAWrongJacobian) {
  const Relaxation problem(cpu());
  const auto wrong = [&](const auto& x, double t) {
    return Linearization{problem.diffusion()(x, t), 1.5 * identity};
  };
  EXPECT_NEAR(problem.order([&](double t, double dt) {
    return rosenbrock_w(problem.y, problem.reaction(), wrong, t, dt);
  }),
              3, 0.1);
}

TEST(Steppers, ImplicitOnesDampAStiffShock) {
  const Relaxation problem(cpu(), 1e6);
  EXPECT_LE(problem.error(10, euler_steps(problem), 0.5), 0.01);
  EXPECT_LE(problem.error(10, rosenbrock_steps(problem), 0.5), 0.01);
}

TEST(Steppers, ConstrainEachStageAndTheResult) {
  const Grid<double> grid(Columns(1), uniform_levels(1, 0, 1), cpu());
  const Two Y{make_field(grid, centers), make_field(grid, centers)};
  // The first falls through its floor at once, and the second adds up any part of it below the floor.
  const auto fall = [](const auto& y) { return Two{0 * y.a - 10, min(y.a, 0)}; };
  const auto decay = [](const auto& y) { return Two{-y.a, zero}; };
  const auto keep_positive = [](const auto& y) { return into(y.a) = max(y.a, 0); };
  const auto check = [&](const char* name, const auto& step) {
    Y.a.from_host({0.1});
    materialize(step);
    EXPECT_EQ(Y.a.to_host()[0], 0) << name;
    EXPECT_EQ(Y.b.to_host()[0], 0) << name;
  };
  check("ssp_rk3", ssp_rk3(Y, fall, 0, 1, keep_positive));
  check("ars343", ars343(Y, fall, decay, 0, 1, 1, keep_positive));
  check("rosenbrock_w", rosenbrock_w(Y, fall, decay, 0, 1, keep_positive));
}

TEST(Steppers, StepAListOfTracers) {
  const Grid<double> grid(Columns(1), uniform_levels(1, 0, 1), cpu());
  const auto filled = [&](double value) { return make_field(grid, centers).from_host({value}); };
  const Two Y{filled(2), std::vector{filled(1), filled(3), filled(5)}};
  const auto decay = [](const auto& y) {
    return Two{zero, map_state(y.b, [&](const auto& q) { return -y.a * q; })};
  };
  materialize(ssp_rk3(Y, decay, 0, 0.25));
  // Any method of three stages and third order gives this much of the exponential series.
  const double factor = 1 - 0.5 + 0.25 / 2 - 0.125 / 6;
  EXPECT_EQ(Y.a.to_host()[0], 2);
  for (int i = 0; i < 3; ++i) EXPECT_NEAR(Y.b[i].to_host()[0], (1 + 2 * i) * factor, 1e-15) << i;
}

TEST(Steppers, RefuseBadTimesAndSteps) {
  const Relaxation problem(cpu());
  const auto whole = problem.whole();
  EXPECT_TRUE(
      throws_with([&] { return ssp_rk3(problem.y, whole, 0, NAN); }, "ssp_rk3: the time and the step"));
  EXPECT_TRUE(
      throws_with([&] { return backward_euler(problem.y, whole, INFINITY, 1); }, "backward_euler: the time"));
  EXPECT_TRUE(
      throws_with([&] { return backward_euler(problem.y, whole, 0, 1, 0); }, "at least one iteration"));
  EXPECT_TRUE(
      throws_with([&] { return rosenbrock_w(problem.y, whole, 0, INFINITY); }, "rosenbrock_w: the time"));
  EXPECT_TRUE(throws_with([&] { return ars343(problem.y, whole, whole, 0, 0); }, "cannot be zero"));
}

}  // namespace
}  // namespace fuse::testing
