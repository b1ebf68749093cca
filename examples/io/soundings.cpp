// Reads columns of temperature and humidity, and writes their potential temperature, buoyancy frequency and
// precipitable water, all from one kernel.
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fuse/fuse.hpp>
#include <fuse/io/read.hpp>
#include <fuse/io/write.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "atmosphere/air.hpp"
#include "io/sample_file.hpp"
#include "support/command_line.hpp"

namespace {

using namespace fuse;

constexpr atmosphere::Air air;
constexpr double kappa = air.R / (air.cv + air.R);

void diagnose_file(const std::string& input, const std::string& output, bool overwrite,
                   const Device& device) {
  const NetcdfVariable humidity(input, "q");
  // The grid's heights are placeholders that only count the layers. The true heights follow from the
  // pressure.
  const int layers = static_cast<int>(humidity.level_count());
  const Grid<double> grid(humidity.columns(), uniform_levels(layers, 0, layers), device);
  const auto q = read_netcdf(make_field(grid, centers), input, "q");
  const auto p_half = read_netcdf(make_field(grid, faces), input, "pressure_hl");
  const auto T_half = read_netcdf(make_field(grid, faces), input, "temperature_hl");

  // clang-format off
  const auto rise     = [](const auto& x) { return component<3>(grad_z(x)); };
  const auto p        = lazy(to_centers(p_half), "p");
  const auto T        = lazy(to_centers(T_half), "T");
  const auto mass     = lazy(-rise(p_half) / air.g, "mass");
  const auto dz       = lazy(mass * air.R * T * (1 + 0.608 * q) / p, "dz");
  const auto theta    = T * pow(1e5 / p, kappa);
  const auto N2       = lazy(air.g / T * (rise(T_half) / dz + air.g * kappa / air.R), "N2");
  // clang-format on

  const auto theta_out = make_field(grid, centers), N2_out = make_field(grid, centers),
             N_out = make_field(grid, centers), z_out = make_field(grid, centers),
             p_out = make_field(grid, centers);
  const auto water = make_field(grid, surface);
  materialize(into(theta_out) = theta, into(N2_out) = N2, into(N_out) = sqrt(max(N2, 0)), into(p_out) = p,
              into(z_out) = to_centers(integrate_z(upward, dz)), into(water) = integrate_z(q * mass));

  Output(output,
         {output_variable(theta_out, {"theta", "K", "potential temperature", "air_potential_temperature"}),
          output_variable(N_out, {"N", "s-1", "buoyancy frequency, or 0 where unstable",
                                  "brunt_vaisala_frequency_in_air"}),
          output_variable(N2_out, {"N2", "s-2", "its square", "square_of_brunt_vaisala_frequency_in_air"}),
          output_variable(water,
                          {"prw", "kg m-2", "precipitable water", "atmosphere_mass_content_of_water_vapor"}),
          output_variable(p_out, {"p", "Pa", "pressure", "air_pressure"}),
          output_variable(z_out, {"height", "m", "height above the ground", "height"})},
         {.overwrite = overwrite, .title = "soundings"})
      .write(0);
  std::printf("wrote %lld columns of %d levels to %s\n", static_cast<long long>(grid.columns().count()),
              layers, output.c_str());
}

/// Checks the program on isothermal columns, for which all three results have closed forms.
bool diagnose_sample(const Device& device) {
  constexpr int columns = 2, layers = 4;
  constexpr double T = 250, q = 0.002;
  const std::vector<double> pressures{0, 25e3, 50e3, 75e3, 1e5, 0, 25e3, 50e3, 75e3, 1e5};
  const examples::SampleFile sample({{"column", columns}, {"level", layers}, {"half_level", layers + 1}});
  sample.add("pressure_hl", {0, 2}, "Pa", pressures);
  sample.add("temperature_hl", {0, 2}, "K", std::vector(pressures.size(), T));
  sample.add("q", {0, 1}, "1", std::vector(std::size_t{columns} * layers, q));
  const std::string output = sample.path() + ".out";
  diagnose_file(sample.path(), output, false, device);
  const auto starts_with = [&](const char* name, double expected) {
    return std::abs(NetcdfVariable(output, name).values().at(0) / expected - 1) < 1e-12;
  };
  return starts_with("theta", T * std::pow(1 / 0.875, kappa)) && starts_with("prw", q * 1e5 / air.g) &&
         starts_with("N", air.g / std::sqrt((air.cv + air.R) * T));
}

}  // namespace

int main(int count, char** arguments) {
  std::string input, output;
  bool overwrite = false, quick = false;
  examples::CommandLine flags("soundings",
                              "Computes potential temperature, buoyancy frequency and precipitable water.");
  flags.add_positional("INPUT", input,
                       "NetCDF with q on levels, and pressure_hl and temperature_hl between them");
  flags.add_positional("OUTPUT", output, "the NetCDF file to write");
  flags.add_device();
  flags.add_switch("--overwrite", overwrite, "replace the output if it exists");
  flags.add_switch("--quick", quick, "use a tiny file of its own, and check the results");
  return flags.run(count, arguments, [&] {
    if (quick != input.empty() || quick != output.empty())
      throw std::invalid_argument("give an input and an output, or --quick alone; try --help");
    if (quick) return diagnose_sample(flags.device());
    if (std::error_code missing; std::filesystem::equivalent(input, output, missing))
      throw std::invalid_argument("the output would replace the input");
    if (!overwrite && std::filesystem::exists(output))
      throw std::invalid_argument("'" + output + "' already exists; give --overwrite to replace it");
    diagnose_file(input, output, overwrite, flags.device());
    return true;
  });
}
