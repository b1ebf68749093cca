// How a storm's surface pressure depends on the wind at an earlier time. A file in compiled/ compiles it.
#pragma once

#include <fuse/fuse.hpp>

#include "dycore/world.hpp"

namespace atmosphere {

struct StormSensitivity {
  using Grid = fuse::Grid<double>;
  /// The mean surface pressure of the storm, in Pa.
  double pressure;
  fuse::Field<Grid, fuse::Surface> surface_pressure;
  /// The change of that mean in Pa, for 1 m/s more of the earlier wind in each cubic metre.
  fuse::Field<Grid, fuse::Centers, fuse::Physical12<double>> by_wind;
  /// The change that the gradient predicts for a gust in its own direction, and the one that the model gives.
  double predicted;
  double simulated;
};

/// The largest speed of that gust, in m/s.
inline constexpr double gust_speed = 0.01;

/// The storm is the deepest low after so many `steps` from `start`.
StormSensitivity storm_sensitivity(const DryState<StormSensitivity::Grid>& start, const Hyperviscosity& nu,
                                   Stepper stepper, double dt, int steps);

}  // namespace atmosphere
