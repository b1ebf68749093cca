// Takes the gradient of a storm's pressure back through the steps of the dynamics.
#include "dycore/storm_sensitivity.hpp"

#include <fuse/gradient.hpp>

#include "dycore/dynamics.hpp"
#include "dycore/surface_pressure.hpp"

namespace atmosphere {

StormSensitivity storm_sensitivity(const DryState<StormSensitivity::Grid>& start, const Hyperviscosity& nu,
                                   Stepper stepper, double dt, int steps) {
  using namespace fuse;
  const Air air;
  const auto grid = start.rho.grid();
  const auto Y = make_like(start);
  const auto step = dynamics_step(Y, nu, stepper, dt, air);
  const auto p = lazy(diagnose(Y, air).p, "p");
  const auto ps = surface_pressure(p, p / (air.R * Y.rho), air);

  // A gust adds its kinetic energy, so that it leaves the temperature as it is.
  const auto gust = make_field<Physical12<double>>(grid, centers, "gust");
  const auto blown = lazy(start.uh + covariant12(dss(gust)), "blown");
  const auto gain = 0.5 * start.rho * (magnitude_squared(blown) - magnitude_squared(start.uh));
  const auto begin = into(Y) =
      Atmosphere{.rho = start.rho, .rho_e = start.rho_e + gain, .uh = blown, .u3 = start.u3};
  const auto forecast = [&, prepared = prepare(step)] {
    materialize(begin);
    for (int done = 0; done < steps; ++done) prepared.run();
  };

  // The storm is where the pressure lies within 5 hPa of the lowest, and it counts most at its centre.
  forecast();
  const auto map = materialize(ps);
  const auto depth = max(reduce(min(map)) + 500 - map, 0);
  const auto weight = materialize(depth / reduce(integral(depth)));
  const auto storm = integral(weight * ps);

  materialize(begin);
  const auto [pressure, by_state] = value_and_gradient(over_steps(steps, step), storm, Y);
  const auto by_gust = make_sensitivity(gust);
  materialize(adjoint(begin, by_input(gust, by_gust), of_output(Y, by_state)));

  // The gradient of an integral is the volume that each point stands for.
  const auto [mass, volume] = value_and_gradient(integral(start.rho), start.rho);
  const auto by_wind = materialize(by_gust / volume);

  const auto direction = by_wind * (gust_speed / std::sqrt(reduce(max(magnitude_squared(by_wind)))));
  const auto pressure_after = [&](double sign) {
    materialize(gust, sign * direction);
    forecast();
    return reduce(storm);
  };
  return {pressure, map, by_wind, reduce(sum(dot(by_gust, direction))),
          (pressure_after(1) - pressure_after(-1)) / 2};
}

}  // namespace atmosphere
