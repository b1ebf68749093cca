// Host only
// The plain loop that checks the tracers' transport and diffusion.
#include "plain_loop.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "../harness/plain_columns.hpp"

namespace bench {
namespace {

double limited_slope(const double* q, int k) {
  const double mean = (q[k + 1] - q[k - 1]) / 2;
  const auto [least, most] = std::minmax({q[k - 1], q[k], q[k + 1]});
  return std::copysign(std::min({std::abs(mean), 2 * (q[k] - least), 2 * (most - q[k])}), mean);
}

/// Returns the value that the flow `v` carries through the inner face k. `swept` is the volume that passes
/// the face in one time step.
double van_leer_value(const double* q, int k, const std::vector<Point>& cells, double v, double swept) {
  const int upstream = v >= 0 ? k - 1 : k;
  if (upstream == 0 || upstream == static_cast<int>(cells.size()) - 1) return q[upstream];
  const double reach = (1 - swept / cells[upstream].J) / 2;
  return q[upstream] + (v >= 0 ? reach : -reach) * limited_slope(q, upstream);
}

}  // namespace

std::vector<Expected> expected_tracer_tendencies(const GridData& grid, const ScalarArrays& arrays,
                                                 const atmosphere::Transport& transport) {
  const int n = grid.levels.count();
  const std::size_t count = arrays.size() - 2;
  std::vector<Expected> tendencies(count);
  std::vector<double> q(n), flux(n + 1);
  for_sampled_columns(
      grid, arrays, [&](const ColumnGeometry& geometry, const std::vector<const double*>& inputs) {
        const std::vector<Point>&c = geometry.centers, &f = geometry.faces;
        const double *rho = inputs[count], *u3 = inputs[count + 1];
        for (std::size_t tracer = 0; tracer < count; ++tracer) {
          for (int k = 0; k < n; ++k) q[k] = inputs[tracer][k] / rho[k];
          for (int k = 1; k < n; ++k) {
            const double rho_f = (rho[k - 1] * c[k - 1].J + rho[k] * c[k].J) / (c[k - 1].J + c[k].J);
            const double v = f[k].g33 * u3[k];
            const double diffused = transport.diffusivity * f[k].g33 * (q[k] - q[k - 1]);
            const double swept = std::abs(v) * transport.dt * f[k].J;
            flux[k] = f[k].J * rho_f * (v * van_leer_value(q.data(), k, c, v, swept) - diffused);
          }
          for (int k = 0; k < n; ++k) tendencies[tracer].values.push_back(-(flux[k + 1] - flux[k]) / c[k].J);
        }
      });
  return tendencies;
}

}  // namespace bench
