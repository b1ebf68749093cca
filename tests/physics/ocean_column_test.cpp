// The ocean example against a plain loop, and against its budgets.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "implicit/dense.hpp"
#include "ocean/shelf_sea.hpp"
#include "ocean/vertical_mixing.hpp"
#include "support/devices.hpp"
#include "support/scaled_error.hpp"

namespace fuse::testing {
namespace {

constexpr double dt = 1800;

double plain_buoyancy(double T, double S) { return 9.81 * (2e-4 * T - 7.6e-4 * S); }

/// The wet cells of one column, from the surface down.
struct WetColumn {
  std::vector<double> T, S, dz, u;
  double F_heat, F_salt, u_star, depth;

  [[nodiscard]] int cells() const { return static_cast<int>(dz.size()); }

  [[nodiscard]] double content(const std::vector<double>& tracer) const {
    double total = 0;
    for (int k = 0; k < cells(); ++k) total += tracer[k] * dz[k];
    return total;
  }

  void find_depth() {
    double face = 0, centre_above = 0, Ri_above = 0;
    for (int k = 0; k < cells(); face += dz[k++]) {
      const double centre = face + dz[k] / 2;
      const double Ri = centre * (plain_buoyancy(T[0], S[0]) - plain_buoyancy(T[k], S[k])) /
                        (std::pow(u[0] - u[k], 2) + 1e-4);
      if (Ri >= 0.3) {
        depth = centre_above + (centre - centre_above) * (0.3 - Ri_above) / (Ri - Ri_above);
        return;
      }
      centre_above = centre;
      Ri_above = Ri;
    }
    depth = face;
  }

  /// Backward Euler, by dense elimination. Returns the largest diffusion number, dt K / dz^2.
  double diffuse() {
    const int n = cells();
    const double w =
        0.4 * std::cbrt(std::pow(u_star, 3) + 3.9584 * depth * std::max(plain_buoyancy(F_heat, F_salt), 0.0));
    Dense matrix = dense_zeros(n, n);
    for (int k = 0; k < n; ++k) matrix[k][k] = dz[k];
    double face = 0, stiffest = 0;
    for (int k = 1; k < n; ++k) {
      face += dz[k - 1];
      const double sigma = face / depth;
      const double K = 1e-5 + (sigma < 1 ? w * face * (1 - sigma) * (1 - sigma) : 0);
      const double link = dt * 2 * K / (dz[k - 1] + dz[k]);
      matrix[k][k] += link;
      matrix[k - 1][k - 1] += link;
      matrix[k][k - 1] = matrix[k - 1][k] = -link;
      stiffest = std::max(stiffest, link / dz[k]);
    }
    const auto step = [&](std::vector<double> x, double out_of_top) {
      for (int k = 0; k < n; ++k) x[k] *= dz[k];
      x[0] -= dt * out_of_top;
      return dense_solve(matrix, x);
    };
    T = step(T, F_heat);
    S = step(S, F_salt);
    return stiffest;
  }

  /// Merges slabs from the top down, where the example works from the bottom up. Returns whether any merged.
  bool convect() {
    struct Slab {
      double heat, salt, dz;
      int cells;
      [[nodiscard]] double b() const { return plain_buoyancy(heat / dz, salt / dz); }
    };
    std::vector<Slab> slabs;
    for (int k = 0; k < cells(); ++k) {
      Slab slab{T[k] * dz[k], S[k] * dz[k], dz[k], 1};
      for (; !slabs.empty() && slabs.back().b() < slab.b(); slabs.pop_back()) {
        const Slab& above = slabs.back();
        slab = {slab.heat + above.heat, slab.salt + above.salt, slab.dz + above.dz, slab.cells + above.cells};
      }
      slabs.push_back(slab);
    }
    int k = 0;
    for (const Slab& slab : slabs) {
      std::fill_n(T.begin() + k, slab.cells, slab.heat / slab.dz);
      std::fill_n(S.begin() + k, slab.cells, slab.salt / slab.dz);
      k += slab.cells;
    }
    return slabs.size() < dz.size();
  }
};

template <class Real>
struct Model {
  ocean::ShelfSea<Real> sea;
  Field<Grid<Real>, Surface> depth = make_field(sea.water.T.grid(), surface, "depth");

  void step() const { materialize(ocean::vertical_mixing(sea.water, depth, sea.flow, sea.forcing, dt)); }

