// CTest label: reference-jacobian
// The atmosphere's Jacobian and its solve, against ClimaCore.jl.
#include "atmosphere/jacobian.hpp"

#include <cstddef>
#include <string>
#include <vector>

#include "support/devices.hpp"
#include "support/reference_file.hpp"
#include "tendency/reference_atmosphere.hpp"
#include "tendency/reference_grid.hpp"

namespace fuse::testing {
namespace {

template <class U3Rho, class U3Energy, class U3U1, class U3U2, class U3U3, class RhoU3, class EnergyU3>
struct NamedBlocks {
  U3Rho u3_rho;
  U3Energy u3_rhoe;
  U3U1 u3_u1;
  U3U2 u3_u2;
  U3U3 u3_u3;
  RhoU3 rho_u3;
  EnergyU3 rhoe_u3;
};

/// In the file's order: all rows of the lowest band first.
template <class F>
std::vector<double> by_band(const F& block) {
  const auto rows = block.to_host();
  std::vector<double> values;
  for (int band = 0; band < F::Value::size; ++band) {
    for (const auto& row : rows) values.push_back(row[band]);
  }
  return values;
}

FUSE_DEVICE_SUITE(Jacobian);

TEST_P(Jacobian, BlocksAndSolutionMatchTheReference) {
  const ReferenceFile file("jacobian_terrain");
  const auto grid = reference_grid<Grid<double, Terrain>>(file, device);
  const auto Y = state_of(file, grid);
  const auto b = state_of(file, grid, "b_");
  const auto B = file.scalar("dtgamma") * atmosphere::implicit_system(Y, air_of(file)).jacobian - identity;
  // The variables are rho, rho_e, u1, u2 and u3.
  const NamedBlocks blocks{B.block<4, 0>(), B.block<4, 1>(), B.block<4, 2>(), B.block<4, 3>(),
                           B.block<4, 4>(), B.block<0, 4>(), B.block<1, 4>()};
  EXPECT_EQ((B.block<2, 2>().factor), -1);

  fused_and_unfused([&] {
    const auto got = materialize(blocks);
    EXPECT_LE(scaled_error(by_band(got.u3_rho), file["u3_rho"]), 1e-11);
    EXPECT_LE(scaled_error(by_band(got.u3_rhoe), file["u3_rhoe"]), 1e-11);
    EXPECT_LE(scaled_error(by_band(got.u3_u1), file["u3_u1"]), 1e-11);
    EXPECT_LE(scaled_error(by_band(got.u3_u2), file["u3_u2"]), 1e-11);
    EXPECT_LE(scaled_error(by_band(got.u3_u3), file["u3_u3"]), 1e-11);
    EXPECT_LE(scaled_error(by_band(got.rho_u3), file["rho_u3"]), 1e-11);
    EXPECT_LE(scaled_error(by_band(got.rhoe_u3), file["rhoe_u3"]), 1e-11);

    const auto x = make_like(Y), want = state_of(file, grid, "x_");
    const auto before = kernels_launched();
    materialize(x, solve(B, b));
    EXPECT_EQ(kernels_launched() - before == 1, !detail::thread_options().unfused);
    EXPECT_LE(scaled_error(x.rho.to_host(), want.rho.to_host()), 1e-11);
    EXPECT_LE(scaled_error(x.rho_e.to_host(), want.rho_e.to_host()), 1e-11);
    EXPECT_LE(scaled_error(components(x.uh.to_host()), components(want.uh.to_host())), 1e-11);
    EXPECT_LE(scaled_error(components(x.u3.to_host()), components(want.u3.to_host())), 1e-11);
  });
}

}  // namespace
}  // namespace fuse::testing
