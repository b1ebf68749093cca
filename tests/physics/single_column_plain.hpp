// The single-column model's physics as plain loops in double, from the equations of docs/single_column.md. It
// shares no code with the example. The tests and the benchmark check their results against it.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace fuse::testing::plain_physics {

using Values = std::vector<double>;
inline constexpr double g = 9.81, Rd = 287.04, Rv = 461.5, cp = 1004.6, Lv = 2.501e6, Lf = 3.34e5,
                        T0 = 273.15;
inline constexpr double delta = Rv / Rd - 1, kappa = 0.4, cm = 0.5164;

struct Saturation {
  Saturation(double T, double p)
      : alpha(std::clamp((T - (T0 - 23)) / 23, 0.0, 1.0)),
        L(Lv + (1 - alpha) * Lf),
        q(Rd / Rv * 611.2 * std::exp(L / Rv * (1 / T0 - 1 / T)) / p),
        gamma(q * L / (Rv * T * T)) {}
  double alpha, L, q, gamma;
};

inline double positive(double x) { return std::max(x, 0.0); }

/// Call `begin_step`, and then any of the three schemes.
struct Column {
  /// These are the temperature, the two winds, the turbulent energy, and vapour, liquid, ice, rain and snow.
  std::array<Values, 9> air;
  Values p_face;
  double Ts = 0, z0 = 0, wetness = 0;

  Values Km;
  double ustar = 0, heating = 0, evaporation = 0, rainfall = 0, snowfall = 0;

  void begin_step(double step) {
    dt = step;
    n = static_cast<int>(air[0].size());
    z = p = dz = mass = rho = Values(n);
    z_face = Values(n + 1);
    for (int k = 0; k < n; ++k) {
      dz[k] = Rd * Tv(k) / g * std::log1p((p_face[k] - p_face[k + 1]) / p_face[k + 1]);
      z_face[k + 1] = z_face[k] + dz[k];
      z[k] = z_face[k] + dz[k] / 2;
      p[k] = (p_face[k] + p_face[k + 1]) / 2;
      mass[k] = (p_face[k] - p_face[k + 1]) / g;
      rho[k] = mass[k] / dz[k];
    }
    exchange_with_ground();
  }

  void convect() {
    Values &T = air[0], &qv = air[4];
    Values s(n), M(n + 1), heat_flux(n + 1), water_flux(n + 1);
    for (int k = 0; k < n; ++k) s[k] = cp * T[k] + g * z[k];
    if (buoyancy_flux <= 0) return;
    const double sigma = std::cbrt(130 * buoyancy_flux);
    for (int i = 0; i < 4; ++i) {
      const double alpha = 1.3 + 0.3 * i, epsilon = 4e-3 * std::pow(0.5, i);
      double w = alpha * sigma, m = 0.025 * rho[0] * w;
      double s_up = s[0] + alpha * cp * T[0] * buoyancy_flux / (g * sigma), q_up = qv[0];
      M[0] += m;
      for (int k = 0; k < n && m > 0; ++k) {
        const double x = epsilon * dz[k];
        s_up = (s_up + x * s[k]) / (1 + x);
        q_up = (q_up + x * qv[k]) / (1 + x);
        const Saturation at(T[k], p[k]);
        const double cloud =
            positive(q_up - at.q - at.gamma * (s_up - s[k]) / cp) / (1 + at.L * at.gamma / cp);
        const double b =
            g * ((s_up - s[k] + at.L * cloud) / (cp * T[k]) + delta * (q_up - cloud - qv[k]) - cloud);
        w = std::sqrt(positive(std::pow(w / (1 + x), 2) + 4 * b * dz[k] / 3));
        m = std::min(m * (1 + x), 0.025 * rho[k] * w);
        M[k + 1] += m;
        if (k + 1 == n) break;
        heat_flux[k + 1] += m * (s_up - s[k + 1]);
        water_flux[k + 1] += m * (q_up - qv[k + 1]);
      }
    }
    double courant = 1;
    for (int k = 0; k < n; ++k) courant = std::max(courant, dt * (M[k] + M[k + 1]) / mass[k]);
    for (int k = 0; k < n; ++k) {
      T[k] += dt / courant * (heat_flux[k] - heat_flux[k + 1]) / (mass[k] * cp);
      qv[k] += dt / courant * (water_flux[k] - water_flux[k + 1]) / mass[k];
    }
  }

