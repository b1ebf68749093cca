// The single-column model: each scheme against a plain loop, its budgets, and the GABLS1 case.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include "physics/single_column_plain.hpp"
#include "single_column/diagnostics.hpp"
#include "single_column/forcing.hpp"
#include "single_column/physics.hpp"
#include "single_column/start.hpp"
#include "support/devices.hpp"
#include "support/scaled_error.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

using plain_physics::Column;
using plain_physics::Values;
using single_column::Model;

template <Precision Real>
Model<Real> perturbed(const Device& device, int columns = 27, int levels = 40) {
  return single_column::start_perturbed<Real>(columns, levels, device);
}

template <Precision Real>
auto fields_of(const Model<Real>& model) {
  const auto& [T, u, v, e, qv, ql, qi, qr, qs] = model.air;
  return std::array{T, u, v, e, qv, ql, qi, qr, qs};
}

template <Precision Real>
std::vector<Column> plain_columns(const Model<Real>& model) {
  const auto A = model.A.to_host(), B = model.B.to_host(), ps = model.ps.to_host();
  const auto Ts = model.Ts.to_host(), z0 = model.z0.to_host(), wetness = model.wetness.to_host();
  const std::size_t n = A.size() - 1;
  std::vector<Column> columns(ps.size());
  for (std::size_t c = 0; c < columns.size(); ++c) {
    for (std::size_t k = 0; k <= n; ++k) columns[c].p_face.push_back(A[k] + double{B[k]} * ps[c]);
    columns[c].Ts = Ts[c];
    columns[c].z0 = z0[c];
    columns[c].wetness = wetness[c];
  }
  for (int f = 0; f < 9; ++f) {
    const auto values = fields_of(model)[f].to_host();
    for (std::size_t i = 0; i < values.size(); ++i) columns[i / n].air[f].push_back(values[i]);
  }
  return columns;
}

template <Precision Real>
void expect_air(const Model<Real>& model, const std::vector<Column>& columns, double tolerance) {
  for (int f = 0; f < 9; ++f) {
    Values want;
    for (const Column& column : columns) want.insert(want.end(), column.air[f].begin(), column.air[f].end());
    const auto field = fields_of(model)[f];
    EXPECT_LE(scaled_error(field.to_host(), want), tolerance) << field.name();
  }
}

template <Precision Real>
void expect_step_like_plain_loop(const Model<Real>& model, double dt, double tolerance) {
  std::vector<Column> columns = plain_columns(model);
  std::vector<Column> nudged = columns;
  for (Column& column : columns) column.step(dt);
  materialize(physics(model, dt));
  expect_air(model, columns, tolerance);
  const auto expect = [&](const auto& field, const auto member) {
    Values want;
    for (const Column& column : columns) want.push_back(column.*member);
    EXPECT_LE(scaled_error(field.to_host(), want), tolerance) << field.name();
  };
  expect(model.ustar, &Column::ustar);
  expect(model.heating, &Column::heating);
  expect(model.evaporation, &Column::evaporation);
  expect(model.rainfall, &Column::rainfall);
  expect(model.snowfall, &Column::snowfall);

  // In nearly neutral air, the viscosity magnifies the last digit of the temperatures. So it may also be off
  // by as much as one rounding of those changes the plain loop's own result.
  Values Km, Km_nudged;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    double nudge = std::numeric_limits<Real>::epsilon();
    for (double& T : nudged[c].air[0]) T *= 1 + (nudge = -nudge);
    nudged[c].step(dt);
    Km.insert(Km.end(), columns[c].Km.begin(), columns[c].Km.end());
    Km_nudged.insert(Km_nudged.end(), nudged[c].Km.begin(), nudged[c].Km.end());
  }
  EXPECT_LE(scaled_error(model.Km.to_host(), Km), tolerance + scaled_error(Km_nudged, Km));
}

/// Takes steps, each of which must close both budgets to a few roundings and leave nothing negative.
template <Precision Real>
void expect_budgets(const Model<Real>& model, double dt, int steps) {
  const auto water = model.ground("water"), energy = model.ground("energy");
  const Prepared step = prepare(physics(model, dt));
  const double rounding = std::numeric_limits<Real>::epsilon();
  for (int done = 0; done < steps; ++done) {
    materialize(into(water) = column_water(model), into(energy) = column_energy(model));
    step.run();
    materialize(
        into(water) = (column_water(model) - water - water_gain(model)) / max(water, column_water(model)),
        into(energy) = (column_energy(model) - energy - energy_gain(model)) / energy);
    const Values zeros(model.grid.columns().count());
    ASSERT_LE(scaled_error(water.to_host(), zeros, rounding), 16) << "in step " << done;
    ASSERT_LE(scaled_error(energy.to_host(), zeros, rounding), 16) << "in step " << done;
    for (int f = 3; f < 9; ++f)
      ASSERT_GE(std::ranges::min(fields_of(model)[f].to_host()), 0) << "field " << f;
  }
}

FUSE_DEVICE_SUITE(SingleColumn);

