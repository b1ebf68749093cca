// Host only
// The plain loop that checks the two-stream scheme.
#include "plain_loop.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace bench {
namespace {

/// A layer reflects the fraction R of diffuse light, and transmits T. Of the direct beam, it lets t pass
/// unscattered, scatters u upward and scatters d downward.
struct Fractions {
  double R, T, t, u, d;
};

Fractions fractions_of(const atmosphere::CloudySky::Layer& layer, double mu, double epsilon) {
  const auto [tau, ssa, g] = layer;
  const double gamma1 = (8 - ssa * (5 + 3 * g)) / 4, gamma2 = 3 * ssa * (1 - g) / 4;
  const double gamma3 = (2 - 3 * mu * g) / 4, gamma4 = 1 - gamma3;
  const double alpha1 = gamma1 * gamma4 + gamma2 * gamma3, alpha2 = gamma1 * gamma3 + gamma2 * gamma4;
  const double lambda = std::sqrt(std::max((gamma1 - gamma2) * (gamma1 + gamma2), 1e4 * epsilon));
  const double e = std::exp(-lambda * tau), t = std::exp(-tau / mu);
  const double Q = lambda * (1 + e * e) + gamma1 * (1 - e * e);
  const double x = lambda * mu, y = std::abs(1 - x * x) < epsilon ? epsilon : 1 - x * x;
  const double up = (1 - x) * (alpha2 + lambda * gamma3) - (1 + x) * (alpha2 - lambda * gamma3) * e * e -
                    2 * (lambda * gamma3 - alpha2 * x) * e * t;
  const double down = (1 + x) * (alpha1 + lambda * gamma4) * t -
                      (1 - x) * (alpha1 - lambda * gamma4) * e * e * t -
                      2 * (lambda * gamma4 + alpha1 * x) * e;
  const double u = std::max(std::min(ssa / (Q * y) * up, 1 - t), 0.0);
  const double d = std::max(std::min(-ssa / (Q * y) * down, 1 - t - u), 0.0);
  return {gamma2 * (1 - e * e) / Q, 2 * lambda * e / Q, t, u, d};
}

}  // namespace

std::vector<Expected> expected_two_stream(const GridData& grid, const atmosphere::CloudySky& sky) {
  const double epsilon =
      is_double(grid) ? std::numeric_limits<double>::epsilon() : std::numeric_limits<float>::epsilon();
  const int n = grid.levels.count();
  const std::vector<std::int64_t> columns = sample_columns(grid.columns.count());
  std::vector<double> up(columns.size() * (n + 1)), down(up.size()), direct(up.size());
  std::vector<Fractions> layers(n);
  std::vector<double> B(n + 1), a(n + 1), s(n + 1), D(n + 1), beta(n);
  std::size_t start = 0;
  for (const std::int64_t column : columns) {
    for (int point = 0; point < sky.points(); ++point) {
      B[n] = sky.mu0(column) * sky.flux(point);
      for (int k = n - 1; k >= 0; --k) {
        layers[k] = fractions_of(sky.layer(column, point, k), sky.mu0(column), epsilon);
        B[k] = layers[k].t * B[k + 1];
      }
      a[0] = sky.albedo_diffuse(column, point);
      s[0] = sky.albedo_direct(column, point) * B[0];
      for (int k = 0; k < n; ++k) {
        const auto [R, T, t, u, d] = layers[k];
        beta[k] = 1 / (1 - R * a[k]);
        a[k + 1] = R + T * T * beta[k] * a[k];
        s[k + 1] = u * B[k + 1] + T * beta[k] * (s[k] + a[k] * d * B[k + 1]);
      }
      for (int k = n - 1; k >= 0; --k) {
        D[k] = beta[k] * (layers[k].T * D[k + 1] + layers[k].R * s[k] + layers[k].d * B[k + 1]);
      }
      for (int k = 0; k <= n; ++k) {
        up[start + k] += a[k] * D[k] + s[k];
        down[start + k] += D[k] + B[k];
        direct[start + k] += B[k];
      }
    }
    start += n + 1;
  }
  return {{up}, {down}, {direct}};
}

}  // namespace bench