  void mix() {
    Values &T = air[0], &u = air[1], &v = air[2], &e = air[3];
    Values Kh(n + 1), gain(n + 1), loss(n + 1), s(n);
    Km = Values(n + 1);
    for (int k = 1; k < n; ++k) {
      const double h = (dz[k - 1] + dz[k]) / 2, energy = (e[k - 1] + e[k]) / 2 + 1e-6;
      const double S2 = (std::pow(u[k] - u[k - 1], 2) + std::pow(v[k] - v[k - 1], 2)) / (h * h);
      const double N2 = 2 * g / (Tv(k) + Tv(k - 1)) * ((Tv(k) - Tv(k - 1)) / h + g / cp);
      const double Pr = (1 + std::sqrt(1 + 12 * positive(N2) / (S2 + 1e-10))) / 2;
      // The length is the positive root of a l^2 + b l = 1.
      const double a = 4.8 * positive(N2) / (Pr * cm * cm * energy), b = 1 / (kappa * z_face[k]) + 1 / 150.0;
      const double l = 2 / (b + std::sqrt(b * b + 4 * a));
      Km[k] = cm * l * std::sqrt(energy);
      Kh[k] = Km[k] / Pr;
      gain[k] = Km[k] * S2 + Kh[k] * positive(-N2);
      loss[k] = cm * cm * cm * std::sqrt(energy) / l + Kh[k] * positive(N2) / energy;
    }
    for (int k = 0; k < n; ++k) {
      e[k] = (e[k] + dt * (gain[k] + gain[k + 1]) / 2) / (1 + dt * (loss[k] + loss[k + 1]) / 2);
      s[k] = cp * T[k] + g * z[k];
    }
    e[0] = std::pow(ustar / cm, 2);
    const Values old_u = u, old_v = v;
    diffuse(e, Km, 0, 0);
    diffuse(u, Km, Cm, 0);
    diffuse(v, Km, Cm, 0);
    const double sensible = diffuse(s, Kh, Ch, cp * Ts), vapour = diffuse(air[4], Kh, Ch, q_ground);
    const double liquid = diffuse(air[5], Kh, Ch, 0), ice = diffuse(air[6], Kh, Ch, 0);
    heating = sensible + Lv * vapour - Lf * ice;
    evaporation = vapour + liquid + ice;
    for (int k = 0; k < n; ++k) {
      const double lost = (old_u[k] * old_u[k] + old_v[k] * old_v[k] - u[k] * u[k] - v[k] * v[k]) / 2;
      T[k] = (s[k] - g * z[k] + lost) / cp;
    }
  }

  void precipitate() {
    enum { vapour, liquid, ice, rain, snow };
    std::array<double, 5> falling{};
    for (int k = n - 1; k >= 0; --k) {
      double& T = air[0][k];
      std::array<double, 5> q{};
      for (int i = 0; i < 5; ++i) q[i] = air[4 + i][k] + falling[i] / mass[k];
      const Saturation at(T, p[k]);
      const double feedback = at.L * at.gamma / cp, excess = (q[vapour] - at.q) / (1 + feedback);
      const std::array<double, 5> uptake{0, 1000, 20, 2, 2}, speed{0, 0, 0.15, 5, 1};
      double rate[5][5] = {}, all_uptake = 0;  // The first index is the giver.
      for (int i = 0; i < 5; ++i) all_uptake += uptake[i] * q[i];
      for (int i = liquid; i <= snow; ++i)
        rate[i][vapour] = uptake[i] * positive(-excess) / (1 + dt * all_uptake);
      const double condensation = excess > 0 ? excess / (dt * (q[vapour] - excess)) : 0;
      rate[vapour][liquid] = at.alpha * condensation;
      rate[vapour][ice] = (1 - at.alpha) * condensation;
      rate[liquid][rain] = 1e-3 * q[liquid] * q[liquid] / (q[liquid] * q[liquid] + 5e-4 * 5e-4) + 5 * q[rain];
      rate[ice][snow] = 1e-3 * q[ice] * q[ice] / (q[ice] * q[ice] + 1e-4 * 1e-4) + 5 * q[snow];
      rate[liquid][ice] = (1 - at.alpha) / 600;
      rate[liquid][snow] = 3 * (1 - at.alpha) * q[snow];
      rate[ice][liquid] = rate[snow][rain] =
          10 * positive(cp * (T - T0) / Lf) / (1 + 10 * dt * (q[ice] + q[snow]));
      rate[rain][snow] = 0.1 * positive(cp * (T0 - T) / Lf) / (1 + 0.1 * dt * q[rain]);

      // Gauss-Jordan elimination needs no row exchanges here, since the diagonal dominates each column.
      double system[5][6] = {}, leaving[5] = {};
      for (int i = 0; i < 5; ++i) {
        leaving[i] = dt * speed[i] * std::sqrt(1.2 / rho[k]) / dz[k];
        for (int j = 0; j < 5; ++j) system[i][j] = -dt * rate[j][i];
        system[i][i] = 1 + leaving[i];
        for (int j = 0; j < 5; ++j) system[i][i] += dt * rate[i][j];
        system[i][5] = q[i];
      }
      for (int i = 0; i < 5; ++i) {
        for (int row = 0; row < 5; ++row) {
          const double factor = row == i ? 0 : system[row][i] / system[i][i];
          for (int j = i; j < 6; ++j) system[row][j] -= factor * system[i][j];
        }
      }
      const std::array<double, 5> latent{Lv, 0, -Lf, 0, -Lf};
      for (int i = 0; i < 5; ++i) {
        const double after = system[i][5] / system[i][i];
        T -= latent[i] * (after * (1 + leaving[i]) - q[i]) / cp;
        falling[i] = mass[k] * leaving[i] * after;
        air[4 + i][k] = after;
      }
    }
    rainfall = falling[rain];
    snowfall = falling[ice] + falling[snow];
  }