TEST_P(SingleColumn, EachSchemeMatchesItsPlainLoop) {
  const double dt = 60;
  const auto check = [&](const auto plain, const auto& scheme) {
    const auto model = perturbed<double>(device);
    std::vector<Column> columns = plain_columns(model);
    for (Column& column : columns) {
      column.begin_step(dt);
      (column.*plain)();
    }
    const Values before = model.air.qv.to_host();
    const auto air = on_grid(hydrostatic_grid(model), model.air);
    materialize(into(model.air) = scheme(air, setting_of(model, air)));
    expect_air(model, columns, 1e-12);
    EXPECT_GT(scaled_error(model.air.qv.to_host(), before), 1e-3) << "the scheme did next to nothing";
  };
  check(&Column::convect, [&](const auto& air, const auto& at) { return convect(air, at, dt); });
  check(&Column::mix, [&](const auto& air, const auto& at) { return std::get<0>(mix(air, at, dt)); });
  check(&Column::precipitate,
        [&](const auto& air, const auto& at) { return std::get<0>(precipitate(air, at, dt)); });
}

// For a given stability, the integrals of the scaled gradients give both the Richardson number and the
// exchange.
TEST(SurfaceLayer, MatchesTheIntegralsOfItsGradientsInStableAir) {
  for (const double roughness : {1e-4, 0.03, 0.2}) {
    for (const double zeta : {0.01, 1.0, 10.0}) {
      constexpr int parts = 10'000;
      const double part = -std::log(roughness) / parts;
      double Fm = 0, Fh = 0;
      for (int n = 0; n < parts; ++n) {
        const double here = zeta * std::exp(-(n + 0.5) * part);
        Fm += (1 + 4.8 * here) * part;
        Fh += (1 + 7.8 * here) * part;
      }
      const auto [Cm, Ch] = single_column::SurfaceLayer{}(zeta * Fh / (Fm * Fm), 1.0, roughness);
      EXPECT_NEAR(Cm * Fm * Fm, 0.16, 1e-7);
      EXPECT_NEAR(Ch * Fm * Fh, 0.16, 1e-7);
    }
  }
}

TEST_P(SingleColumn, MatchesThePlainLoopInOneKernel) {
  const auto model = perturbed<double>(device);
  const auto before = kernels_launched();
  expect_step_like_plain_loop(model, 60, 1e-12);
  EXPECT_EQ(kernels_launched() - before, 1);
}

TEST_P(SingleColumn, FollowsThePlainLoopInShortColumnsAndLongSteps) {
  expect_step_like_plain_loop(perturbed<double>(device, 9, 2), 60, 1e-12);
  expect_step_like_plain_loop(perturbed<double>(device), 3600, 1e-12);
}

TEST_P(SingleColumn, FollowsThePlainLoopInFloat) {
  expect_step_like_plain_loop(perturbed<float>(device), 60, 1e-4);
}

TEST_P(SingleColumn, ClosesItsBudgets) {
  for (const double dt : {1e-6, 60.0, 3600.0}) {
    SCOPED_TRACE(dt);
    expect_budgets(perturbed<double>(device), dt, 3);
    expect_budgets(perturbed<float>(device), dt, 3);
  }
}

template <Precision Real>
void expect_budgets_at_extremes(const Device& device) {
  const auto scale = [](const auto& field, double factor) { materialize(into(field) = factor * field); };
  const auto tiny = perturbed<Real>(device), huge = perturbed<Real>(device);
  for (int f = 1; f < 9; ++f) scale(fields_of(tiny)[f], 1e-25);
  expect_budgets(tiny, 60, 3);
  // These are winds of some hundreds of m/s, and clouds of tens of g/kg.
  for (const int f : {1, 2, 3, 5, 6, 7, 8}) scale(fields_of(huge)[f], f == 3 ? 1e4 : f < 3 ? 10 : 50);
  expect_budgets(huge, 60, 3);
}

TEST_P(SingleColumn, ClosesItsBudgetsWithTinyAndHugeValues) {
  expect_budgets_at_extremes<double>(device);
  expect_budgets_at_extremes<float>(device);
}

TEST_P(SingleColumn, RefusesGroundThatIsRougherThanTheLowestLevel) {
  const auto model = perturbed<double>(device, 3);
  model.z0.from_host({0.1, 500, 0.1});
  materialize(physics(model, 60));
  EXPECT_TRUE(throws_with<KernelError>([&] { synchronize(model.grid); }, "roughness length"));
}

// docs/single_column.md gives the sources of these ranges.
TEST_P(SingleColumn, LiesWithinThePublishedRangeOfGabls1) {
  // One column would leave all the other lanes idle.
  const ScopedOptions options({.mapping = Mapping::levels_across_lanes});
  const single_column::Sounding night = single_column::gabls1();
  const auto model = single_column::start_from<double>(night, 1, device);
  const double dt = 60;
  const Prepared force = prepare(forcing(model, night, dt)), step = prepare(physics(model, dt));
  for (int done = 0; done < 9 * 60; ++done) {
    force.run();
    step.run();
  }
  const auto expect_within = [](const char* name, double value, double low, double high) {
    EXPECT_TRUE(low <= value && value <= high) << name << " is " << value;
  };
  const auto layer = measure_boundary_layer(model);
  expect_within("the depth", layer.depth, 150, 200);
  expect_within("the jet's speed", layer.jet_speed, 9.4, 10.3);
  expect_within("the jet's height", layer.jet_height, 110, 320);
  expect_within("the friction velocity", model.ustar.to_host()[0], 0.25, 0.33);
  expect_within("the flux of heat", model.heating.to_host()[0] / dt, -19.6, -12.5);
}

}  // namespace
}  // namespace fuse::testing
