// The forcings, against their formulas in plain loops.
#include <algorithm>
#include <cmath>
#include <vector>

#include "dycore/baroclinic_jet.hpp"
#include "dycore/held_suarez.hpp"
#include "dycore/moist_physics.hpp"
#include "dycore/storm_mixing.hpp"
#include "dycore/transport.hpp"
#include "support/devices.hpp"
#include "support/scaled_error.hpp"

namespace fuse::testing {
namespace {

using namespace atmosphere;
using Values = std::vector<double>;

constexpr int levels = 24;
constexpr double dz = 1000, dt = 900;
constexpr Air air;
constexpr double cp = air.cv + air.R;

template <class Vapour, class Amount>
struct Moisture {
  Vapour rho_q;
  Amount evaporated;
  Amount fallen;
};

/// One column of the jet, with twice its vapour so that some of it rains.
class Forcing : public OnDevice {
 protected:
  static constexpr double latitude = 30;

  static JetPoint at(int k) { return jet_at({.z = (k + 0.5) * dz, .latitude = latitude}, air); }
  static double vapour(int k) { return 2 * jet_vapour({.z = (k + 0.5) * dz, .latitude = latitude}, air); }
  static double saturated(double T, double p) {
    return air.R / 461.5 * 610.78 / p * std::exp(-2.5e6 / 461.5 * (1 / T - 1 / 273.16));
  }
  static double ground_pressure() {
    return at(0).p * std::exp(air.g * dz / 2 / (air.R * (1.25 * at(0).T - 0.25 * at(1).T)));
  }

  [[nodiscard]] auto start() const {
    const Grid<double> grid(Columns({Site{.latitude = latitude}}), uniform_levels(levels, 0, levels * dz),
                            device);
    return std::pair{baroclinic_jet(grid, air),
                     Moisture<Field<Grid<double>, Centers>, Field<Grid<double>, Surface>>{
                         make_field(grid, centers).fill([](const Position& p) { return vapour(p.level); }),
                         make_field(grid, surface), make_field(grid, surface)}};
  }

  /// Takes a backward Euler step of diffusion by Gauss-Seidel sweeps. `link(face)` is dt rho K / dz^2, and
  /// `contact` is the like for the exchange of the lowest cell with the `sea`.
  template <class Old, class Link>
  static Values diffused(const Old& old, const Link& link, double contact = 0, double sea = 0) {
    Values x(levels + 2);
    for (int sweep = 0; sweep < 1000 * levels; ++sweep) {
      const int k = sweep % levels;
      const double below = k == 0 ? contact : link(k), above = k == levels - 1 ? 0 : link(k + 1);
      x[k + 1] = (at(k).rho * old(k) + below * (k == 0 ? sea : x[k]) + above * x[k + 2]) /
                 (at(k).rho + below + above);
    }
    return {x.begin() + 1, x.end() - 1};
  }

