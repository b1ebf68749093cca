// A whole implicit-explicit step as one kernel, on both devices.
#include "implicit/relaxation.hpp"
#include "support/devices.hpp"

namespace fuse::testing {
namespace {

auto steps_of(const Relaxation& problem) {
  return
      [&](double t, double dt) { return ars343(problem.y, problem.reaction(), problem.diffusion(), t, dt); };
}

FUSE_DEVICE_SUITE(Ars343);

TEST_P(Ars343, IsOfThirdOrderInOneKernelAStep) {
  const Relaxation problem(device);
  const auto before = kernels_launched();
  EXPECT_NEAR(problem.order(steps_of(problem)), 3, 0.1);
  EXPECT_EQ(kernels_launched() - before, 120);
}

TEST_P(Ars343, DampsAStiffShock) {
  const Relaxation problem(device, 1e6);
  fused_and_unfused([&] { EXPECT_LE(problem.error(10, steps_of(problem), 0.01), 2e-3); });
}

}  // namespace
}  // namespace fuse::testing
