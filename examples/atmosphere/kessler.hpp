// Kessler's warm-rain microphysics, in the variant of DCMIP2016. The constants in the formulas are the
// scheme's own.
#pragma once

#include <fuse/fuse.hpp>

namespace atmosphere {

/// Potential temperature, and the mixing ratios of vapour, cloud and rain.
template <class Theta, class Vapour, class Cloud, class Rain>
struct Moisture {
  Theta theta;
  Vapour qv;
  Cloud qc;
  Rain qr;
};

/// A power below 1 has an infinite slope at zero, which would spoil the gradient wherever it does not rain.
template <fuse::Expression Rain>
auto rain_power(const Rain& rain, double exponent) {
  return fuse::where(rain == 0, 0, fuse::pow(rain, exponent));
}

/// Takes one time step of length `dt`. Each column divides it into as many substeps as its falling rain
/// needs. `precipitation` gets the mean rain rate at the ground, in metres of water per second.
// clang-format off
template <fuse::State State, fuse::Expression Density, fuse::Expression Exner, fuse::State Rate>
auto kessler(const State& Y, const Rate& precipitation, const Density& rho, const Exner& exner, double dt) {
  using namespace fuse;
  const auto& [theta, qv, qc, qr] = Y;
  const auto grid = rho.grid();
  const double L = 2.5e6, cp = 1003;

  // h is the distance to the next centre, p the pressure in hPa, and V the speed at which rain falls.
  auto z = height(grid, centers);
  auto h = lazy(set_boundary(shift<1>(z) - z, top(set_value((z - shift<-1>(z)) / 2))), "h");
  auto r = 0.001 * rho;
  auto p = lazy(1000 * pow(exner, 1 / 0.2875), "p");
  auto V = lazy(36.34 * rain_power(r * qr, 0.1364) * lazy(sqrt(at_bottom(rho) / rho)), "V");

  // A column takes N substeps of length delta. In each, the flux F of falling rain changes the rain by S.
  auto N     = make_local<int>(grid, surface, "N");
  auto delta = lazy(dt / N, "delta");
  auto F     = lazy(from_above(rho * qr * V, set_value(0)), "F");
  auto S     = delta * component<3>(grad_z(F)) / (rho * h);

  // In one substep, A is the cloud that turns into rain, E the rain that evaporates, and C the vapour that
  // condenses.
  auto A   = lazy(qc - (qc - 0.001 * delta * max(qc - 0.001, 0)) / (1 + 2.2 * delta * rain_power(qr, 0.875)), "A");
  auto qc1 = max(qc - A, 0);
  auto qr1 = lazy(max(qr + A + S, 0), "qr1");
  auto T   = exner * theta;
  auto qs  = lazy(3.8 / p * exp(17.27 * (T - 273) / (T - 36)), "qs");
  auto X   = lazy((qv - qs) / (1 + 237.3 * 17.27 * L / cp * qs / square(T - 36)), "X");
  auto m   = r * qr1;
  auto E0  = delta * (1.6 + 124.9 * rain_power(m, 0.2046)) * rain_power(m, 0.525) / (5.4e5 + 2.55e6 / (p * qs)) * max(qs - qv, 0) / (r * qs);
  auto E   = lazy(min(min(E0, max(-X - qc1, 0)), qr1), "E");
  auto C   = max(X, -qc1);

  auto courant = set_boundary(dt * V / (0.8 * h), top(set_value(0)));
  return in_order(into(N) = max(to_int(ceil(column_max(courant))), 1), into(precipitation) = zero,
                  repeat(N, together(into(precipitation) += at_bottom(F) / (1000 * N),
                                     into(Y) = Moisture{.theta = theta + L * (C - E) / (cp * exner),
                                                        .qv    = max(qv - C + E, 0),
                                                        .qc    = qc1 + C,
                                                        .qr    = qr1 - E})));
}
// clang-format on

}  // namespace atmosphere