  template <class F, class Function>
  static void expect_change(const F& field, const Values& before, const Function& change) {
    Values got = field.to_host(), want(levels);
    for (int k = 0; k < levels; ++k) {
      got[k] -= before[k];
      want[k] = change(k);
    }
    EXPECT_GT(max_magnitude(want), 0);
    EXPECT_LE(scaled_error(got, want), 1e-10) << field.name();
  }
};
INSTANTIATE_TEST_SUITE_P(, Forcing, ::testing::Values("cpu", "cuda"),
                         [](const auto& parameter) { return std::string(parameter.param); });

TEST_P(Forcing, HeldSuarez) {
  const auto [Y, water] = start();
  const Values energy = Y.rho_e.to_host();
  materialize(held_suarez(Y, Climate{}, dt, air));
  const auto low = [](int k) { return std::max(0.0, (at(k).p / ground_pressure() - 0.7) / 0.3); };
  const auto wind = [&](int k) { return at(k).u * (1 - dt * low(k) / 86'400); };
  expect_change(materialize(component<1>(Y.uh)), Values(levels), wind);
  expect_change(Y.rho_e, energy, [&](int k) {
    const auto [p, T, rho, u] = at(k);
    const double T_eq =
        std::max(200.0, (315 - 60 * 0.25 - 10 * std::log(p / 1e5) * 0.75) * std::pow(p / 1e5, air.R / cp));
    const double rate = (1.0 / 40 + (1.0 / 4 - 1.0 / 40) * low(k) * 0.75 * 0.75) / 86'400;
    return rho * (-cp * dt * rate * (T - T_eq) + (wind(k) * wind(k) - u * u) / 2);
  });
}

TEST_P(Forcing, Rain) {
  const auto [Y, water] = start();
  const Values energy = Y.rho_e.to_host(), before = water.rho_q.to_host();
  materialize(rain(Y, water, air));
  const auto condensed = [](int k) {
    const auto [p, T, rho, u] = at(k);
    const double q_sat = saturated(T, p);
    return rho * std::max(0.0, vapour(k) / rho - q_sat) /
           (1 + 2.5e6 * 2.5e6 * q_sat / (air.cv * 461.5 * T * T));
  };
  expect_change(water.rho_q, before, [&](int k) { return -condensed(k); });
  expect_change(Y.rho_e, energy, [&](int k) { return 2.5e6 * condensed(k); });
  double fallen = 0;
  for (int k = 0; k < levels; ++k) fallen += condensed(k) * dz;
  EXPECT_NEAR(water.fallen.to_host()[0] / fallen, 1, 1e-12);
}

TEST_P(Forcing, BoundaryLayer) {
  const auto [Y, water] = start();
  const Values energy = Y.rho_e.to_host(), before = water.rho_q.to_host();
  materialize(boundary_layer(Y, water, dt, air));
  const double draft = 0.0044 * at(0).u, touch = dt * draft / (dz / 2);
  const auto link = [&](int face) {
    const double above = std::max(0.0, 85'000 - (at(face - 1).p + at(face).p) / 2) / 1e4;
    return dt / (dz * dz) * (at(face - 1).rho + at(face).rho) / 2 * draft * dz / 2 * std::exp(-above * above);
  };
  const auto mixed = [&](const auto& old, double sea) { return diffused(old, link, touch * at(0).rho, sea); };
  const auto exner = [](int k) { return std::pow(at(k).p / 1e5, air.R / cp); };
  const double T_sea = 271 + 29 * std::exp(-latitude * latitude / (2 * 26 * 26)),
               q_sea = saturated(T_sea, ground_pressure());
  const Values theta =
      mixed([&](int k) { return at(k).T / exner(k); }, T_sea / std::pow(ground_pressure() / 1e5, air.R / cp));
  const Values q = mixed([](int k) { return vapour(k) / at(k).rho; }, q_sea);
  expect_change(water.rho_q, before, [&](int k) { return at(k).rho * q[k] - vapour(k); });
  expect_change(Y.rho_e, energy, [&](int k) { return cp * at(k).rho * (exner(k) * theta[k] - at(k).T); });
  EXPECT_NEAR(water.evaporated.to_host()[0] / (at(0).rho * dz * touch * (q_sea - q[0])), 1, 1e-10);
}

TEST_P(Forcing, StormMixing) {
  const auto [Y, water] = start();
  constexpr double w = 1.5;
  materialize(into(Y.u3) = covariant3(make_vector<Physical3>(broadcast(Y.rho.grid(), faces, w))),
              into(Y.rho_e) += Y.rho * (w * w / 2));
  const Values energy = Y.rho_e.to_host(), before = water.rho_q.to_host();
  materialize(storm_mixing(Y, water.rho_q, dt, air));
  const auto link = [](int face) {
    return dt / (dz * dz) * (at(face - 1).rho + at(face).rho) / 2 * 1800 * w * w;
  };
  const auto enthalpy = [](int k) { return cp * at(k).T + air.g * (k + 0.5) * dz + at(k).u * at(k).u / 2; };
  const Values h = diffused(enthalpy, link), u = diffused([](int k) { return at(k).u; }, link),
               q = diffused([](int k) { return vapour(k) / at(k).rho; }, link);
  expect_change(Y.rho_e, energy, [&](int k) { return at(k).rho * (h[k] - enthalpy(k)); });
  expect_change(water.rho_q, before, [&](int k) { return at(k).rho * q[k] - vapour(k); });
  expect_change(materialize(component<1>(Y.uh)), Values(levels), [&](int k) { return u[k]; });
}

TEST_P(Forcing, VerticalTransportKeepsMassAndBounds) {
  const auto [Y, water] = start();
  const auto grid = Y.rho.grid();
  // The same mass of air, a third of a cell higher in the middle of the column.
  const auto lifted = make_vector<Physical3>(to_faces(Y.rho, set_value(0)) * (dz / 3));
  const auto rho = materialize(Y.rho - div_z(lifted));
  const Load load{.rho = Y.rho, .rho_q = materialize(Y.rho * where(level_index(grid, centers) < 9, 2, 1))};
  const double mass = materialize(integrate_z(load.rho_q)).to_host()[0];
  materialize(vertical_transport(load, rho));
  EXPECT_NEAR(materialize(integrate_z(load.rho_q)).to_host()[0] / mass, 1, 1e-14);
  const Values q = materialize(load.rho_q / rho).to_host();
  EXPECT_NEAR(q[9], 4.0 / 3, 0.03);
  // It takes two passes of a sixth. The second smears the front, by less than plain upwinding would.
  EXPECT_GE(q[10], 1);
  EXPECT_LT(q[10], 1 + 1.0 / 36);
  for (int k = 0; k < levels; ++k) {
    if (k == 9 || k == 10) continue;
    // The thin air at the top inherits the rounding of the whole column's mass.
    EXPECT_NEAR(q[k], k < 9 ? 2 : 1, 1e-14 * at(0).rho / at(k).rho * levels) << k;
  }
}

}  // namespace
}  // namespace fuse::testing
