// Host only
// The plain loop that checks Kessler's scheme.
#include "plain_loop.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace bench {
namespace {

constexpr double L = 2.5e6, cp = 1003;

struct Column {
  double *theta, *qv, *qc, *qr;
  const double *rho, *exner;
};

double positive(double x) { return std::max(x, 0.0); }

/// Advances one column by `dt`, and returns its rain rate.
double step_column(const Column& column, const std::vector<double>& h, double dt) {
  const auto [theta, qv, qc, qr, rho, exner] = column;
  const int n = static_cast<int>(h.size());
  const auto V = [&column](int k) {
    return 36.34 * std::pow(0.001 * column.rho[k] * column.qr[k], 0.1364) *
           std::sqrt(column.rho[0] / column.rho[k]);
  };
  int N = 1;
  for (int k = 0; k + 1 < n; ++k) N = std::max(N, static_cast<int>(std::ceil(dt * V(k) / (0.8 * h[k]))));
  const double delta = dt / N;

  double rate = 0;
  std::vector<double> F(n + 1);
  for (int step = 0; step < N; ++step) {
    for (int k = 0; k < n; ++k) F[k] = rho[k] * qr[k] * V(k);
    rate += F[0] / 1000 / N;
    for (int k = 0; k < n; ++k) {
      const double r = 0.001 * rho[k], p = 1000 * std::pow(exner[k], 1 / 0.2875);
      const double S = delta * (F[k + 1] - F[k]) / (rho[k] * h[k]);
      const double A = qc[k] - (qc[k] - 0.001 * delta * positive(qc[k] - 0.001)) /
                                   (1 + 2.2 * delta * std::pow(qr[k], 0.875));
      const double cloud = positive(qc[k] - A), rain = positive(qr[k] + A + S);
      const double T = exner[k] * theta[k];
      const double qs = 3.8 / p * std::exp(17.27 * (T - 273) / (T - 36));
      const double X = (qv[k] - qs) / (1 + 237.3 * 17.27 * (L / cp) * qs / ((T - 36) * (T - 36)));
      const double ventilation = (1.6 + 124.9 * std::pow(r * rain, 0.2046)) * std::pow(r * rain, 0.525);
      const double E0 = delta * ventilation / (5.4e5 + 2.55e6 / (p * qs)) * positive(qs - qv[k]) / (r * qs);
      const double E = std::min({E0, positive(-X - cloud), rain});
      const double C = std::max(X, -cloud);
      theta[k] += L * (C - E) / (cp * exner[k]);
      qv[k] = positive(qv[k] - C + E);
      qc[k] = cloud + C;
      qr[k] = rain - E;
    }
  }
  return rate;
}

}  // namespace

std::vector<double> kessler_spacings(const fuse::Levels& levels) {
  const std::vector<double>& faces = levels.faces();
  std::vector<double> h;
  for (int k = 0; k + 1 < levels.count(); ++k) h.push_back((faces[k + 2] - faces[k]) / 2);
  h.push_back(h.back() / 2);
  return h;
}

std::vector<Expected> expected_kessler(const GridData& grid, const ScalarArrays& inputs, double dt) {
  const std::vector<double> h = kessler_spacings(grid.levels);
  std::vector<std::vector<double>> samples;
  for (const auto& array : inputs) samples.push_back(read_sample(grid, *array, array->rows));
  std::vector<double> rates;
  for (std::size_t start = 0; start < samples.front().size(); start += h.size()) {
    const auto at = [&](int input) { return &samples[input][start]; };
    rates.push_back(step_column({at(0), at(1), at(2), at(3), at(4), at(5)}, h, dt));
  }
  return {{samples[0]}, {samples[1]}, {samples[2]}, {samples[3]}, {rates}};
}

}  // namespace bench
