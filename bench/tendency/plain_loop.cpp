// Host only
// The plain loop that checks the implicit tendency.
#include "plain_loop.hpp"

#include <algorithm>

#include "../harness/plain_columns.hpp"

namespace bench {

std::vector<Expected> expected_tendency(const GridData& grid, const ScalarArrays& state,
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
          // The pressure gradient nearly cancels gravity, so gravity sets the size of the rounding errors.
          u3_t.scale = std::max(u3_t.scale, gravity);
        }
        for (int k = 0; k < n; ++k) {
          rho_t.values.push_back(-(mass[k + 1] - mass[k]) / c[k].J);
          rho_e_t.values.push_back(-(energy[k + 1] - energy[k]) / c[k].J);
          uh_t.values.push_back(0);
        }
      });
  return {rho_t, uh_t, uh_t, rho_e_t, u3_t};
}

}  // namespace bench
