// Both modes through all the physics of the single-column model.
// Slow to compile
// Not in a short build
#include "single_column/physics.hpp"

#include "single_column/start.hpp"
#include "support/derivative_checks.hpp"
#include "support/devices.hpp"

namespace fuse::testing {
namespace {

FUSE_DEVICE_SUITE(Physics);

TEST_P(Physics, HasDerivativesByTheAirAndTheGround) {
  const auto model = single_column::start_perturbed<double>(12, 63, device);
  EXPECT_TRUE(has_derivatives(single_column::physics(model, 60),
                              all_of(model.air, model.ps, model.Ts, model.z0, model.wetness),
                              all_of(model.air, model.Km, model.ustar, model.heating, model.evaporation,
                                     model.rainfall, model.snowfall),
                              1e-7));
}

}  // namespace
}  // namespace fuse::testing
