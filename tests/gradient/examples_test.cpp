// Both modes through the examples' schemes.
// Not in a short build
#include "atmosphere/cloudy_sky.hpp"
#include "atmosphere/implicit_tendency.hpp"
#include "atmosphere/mountain_world.hpp"
#include "atmosphere/rainy_columns.hpp"
#include "atmosphere/tracers.hpp"
#include "gradient/gradient_grids.hpp"
#include "ocean/shelf_sea.hpp"
#include "qubit/ensemble.hpp"
#include "soil/richards.hpp"

namespace fuse::testing {
namespace {

FUSE_DEVICE_SUITE(Examples);

TEST_P(Examples, TheTendency) {
  const atmosphere::Air air;
  const auto grid = atmosphere::mountain_world<double>({.elements = 1, .levels = 20}, device);
  const auto Y = atmosphere::restless_atmosphere(grid, air), Yt = make_like(Y);
  EXPECT_TRUE(has_derivatives(into(Yt) = atmosphere::implicit_tendency(Y, air), Y, Yt));
}

TEST_P(Examples, WarmRainBesideDryColumns) {
  const auto grid = atmosphere::rainy_world<double>({.elements = 1, .levels = 30}, device);
  const auto [rho, exner, Y] = atmosphere::rainy_columns(grid);
  const auto rate = make_field(grid, surface, "rate");
  EXPECT_TRUE(has_derivatives(atmosphere::kessler(Y, rate, rho, exner, 300), all_of(Y, rho, exner),
                              all_of(Y, rate), 1e-6));
}

TEST_P(Examples, SunlightBesideTheNight) {
  const auto grid = atmosphere::sunlit_world<double>({.elements = 1, .levels = 12}, device);
  const ExtraAxis spectrum(5);
  const atmosphere::CloudySky sky(grid.columns(), grid.levels(), 5,
                                  atmosphere::CloudySky::Daylight::one_side);
  const auto optics = atmosphere::make_optics(grid, spectrum, sky);
  const auto sun = atmosphere::make_sunlight(grid, spectrum, sky);
  const auto F = atmosphere::make_fluxes(grid);
  EXPECT_TRUE(has_derivatives(atmosphere::two_stream(F, optics, sun), all_of(optics, sun), F, 1e-6));
}

TEST_P(Examples, OceanMixingBesideLand) {
  const auto [water, flow, forcing] = ocean::shelf_sea<double>(26, 12, device);
  // Noise makes the water overturn in several layers.
  materialize(into(water.T) += seeded_field(water.T.grid(), centers, "noise", 0, 3));
  const auto depth = make_field(water.T.grid(), surface, "depth");
  EXPECT_TRUE(has_derivatives(ocean::vertical_mixing(water, depth, flow, forcing, 600),
                              all_of(water, flow.dz, flow.u, forcing), all_of(water, depth), 1e-6));
}

TEST_P(Examples, SoilWaterByItsParameters) {
  const Grid<double> grid(Columns(4), uniform_levels(15, -1, 0), device);
  const auto theta = seeded_field(grid, centers, "theta", 0.2, 0.3);
  const auto rain = seeded_field(grid, surface, "rain", 1e-7, 1e-6),
             drained = seeded_field(grid, surface, "out");
  const auto alpha = seeded_field(grid, surface, "alpha", 3, 4);
  const auto n = make_parameter(grid, 1.56), K_s = make_parameter(grid, 2.89e-6);
  const auto loam = make_record<soil::Soil>(0.078, 0.43, alpha, n, K_s, 1e-3);
  EXPECT_TRUE(has_derivatives(repeat(3, soil::richards_step(theta, drained, loam, rain, 1800)),
                              all_of(theta, drained, rain, alpha, n, K_s), all_of(theta, drained)));
}

TEST_P(Examples, TheQubitInFixedSteps) {
  const auto grid = qubit::ensemble_grid(3, device);
  const auto rho = scattered(qubit::ground_state(grid), -1, 1);
  const auto w = seeded_field(grid, surface, "w");
  const auto L = make_sparse_matrix(grid, qubit::unknowns, qubit::liouvillian().entries()),
             Lt = make_sparse_matrix(grid, qubit::unknowns, qubit::drive().entries());
  EXPECT_TRUE(
      has_derivatives(ssp_rk3(rho, qubit::master_equation(L, Lt, 0.5, w), 0.3, 0.01), all_of(rho, w), rho));
}

}  // namespace
}  // namespace fuse::testing