  void step(double length) {
    begin_step(length);
    convect();
    mix();
    precipitate();
  }

  [[nodiscard]] double Tv(int k) const {
    return air[0][k] * (1 + delta * air[4][k] - air[5][k] - air[6][k] - air[7][k] - air[8][k]);
  }

  void exchange_with_ground() {
    const double T = air[0][0], q = air[4][0], neutral = std::log(z[0] / z0);
    const double U = std::sqrt(air[1][0] * air[1][0] + air[2][0] * air[2][0] + 0.1 * 0.1);
    q_ground = wetness * Saturation(Ts, p_face[0]).q + (1 - wetness) * q;
    const double b = g * (Ts - T - g * z[0] / cp) / T + g * delta * (q_ground - q), Ri = -b * z[0] / (U * U);
    double Fm = neutral, Fh = neutral;
    if (Ri < 0) {
      const auto psi_h = [](double zeta) { return 2 * std::log((1 + std::sqrt(1 - 16 * zeta)) / 2); };
      const auto psi_m = [&](double zeta) {
        const double x = std::pow(1 - 16 * zeta, 0.25);
        return 2 * std::log((1 + x) / 2) + psi_h(zeta) / 2 - 2 * std::atan(x) + 2 * std::atan(1.0);
      };
      for (int pass = 0; pass < 4; ++pass) {
        const double zeta = Ri * Fm * Fm / Fh;
        Fm = neutral - psi_m(zeta) + psi_m(zeta * z0 / z[0]);
        Fh = neutral - psi_h(zeta) + psi_h(zeta * z0 / z[0]);
      }
    } else if (const double share = 1 - z0 / z[0], m = 4.8 * share, h = 7.8 * share, a = h - m * m * Ri;
               a > 0) {
      // This is the positive root of Ri (neutral + m zeta)^2 = zeta (neutral + h zeta).
      const double c = 1 - 2 * m * Ri, zeta = neutral * (std::sqrt(c * c + 4 * a * Ri) - c) / (2 * a);
      Fm += m * zeta;
      Fh += h * zeta;
    } else {
      Fm = Fh = INFINITY;
    }
    ustar = kappa * U / Fm;
    Cm = ustar * ustar / U;
    Ch = kappa * ustar / Fh;
    buoyancy_flux = Ch * b;
  }

  /// Solves for the change of x by the Thomas algorithm, and returns what came from the ground.
  double diffuse(Values& x, const Values& K, double velocity, double ground) const {
    Values link(n + 1), diagonal(n), change(n + 1);
    link[0] = dt * rho[0] * velocity;
    for (int k = 1; k < n; ++k) link[k] = dt * (rho[k - 1] + rho[k]) * K[k] / (dz[k - 1] + dz[k]);
    for (int k = 0; k < n; ++k) {
      diagonal[k] = mass[k] + link[k] + link[k + 1];
      change[k] =
          link[k] * ((k > 0 ? x[k - 1] : ground) - x[k]) + (k + 1 < n ? link[k + 1] * (x[k + 1] - x[k]) : 0);
      if (k == 0) continue;
      diagonal[k] -= link[k] * link[k] / diagonal[k - 1];
      change[k] += link[k] * change[k - 1] / diagonal[k - 1];
    }
    for (int k = n - 1; k >= 0; --k) change[k] = (change[k] + link[k + 1] * change[k + 1]) / diagonal[k];
    const double entered = link[0] * (ground - x[0] - change[0]);
    for (int k = 0; k < n; ++k) x[k] += change[k];
    return entered;
  }

  /// `begin_step` sets the rest.
  int n = 0;
  double dt = 0, Cm = 0, Ch = 0, q_ground = 0, buoyancy_flux = 0;
  Values z, z_face, p, dz, mass, rho;
};

}  // namespace fuse::testing::plain_physics
