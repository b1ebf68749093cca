// Ten days of the baroclinic wave, against ClimaCore.jl.
// CTest label: reference-wave
// Needs the dynamical core
#include <algorithm>
#include <cmath>
#include <string>

#include "dycore/baroclinic_jet.hpp"
#include "dycore/reference_sphere.hpp"
#include "dycore/weather.hpp"
#include "dycore/world.hpp"
#include "support/devices.hpp"

namespace fuse::testing {
namespace {

using namespace atmosphere;

constexpr double tolerance = 1e-8;

/// If the file has a line for this day or step.
void expect_weather(const DryState<Grid<double>>& Y, const ReferenceFile& file, const std::string& unit,
                    double count, int& checked) {
  for (std::size_t line = 0; line < file[unit].size(); ++line) {
    if (file[unit][line] != count) continue;
    const Weather now = weather_of(Y, Air{});
    for (const auto& [name, value] : {std::pair{"_p_low_min", now.least_pressure},
                                      {"_p_low_max", now.greatest_pressure},
                                      {"_p_surface_min", now.least_surface_pressure},
                                      {"_wind_max", now.top_wind},
                                      {"_mass", now.mass},
                                      {"_energy", now.energy}}) {
      EXPECT_NEAR(value / file[unit + name][line], 1, tolerance) << unit << " " << count << name;
    }
    ++checked;
  }
}

void expect_reference_wave(int days, const Device& device) {
  const ReferenceFile file("baroclinic_wave");
  const Grid<double> grid(cubed_sphere(sphere_of(file)), Levels(file["z_ref_f"]), device);
  const auto Y = baroclinic_jet(grid, Air{});
  const double dt = file.scalar("dt"), mass = weather_of(Y, Air{}).mass;
  const Prepared step =
      prepare_dynamics<Grid<double>>(Y, hyperviscosity(sphere_of(file)), Stepper::ars343, dt).step;
  int checked = 0, maps = 0;
  for (int done = 0; done * dt <= 86'400 * days || done <= file["step"].back(); ++done) {
    if (done > 0) step.run();
    expect_weather(Y, file, "step", done, checked);
    expect_weather(Y, file, "day", done * dt / 86'400, checked);
    ASSERT_FALSE(::testing::Test::HasFailure());
    const std::string map = "p_low_day" + std::to_string(std::lround(done * dt / 86'400));
    if (std::fmod(done * dt, 86'400) != 0 || !file.has(map)) continue;
    const std::vector<double> p = materialize(at_bottom(diagnose(Y, Air{}).p)).to_host();
    EXPECT_LE(scaled_error(p, file[map]), tolerance);
    ++maps;
  }
  EXPECT_EQ(checked, days + 1 + file["step"].size());
  EXPECT_EQ(maps, std::ranges::count_if(file.names(), [&](const std::string& name) {
              return name.starts_with("p_low_day") && std::stoi(name.substr(9)) <= days;
            }));
  EXPECT_NEAR(weather_of(Y, Air{}).mass / mass, 1, 1e-12);
}

FUSE_DEVICE_SUITE(Wave);

// A sanitizer would take hours over these.
#ifdef DYCORE_SHORT_BUILD
TEST_P(Wave, FollowsTheReferenceForADayHuge) { expect_reference_wave(1, device); }
#endif

TEST_P(Wave, FollowsTheReferenceForTenDaysHuge) {
#ifdef DYCORE_SHORT_BUILD
  GTEST_SKIP() << "a short build stops after the first day";
#endif
  expect_reference_wave(10, device);
}

TEST_P(Wave, BothSteppersAgreeAndAllocateNothing) {
  const CubedSphere sphere{.elements = 2};
  const Grid<double> grid(cubed_sphere(sphere), uniform_levels(5, 0, model_top), device);
  std::vector<std::vector<double>> densities;
  for (const Stepper stepper : {Stepper::ars343, Stepper::rosenbrock}) {
    const auto Y = baroclinic_jet(grid, Air{});
    densities.push_back(Y.rho.to_host());
    const Prepared step = prepare_dynamics<Grid<double>>(Y, hyperviscosity(sphere), stepper, 2).step;
    const auto allocated = bytes_allocated();
    for (int done = 0; done < 10; ++done) step.run();
    EXPECT_EQ(bytes_allocated(), allocated);
    densities.push_back(Y.rho.to_host());
  }
  // Both are of third order, and the columns ring with a period of minutes.
  EXPECT_GT(scaled_error(densities[1], densities[0]), 1e-4);
  EXPECT_LT(scaled_error(densities[3], densities[1]), 1e-4 * scaled_error(densities[1], densities[0]));
}

}  // namespace
}  // namespace fuse::testing
