// Float kernels that use every kind of expression, with numbers written as doubles. It is compiled to PTX
// alone.
#include <fuse/horizontal.hpp>
#include <fuse/reduce.hpp>
#include <vector>

#include "atmosphere/implicit_tendency.hpp"
#include "atmosphere/tracers.hpp"

using namespace fuse;
using FloatGrid = Grid<float, Terrain>;

void tendencies(const FloatGrid& grid) {
  const auto Y = atmosphere::make_atmosphere(grid);
  const std::vector tracers{make_field(grid, centers)};
  materialize(together(into(Y) = atmosphere::implicit_tendency(Y, {}),
                       into(tracers) += atmosphere::tracer_tendencies(tracers, Y.rho, Y.u3, {})));
}

double operators(const FloatGrid& grid) {
  const auto [x, y, uh, w] = atmosphere::make_atmosphere(grid);
  const auto low = upwind1(w, x, set_value(0.5));
  const auto extra = upwind3(w, x, third_order) - low;
  const auto flux = boris_book(extra, x, first_order) + zalesak(extra, x, y, first_order) +
                    tvd(extra, x, w, limiter::koren, first_order) +
                    van_leer(w, x, 0.1, slope::harmonic, first_order);
  const auto maths =
      0.5 * exp(x) + log(y) / 3 + pow(x, 0.7) + sqrt(y) + tanh(x) + atan2(x, 2.0) + clamp(x, 0.1, 0.9);
  materialize(in_order(
      into(x) = div_z(flux, zero_flux) + where(x > 0.25, maths, 1e-3),
      into(y) -= advection(w, x, set_value(1.5)) + flux_correction(w, x, extrapolate),
      into(uh) = covariant12(to_centers(curl_z(uh, set_value(Physical12<double>{1, 2})))),
      when(integrate_z(x, 0.5) > 1.0, into(y) = from_below3(to_faces(x, set_gradient(0.1)), set_value(2.0))),
      require(x < 1e30, "x is bounded")));
  return std::get<0>(reduce(integral(x), min(y), norm(uh)));
}

// A short build gives nvcc no other horizontal operators, and so no other code for the borders of ranks.
void horizontal_operators(const FloatGrid& grid) {
  const auto x = make_field(grid, centers), rho = make_field(grid, centers);
  materialize(into(x) = dss(limit_tracer(div_h(grad_h(x), weak), rho, neighbor_bounds(x))));
}
