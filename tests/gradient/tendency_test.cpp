// The gradient of the atmosphere's tendency, against that of JAX.
// CTest label: reference-gradient
#include "atmosphere/imbalance.hpp"
#include "atmosphere/implicit_tendency.hpp"
#include "support/derivative_checks.hpp"
#include "support/devices.hpp"
#include "tendency/reference_atmosphere.hpp"
#include "tendency/reference_grid.hpp"

namespace fuse::testing {
namespace {

FUSE_DEVICE_SUITE(TendencyGradient);

TEST_P(TendencyGradient, MatchesJaxInOneKernel) {
  const ReferenceFile file("implicit_tendency_terrain"), jax("tendency_gradient");
  const auto grid = reference_grid<Grid<double, Terrain>>(file, device);
  const auto Y = state_of(file, grid), want = state_of(jax, grid, "by_");
  const auto loss = sum(atmosphere::imbalance(atmosphere::implicit_tendency(Y, air_of(file))));
  fused_and_unfused([&] {
    const auto [value, got] = value_and_gradient(loss, Y);
    EXPECT_NEAR(value / jax.scalar("loss"), 1, 1e-10);
    EXPECT_LE(scaled_error(got.rho.to_host(), want.rho.to_host()), 1e-10);
    EXPECT_LE(scaled_error(got.rho_e.to_host(), want.rho_e.to_host()), 1e-10);
    EXPECT_LE(scaled_error(components(got.uh.to_host()), components(want.uh.to_host())), 1e-10);
    EXPECT_LE(scaled_error(components(got.u3.to_host()), components(want.u3.to_host())), 1e-10);
  });

  const auto kernels_of = [&](const auto& call) {
    const std::int64_t before = kernels_launched();
    static_cast<void>(call());
    return kernels_launched() - before;
  };
  EXPECT_EQ(kernels_of([prepared = prepare_gradient(loss, Y)] { return prepared.run(); }),
            kernels_of([&] { return reduce(loss); }));
}

}  // namespace
}  // namespace fuse::testing
