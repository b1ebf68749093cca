// The figures that a run reports about the atmosphere.
#pragma once

#include <fuse/fuse.hpp>
#include <fuse/reduce.hpp>

#include "dycore/surface_pressure.hpp"

namespace atmosphere {

struct Weather {
  double least_surface_pressure;
  /// The extremes of the pressure in the lowest cell.
  double least_pressure;
  double greatest_pressure;
  double top_wind;
  double mass;
  double energy;
};

template <fuse::State State>
Weather weather_of(const State& Y, const Air& air) {
  using namespace fuse;
  const auto p = lazy(diagnose(Y, air).p, "p");
  const auto [p_surface, p_least, p_greatest, wind_squared, mass, energy] =
      reduce(min(surface_pressure(p, p / (air.R * Y.rho), air)), min(at_bottom(p)), max(at_bottom(p)),
             max(magnitude_squared(physical12(Y.uh))), integral(Y.rho), integral(Y.rho_e));
  return {p_surface, p_least, p_greatest, std::sqrt(wind_squared), mass, energy};
}

}  // namespace atmosphere
