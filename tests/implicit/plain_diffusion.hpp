// A step of implicit diffusion in one column, as a plain loop in long double.
#pragma once

#include <algorithm>
#include <vector>

namespace fuse::testing {

using Values = std::vector<double>;
using Wide = long double;

/// The conditions at the bottom and the top.
enum class Ends { closed, flux_and_flux, flux_and_exchange, robin_and_flux, value_and_robin };
inline constexpr Ends all_ends[] = {Ends::closed, Ends::flux_and_flux, Ends::flux_and_exchange,
                                    Ends::robin_and_flux, Ends::value_and_robin};

/// The active cells of one column. `lower` and `upper` are the data of its ends.
struct Column {
  Values dz{}, rho{}, K{}, x{};
  double dt = 1, conductance = 0, lower = 0, upper = 0;

  [[nodiscard]] int cells() const { return static_cast<int>(dz.size()); }
  [[nodiscard]] Wide content(const Values& values) const {
    Wide sum = 0;
    for (int k = 0; k < cells(); ++k) sum += dz[k] == 0 ? 0 : Wide{rho[k]} * dz[k] * values[k];
    return sum;
  }
};

inline Column even_column(const Values& dz, double diffusivity, const Values& x, double dt) {
  return {.dz = dz, .rho = Values(dz.size(), 1), .K = Values(dz.size() + 1, diffusivity), .x = x, .dt = dt};
}

struct Result {
  Values y;
  double through_bottom = 0, through_top = 0;
};

/// Gaussian elimination that keeps each row's sum in place of its diagonal. A vanished cell is 1e-100 thick.
inline Result plain_step(const Column& column, Ends ends) {
  const int n = column.cells();
  const auto dz = [&](int k) { return std::max<Wide>(column.dz[std::clamp(k, 0, n - 1)], 1e-100L); };
  std::vector<Wide> link(n + 1), row_sum(n), right(n), y(n + 1);
  for (int k = 0; k <= n; ++k)
    link[k] = Wide{column.dt} * column.K[k] * (k % n == 0 ? 4 : 2) / (dz(k - 1) + dz(k));
  const Wide outer = Wide{column.dt} * column.conductance;
  const auto robin = [&](Wide inner) { return inner * outer == 0 ? 0 : inner * outer / (inner + outer); };
  link[0] = ends == Ends::value_and_robin ? link[0] : (ends == Ends::robin_and_flux ? robin(link[0]) : 0);
  link[n] = ends == Ends::value_and_robin ? robin(link[n]) : (ends == Ends::flux_and_exchange ? outer : 0);
  const bool flux_below = ends == Ends::flux_and_flux || ends == Ends::flux_and_exchange;
  const bool flux_above = ends == Ends::flux_and_flux || ends == Ends::robin_and_flux;
  const Wide given_below = flux_below ? Wide{column.dt} * column.lower : 0;
  const Wide given_above = flux_above ? Wide{column.dt} * column.upper : 0;
  for (int k = 0; k < n; ++k) {
    const Wide factor = k == 0 ? link[0] : link[k] / (row_sum[k - 1] + link[k]);
    row_sum[k] = column.rho[k] * dz(k) + factor * (k == 0 ? 1 : row_sum[k - 1]);
    right[k] = column.rho[k] * dz(k) * column.x[k] +
               (k == 0 ? factor * column.lower + given_below : factor * right[k - 1]);
  }
  right[n - 1] -= given_above;
  y[n] = column.upper;
  for (int k = n - 1; k >= 0; --k) y[k] = (right[k] + link[k + 1] * y[k + 1]) / (row_sum[k] + link[k + 1]);
  const Wide through_top = given_above + link[n] * (y[n - 1] - y[n]);
  Wide through_bottom = through_top;
  for (int k = 0; k < n; ++k) through_bottom += column.rho[k] * dz(k) * (y[k] - column.x[k]);
  return {Values(y.begin(), y.end() - 1), static_cast<double>(through_bottom),
          static_cast<double>(through_top)};
}

}  // namespace fuse::testing
