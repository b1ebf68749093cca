// What `baroclinic_wave --sensitivity` prints and writes.
#pragma once

#include <cmath>
#include <cstdio>
#include <fuse/io/write.hpp>

#include "dycore/files.hpp"
#include "dycore/settings.hpp"
#include "dycore/storm_sensitivity.hpp"

namespace atmosphere {

/// `start` is the state `steps` before the end. Returns whether the model bears the gradient out.
inline bool report_sensitivity(const Settings& settings, const fuse::CubedSphere& sphere,
                               const DryState<StormSensitivity::Grid>& start, Stepper stepper, int steps) {
  using namespace fuse;
  std::printf("Taking the gradient of the storm's pressure back through %d steps.\n", steps);
  std::fflush(stdout);
  const StormSensitivity storm =
      storm_sensitivity(start, hyperviscosity(sphere), stepper, settings.dt, steps);
  std::printf(
      "The storm has %.2f hPa. A gust of up to %g m/s changes that by %.6g Pa, and by %.6g Pa as "
      "predicted.\n",
      storm.pressure / 100, gust_speed, storm.simulated, storm.predicted);

  OutputOptions options = output_options(settings, sphere);
  options.append = false;
  options.overwrite = settings.overwrite;
  options.overwrite_after = 1;
  const char* units = "Pa s m-4";
  Output(settings.sensitivity,
         {output_variable(storm.surface_pressure, {"ps", "Pa", "surface pressure", "surface_air_pressure"}),
          output_variable(storm.by_wind, {"by_ua", units, "sensitivity to the earlier eastward wind"},
                          {"by_va", units, "sensitivity to the earlier northward wind"})},
         options)
      .write(static_cast<double>(settings.steps_for(settings.days)) * settings.dt);

  // A centred difference is wrong by the square of the gust, and by the rounding of the pressure.
  const bool agrees = std::fabs(storm.simulated - storm.predicted) <= 1e-4 * storm.predicted + 1e-8;
  if (!agrees) std::puts("FAILED: the gradient does not predict what the gust does.");
  return agrees;
}

}  // namespace atmosphere
