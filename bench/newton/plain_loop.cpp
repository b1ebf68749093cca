// Host only
// The plain loops that check a Newton iteration. The Jacobian is written out by hand.
#include "plain_loop.hpp"

#include <array>
#include <cstddef>

#include "../harness/plain_columns.hpp"
#include "../tendency/plain_loop.hpp"
#include "../tridiagonal/plain_loop.hpp"

namespace bench {
namespace {

enum Variable { density, wind1, wind2, energy, vertical, variable_count };
using Column = std::array<std::vector<double>, variable_count>;

/// Overwrites `x`, the residual, with the solution for the matrix delta * Jacobian - identity.
void solve_column(const ColumnGeometry& geometry, const std::vector<const double*>& state, double delta,
                  const atmosphere::Air& air, Column& x) {
  const auto& [g11, g12, g22, c, f] = geometry;
  const double *rho = state[density], *u1 = state[wind1], *u2 = state[wind2], *rho_e = state[energy],
               *u3 = state[vertical];
  const int n = static_cast<int>(c.size());
  const double kappa = air.R / air.cv;

  std::vector<double> uh3(n), p(n), h(n), p_by_rho(n);
  for (int k = 0; k < n; ++k) {
    uh3[k] = c[k].g13 * u1[k] + c[k].g23 * u2[k];
    const double horizontal = g11 * u1[k] * u1[k] + 2 * g12 * u1[k] * u2[k] + g22 * u2[k] * u2[k];
    const double upward = (f[k].g33 * u3[k] * u3[k] + f[k + 1].g33 * u3[k + 1] * u3[k + 1]) / 2;
    const double K = (horizontal + upward + uh3[k] * (u3[k] + u3[k + 1])) / 2;
    const double T = air.T_0 + (rho_e[k] / rho[k] - K - air.g * c[k].z + air.R * air.T_0) / air.cv;
    p[k] = rho[k] * air.R * T;
    h[k] = rho_e[k] / rho[k] + air.R * T;
    p_by_rho[k] = kappa * (air.T_0 * (air.R + air.cv) - K - air.g * c[k].z);
  }

  // These are the mass and the heat that u3 = 1 carries through each face in the time delta. Nothing passes
  // through the ends.
  std::vector<double> mass(n + 1), heat(n + 1);
  for (int k = 1; k < n; ++k) {
    mass[k] = delta * f[k].J * f[k].g33 * (rho[k - 1] * c[k - 1].J + rho[k] * c[k].J) / (c[k - 1].J + c[k].J);
    heat[k] = mass[k] * (h[k - 1] + h[k]) / 2;
  }

  // Eliminating the variables at centres leaves a tridiagonal system for u3.
  std::vector<double> bands[3] = {std::vector<double>(n + 1), std::vector<double>(n + 1),
                                  std::vector<double>(n + 1)};
  std::vector<double>& x3 = x[vertical];
  for (int k = 0; k <= n; ++k) bands[1][k] = -delta * sponge_rate(air, f[k].z, f[n].z) - 1;
  for (int k = 1; k < n; ++k) {
    const double rho_f = (rho[k - 1] + rho[k]) / 2;
    for (const int side : {0, 1}) {
      const int j = k - 1 + side;
      const double by_p = (side == 0 ? delta : -delta) / rho_f, by_kinetic = -by_p * kappa * rho[j];
      const double by_rho = by_p * p_by_rho[j] + delta * (p[k] - p[k - 1]) / (2 * rho_f * rho_f);
      const double by_energy = by_p * kappa;
      for (const int end : {0, 1}) {
        const int face = j + end;
        const double inflow = (end == 0 ? 1 : -1) * (by_rho * mass[face] + by_energy * heat[face]) / c[j].J;
        bands[side + end][k] += inflow + by_kinetic * (f[face].g33 * u3[face] + uh3[j]) / 2;
      }
      x3[k] += by_rho * x[density][j] + by_energy * x[energy][j] +
               by_kinetic *
                   ((g11 * u1[j] + g12 * u2[j]) * x[wind1][j] + (g12 * u1[j] + g22 * u2[j]) * x[wind2][j]);
    }
  }
  solve_tridiagonal(n + 1, bands[0].data(), bands[1].data(), bands[2].data(), x3.data());

  for (int k = 0; k < n; ++k) {
    x[density][k] = (mass[k] * x3[k] - mass[k + 1] * x3[k + 1]) / c[k].J - x[density][k];
    x[energy][k] = (heat[k] * x3[k] - heat[k + 1] * x3[k + 1]) / c[k].J - x[energy][k];
    x[wind1][k] = -x[wind1][k];
    x[wind2][k] = -x[wind2][k];
  }
}

}  // namespace

std::vector<Expected> expected_newton(const GridData& grid, const ScalarArrays& guess, const ScalarArrays& V,
                                      double delta, const atmosphere::Air& air) {
  const std::vector<Expected> tendency = expected_tendency(grid, guess, air);
  ScalarArrays both = guess;
  both.insert(both.end(), V.begin(), V.end());
  std::vector<Expected> next(variable_count);
  next[vertical].scale = delta * tendency[vertical].scale;
  for_sampled_columns(grid, both,
                      [&](const ColumnGeometry& geometry, const std::vector<const double*>& inputs) {
                        Column x;
                        for (int variable = 0; variable < variable_count; ++variable) {
                          const double* slope = &tendency[variable].values[next[variable].values.size()];
                          for (int k = 0; k < guess[variable]->rows; ++k) {
                            x[variable].push_back(inputs[variable_count + variable][k] - inputs[variable][k] +
                                                  delta * slope[k]);
                          }
                        }
                        solve_column(geometry, inputs, delta, air, x);
                        for (int variable = 0; variable < variable_count; ++variable) {
                          for (std::size_t k = 0; k < x[variable].size(); ++k)
                            next[variable].values.push_back(inputs[variable][k] - x[variable][k]);
                        }
                      });
  return next;
}

}  // namespace bench
