// Host only
#include "plain_loops.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "plain_columns.hpp"

namespace bench {
namespace {

double limited_slope(const double* q, int k) {
  const double mean = (q[k + 1] - q[k - 1]) / 2;
  const auto [least, most] = std::minmax({q[k - 1], q[k], q[k + 1]});
  return std::copysign(std::min({std::abs(mean), 2 * (q[k] - least), 2 * (most - q[k])}), mean);
}

/// The value that the flow `v` carries through the inner face k. It sweeps the volume `swept` in a step.
double van_leer_value(const double* q, int k, const std::vector<Point>& cells, double v, double swept) {
  const int upstream = v >= 0 ? k - 1 : k;
  if (upstream == 0 || upstream == static_cast<int>(cells.size()) - 1) return q[upstream];
  const double reach = (1 - swept / cells[upstream].J) / 2;
  return q[upstream] + (v >= 0 ? reach : -reach) * limited_slope(q, upstream);
}

}  // namespace

std::vector<Expected> expected_tendency(const GridData& grid, const Planes& state,
                                        const atmosphere::Air& air) {
  const int n = grid.levels.count();
  Expected rho_t, uh_t, rho_e_t, u3_t;
  std::vector<double> uh3(n), p(n), h(n), mass(n + 1), energy(n + 1);
  for_sampled_columns(
      grid, state, [&](const ColumnGeometry& geometry, const std::vector<const double*>& inputs) {
        const auto& [g11, g12, g22, c, f] = geometry;
        const double *rho = inputs[0], *u1 = inputs[1], *u2 = inputs[2], *rho_e = inputs[3], *u3 = inputs[4];
        for (int k = 0; k < n; ++k) {
          uh3[k] = c[k].g13 * u1[k] + c[k].g23 * u2[k];
          const double horizontal = g11 * u1[k] * u1[k] + 2 * g12 * u1[k] * u2[k] + g22 * u2[k] * u2[k];
          const double vertical = (f[k].g33 * u3[k] * u3[k] + f[k + 1].g33 * u3[k + 1] * u3[k + 1]) / 2;
          const double K = (horizontal + vertical + uh3[k] * (u3[k] + u3[k + 1])) / 2;
          const double e = rho_e[k] / rho[k];
          const double T = air.T_0 + (e - K - air.g * c[k].z + air.R * air.T_0) / air.cv;
          p[k] = rho[k] * air.R * T;
          h[k] = e + air.R * T;
        }
        for (int k = 0; k <= n; ++k) {
          const int a = std::max(k - 1, 0), b = std::min(k, n - 1);
          const double below = rho[a] * c[a].J, above = rho[b] * c[b].J;
          const double U = (below * uh3[a] + above * uh3[b]) / (below + above) + f[k].g33 * u3[k];
          mass[k] = f[k].J * (below + above) / (c[a].J + c[b].J) * U;
          energy[k] = a == b ? 0 : (below + above) * U * (h[a] + h[b]) / 4;
          const double gravity = air.g * (c[b].z - c[a].z);
          u3_t.values.push_back(-(p[b] - p[a]) / ((rho[a] + rho[b]) / 2) - gravity -
                                sponge_rate(air, f[k].z, grid.levels.top()) * u3[k]);
          u3_t.scale = std::max(u3_t.scale, gravity);  // which the pressure gradient nearly cancels
        }
        for (int k = 0; k < n; ++k) {
          rho_t.values.push_back(-(mass[k + 1] - mass[k]) / c[k].J);
          rho_e_t.values.push_back(-(energy[k + 1] - energy[k]) / c[k].J);
          uh_t.values.push_back(0);
        }
      });
  return {rho_t, uh_t, uh_t, rho_e_t, u3_t};
}

std::vector<Expected> expected_tracer_tendencies(const GridData& grid, const Planes& planes,
                                                 const atmosphere::Transport& transport) {
  const int n = grid.levels.count();
  const std::size_t count = planes.size() - 2;
  std::vector<Expected> tendencies(count);
  std::vector<double> q(n), flux(n + 1);
  for_sampled_columns(
      grid, planes, [&](const ColumnGeometry& geometry, const std::vector<const double*>& inputs) {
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
