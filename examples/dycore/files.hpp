// The model's NetCDF files: its terrain, and its output.
#pragma once

#include <algorithm>
#include <cmath>
#include <fuse/io/read.hpp>
#include <fuse/io/write.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "dycore/hyperviscosity.hpp"
#include "dycore/settings.hpp"
#include "dycore/surface_pressure.hpp"
#include "dycore/world.hpp"

namespace atmosphere {

/// Reads the heights of the ground. The elements' polynomials would oscillate over any feature that is
/// narrower than a few nodes, so such features are smoothed away. A missing height is the sea.
inline std::vector<fuse::Ground> read_terrain(const fuse::Columns& columns, const fuse::CubedSphere& sphere,
                                              const std::string& path, const std::string& name) {
  const fuse::NetcdfVariable variable(path, name);
  if (variable.level_count() != 1)
    throw std::invalid_argument("--terrain needs one level of heights, but has " + variable.describe());
  return columns.ground(fuse::interpolate_netcdf(
      columns, path, name,
      {.as_height = true, .at_least = 0, .missing_in_file = 0, .radius = 4 * node_spacing(sphere)}));
}

/// The latitudes and longitudes are as closely spaced as the nodes, and at most 2.5 degrees apart.
inline fuse::OutputOptions output_options(const Settings& settings, const fuse::CubedSphere& sphere) {
  const int half_circle = std::max(72, 2 * sphere.elements * (sphere.nodes - 1));
  const bool append = !settings.restart.empty();
  return {.latitudes = half_circle + 1,
          .longitudes = 2 * half_circle,
          .append = append,
          .overwrite = settings.overwrite && !append,
          .overwrite_after = 2,  // The first record is only the initial state.
          .title = "baroclinic_wave",
          .attributes = setting_attributes(settings)};
}

template <fuse::AnyGrid Grid>
fuse::Output open_output(const Settings& settings, const fuse::CubedSphere& sphere, const DryState<Grid>& Y,
                         const std::optional<Water<Grid>>& water) {
  using namespace fuse;
  const Air air;
  const auto p = lazy(diagnose(Y, air).p, "p");
  const auto T = lazy(p / (air.R * Y.rho), "T");
  std::vector variables{
      output_variable(surface_pressure(p, T, air), {"ps", "Pa", "surface pressure", "surface_air_pressure"}),
      output_variable(p, {"pa", "Pa", "pressure", "air_pressure"}),
      output_variable(T, {"ta", "K", "temperature", "air_temperature"}),
      output_variable(Y.uh + to_centers(Y.u3), {"ua", "m s-1", "eastward wind", "eastward_wind"},
                      {"va", "m s-1", "northward wind", "northward_wind"},
                      {"wa", "m s-1", "upward wind", "upward_air_velocity"})};
  if (water) {
    variables.push_back(output_variable(water->rho_q / Y.rho, {"hus", "1", "vapour", "specific_humidity"}));
    variables.push_back(
        output_variable(water->fallen, {"rain", "kg m-2", "rain so far", "precipitation_amount"}));
  }
  return {settings.output, variables, output_options(settings, sphere)};
}

}  // namespace atmosphere