  /// Also checks that the dry cells and the land hold NaN.
  [[nodiscard]] std::vector<WetColumn> wet_columns() const {
    const int levels = depth.grid().count(centers);
    const std::vector<int> floor = sea.flow.floor.to_host();
    const auto T = sea.water.T.to_host(), S = sea.water.S.to_host();
    const auto dz = sea.flow.dz.to_host(), u = sea.flow.u.to_host();
    const auto F_heat = sea.forcing.F_heat.to_host(), F_salt = sea.forcing.F_salt.to_host();
    const auto u_star = sea.forcing.u_star.to_host(), depths = depth.to_host();
    std::vector<WetColumn> columns;
    for (std::size_t i = 0; i < floor.size(); ++i) {
      const auto wet = [&](const std::vector<Real>& values) {
        std::vector<double> cells;
        for (int k = levels - 1; k >= floor[i]; --k) cells.push_back(values[i * levels + k]);
        for (int k = 0; k < floor[i]; ++k) EXPECT_TRUE(std::isnan(values[i * levels + k]));
        return cells;
      };
      const WetColumn column{wet(T), wet(S), wet(dz), wet(u), F_heat[i], F_salt[i], u_star[i], depths[i]};
      if (column.cells() > 0) columns.push_back(column);
    }
    return columns;
  }
};

FUSE_DEVICE_SUITE(OceanColumn);

TEST_P(OceanColumn, MatchesAPlainLoopInOneKernel) {
  for (const int levels : {1, 2, 40}) {
    fused_and_unfused([&] {
      const Model<double> model{ocean::shelf_sea<double>(90, levels, device)};
      std::vector<WetColumn> want = model.wet_columns();
      double stiffest = 0;
      int overturned = 0, stratified = 0;
      for (int step = 0; step < 3; ++step) {
        const auto before = kernels_launched();
        model.step();
        EXPECT_EQ(kernels_launched() - before == 1, !detail::thread_options().unfused);
        for (WetColumn& column : want) {
          column.find_depth();
          stiffest = std::max(stiffest, column.diffuse());
          overturned += column.convect() ? 1 : 0;
          stratified += column.depth < 0.9 * column.content(std::vector(column.cells(), 1.0)) ? 1 : 0;
        }
      }
      if (levels == 40) {
        EXPECT_GT(stiffest, 5);
        EXPECT_GT(overturned, 10);
        EXPECT_GT(stratified, 10);
      }
      const std::vector<WetColumn> got = model.wet_columns();
      for (std::size_t i = 0; i < want.size(); ++i) {
        EXPECT_LE(scaled_error(got[i].T, want[i].T), 1e-12) << i << " with " << levels << " levels";
        EXPECT_LE(scaled_error(got[i].S, want[i].S), 1e-12) << i << " with " << levels << " levels";
        EXPECT_NEAR(got[i].depth, want[i].depth, 1e-8) << i << " with " << levels << " levels";
      }
      EXPECT_TRUE(std::isnan(model.depth.to_host()[0]));
    });
  }
}

TEST_P(OceanColumn, ACellWithNoWeightDoesNotReachTheDepth) {
  const Grid<double> grid(Columns(2), uniform_levels(4, -8, 0), device);
  // At a depth of 5 m the Richardson number is just critical in the first column, and infinite in the second.
  double critical = 0.3e-4 / 5 * (1 - 1e-15);
  while (5 * critical / 1e-4 < 0.3) critical = std::nextafter(critical, 1.0);
  ASSERT_EQ(5 * critical / 1e-4, 0.3);
  const auto b =
      make_field(grid, centers).from_host(std::vector<double>{NAN, -critical, NAN, 0, NAN, -INFINITY, 0, 0});
  EXPECT_EQ(materialize(ocean::boundary_layer_depth(b, make_like(b))).to_host(), (std::vector<double>{5, 3}));
}

template <class Real>
void expect_budgets(const Device& device, double tolerance) {
  const int steps = 5;
  const Model<Real> model{ocean::shelf_sea<Real>(90, 40, device)};
  const std::vector<WetColumn> before = model.wet_columns();
  for (int step = 0; step < steps; ++step) model.step();
  const std::vector<WetColumn> after = model.wet_columns();
  for (std::size_t i = 0; i < before.size(); ++i) {
    const WetColumn& start = before[i];
    const WetColumn& end = after[i];
    EXPECT_NEAR((end.content(end.T) + steps * dt * start.F_heat) / start.content(start.T), 1, tolerance) << i;
    EXPECT_NEAR((end.content(end.S) + steps * dt * start.F_salt) / start.content(start.S), 1, tolerance) << i;
    for (int k = 1; k < end.cells(); ++k) {
      EXPECT_GE(plain_buoyancy(end.T[k - 1], end.S[k - 1]),
                plain_buoyancy(end.T[k], end.S[k]) - tolerance / 10);
    }
  }
}

TEST_P(OceanColumn, EndsStableWithTheHeatAndSaltThatTheSurfaceGave) {
  const ScopedOptions options({.check_finite = true});
  expect_budgets<double>(device, 1e-14);
  expect_budgets<float>(device, 1e-5);
}

}  // namespace
}  // namespace fuse::testing
