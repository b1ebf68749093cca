// Tridiagonal and pentadiagonal solves on both devices, and what they report.
#include <cmath>
#include <cstdint>

#include "implicit/systems.hpp"
#include "support/devices.hpp"

namespace fuse::testing {
namespace {

/// The column that the next wait reports for its pivot, or -1.
template <AnyGrid G>
std::int64_t failed_column(const G& grid) {
  try {
    synchronize(grid);
  } catch (const KernelError& error) {
    EXPECT_NE(std::string(error.what()).find("pivot"), std::string::npos) << error.what();
    return error.column();
  }
  return -1;
}

FUSE_DEVICE_SUITE(Solve);

TEST_P(Solve, MatchesDenseEliminationAtEveryLevelCount) {
  for (const int levels : level_counts_and({137, 1000})) {
    SCOPED_TRACE(levels);
    Systems<double> systems(device, levels, whole_columns(levels, levels > 200 ? 1 : 3));
    const auto three = systems.band<-1, 1>(centers, centers, 3.5);
    const auto five = systems.band<-2, 2>(faces, faces, 5.5);
    const auto a = systems.values(centers);
    const auto b = systems.values(faces);
    fused_and_unfused([&] {
      const auto x = make_like(a);
      const auto y = make_like(b);
      materialize(into(x) = solve(three, a), into(y) = solve(five, b));
      EXPECT_LE(systems.error({{three}}, {a}, {x}), 1e-14);
      EXPECT_LE(systems.error({{five}}, {b}, {y}), 1e-14);
    });
  }
}

TEST_P(Solve, KeepsToEveryActiveRangeInFloatAlongAnExtraAxis) {
  constexpr int levels = 20;
  const ExtraAxis axis(3);
  Systems<float> systems(device, levels, every_span(levels));
  const auto grid = systems.active_grid();
  const auto shared = systems.band<-1, 1>(faces, faces, 3.5);
  const auto own = systems.band<-1, 1>(centers, centers, 3.5, axis);
  const auto a = systems.values(faces, axis);
  const auto b = systems.values(centers);
  const auto x = make_field(grid, faces, axis);
  const auto y = make_field(grid, centers, axis);
  materialize(into(x) = solve(on_grid(grid, shared), on_grid(grid, a)),
              into(y) = solve(on_grid(grid, own), on_grid(grid, b)));
  EXPECT_LE(systems.error({{shared}}, {a}, {x}), 2e-6);
  EXPECT_LE(systems.error({{own}}, {b}, {y}), 2e-6);
}

/// Solves in place, as often in each column as `passes` says, and not where that is negative.
struct RepeatedSolve {
  RepeatedSolve(const Device& device, int levels) : systems(device, levels, whole_columns(levels, 5)) {}

  void run(const std::vector<int>& counts) const {
    const auto passes = make_field<int>(systems.grid, surface).from_host(counts);
    materialize(
        when(passes >= 0, in_order(into(x) = solve(matrix, x), repeat(passes, into(x) = solve(matrix, x)))));
  }

  Systems<double> systems;
  using Row = BandRow<double, -1, 1, Centers>;
  Field<Grid<double>, Centers, Row> matrix{systems.band<-1, 1>(centers, centers, 3.5)};
  Field<Grid<double>, Centers> x = systems.values(centers);
};

TEST_P(Solve, RunsUnderMasksAndInLoops) {
  constexpr int levels = 21;
  fused_and_unfused([&] {
    const RepeatedSolve problem(device, levels);
    const std::vector<int> counts = {2, -1, 0, 4, 1};
    const HostBand rows(problem.matrix);
    const std::vector<double> start = problem.x.to_host();
    problem.run(counts);
    const std::vector<double> result = problem.x.to_host();
    for (int column = 0; column < 5; ++column) {
      Dense matrix = dense_zeros(levels, levels);
      for (int k = 0; k < levels; ++k) {
        for (int j = std::max(k - 1, 0); j < std::min(k + 2, levels); ++j)
          matrix[k][j] = rows.at(column, 0, k)[j - k + 1];
      }
      const auto part = [&](const std::vector<double>& all) {
        return std::vector(all.begin() + column * levels, all.begin() + (column + 1) * levels);
      };
      std::vector<double> want = part(start);
      for (int pass = 0; pass <= counts[column]; ++pass) want = dense_solve(matrix, want);
      EXPECT_LE(scaled_error(part(result), want), 1e-14) << column;
    }
  });
}

/// Replaces the matrix of column 3 with `row(k)`.
template <class Rows>
void expect_reported(const Device& device, int levels, const Rows& row) {
  const RepeatedSolve problem(device, levels);
  auto rows = problem.matrix.to_host();
  for (int k = 0; k < levels; ++k) rows[3 * levels + k] = row(k);
  problem.matrix.from_host(rows);
  problem.run({0, 0, 0, -1, 0});
  EXPECT_EQ(failed_column(problem.systems.grid), -1) << "masked";
  problem.run({0, 0, 0, 0, 0});
  EXPECT_EQ(failed_column(problem.systems.grid), 3);
  const std::vector<double> x = problem.x.to_host();
  int wrong = 0;
  for (int i = 0; i < 5 * levels; ++i) wrong += std::isnan(x[i]) != (i / levels == 3);
  EXPECT_EQ(wrong, 0) << "only the failed column is NaN, and all of it";
}

TEST_P(Solve, ReportsABadPivotAtAnyLevelWithItsColumn) {
  using Row = RepeatedSolve::Row;
  for (const int levels : {1, 2, 20}) {
    for (int bad = 0; bad < levels; ++bad) {
      for (const double pivot : {0.0, not_a_number, std::numeric_limits<double>::infinity()}) {
        SCOPED_TRACE(::testing::Message() << pivot << " at " << bad << " of " << levels);
        expect_reported(device, levels,
                        [&](int k) { return k == bad ? Row{{0, pivot, 0}} : Row{{1, 4, 1}}; });
      }
    }
  }
}

TEST_P(Solve, ReportsAPivotThatIsOnlyRounding) {
  // Diffusion between closed ends is singular, and uneven coefficients keep its last pivot from being zero.
  for (const int levels : level_counts_and({137, 1000})) {
    SCOPED_TRACE(levels);
    const auto kappa = [&](int k) {
      return k == 0 || k == levels ? 0 : 1 + 0.9 * noise({.level = k}, levels);
    };
    expect_reported(device, levels, [&](int k) {
      return RepeatedSolve::Row{{kappa(k), -kappa(k) - kappa(k + 1), kappa(k + 1)}};
    });
  }
}

TEST_P(Solve, ReportsSingularDiffusionOnStretchedLevels) {
  constexpr int levels = 63;
  for (const double stretch : {0.8, 0.95, 1.05, 1.1, 1.3}) {
    SCOPED_TRACE(stretch);
    const auto conductance = [&](int k) { return k == 0 || k == levels ? 0 : std::pow(stretch, -2 * k); };
    expect_reported(device, levels, [&](int k) {
      const double below = conductance(k) / std::pow(stretch, k),
                   above = conductance(k + 1) / std::pow(stretch, k);
      return RepeatedSolve::Row{{below, -below - above, above}};
    });
  }
}

TEST_P(Solve, CommutesWithScalingTheRightSide) {
  const auto solved = [&](int power) {
    const RepeatedSolve problem(device, 21);
    std::vector<double> x = problem.x.to_host();
    for (double& each : x) each = std::ldexp(each, power);
    problem.x.from_host(x);
    problem.run({0, 0, 0, 0, 0});
    x = problem.x.to_host();
    for (double& each : x) each = std::ldexp(each, -power);
    return x;
  };
  for (const int power : {-980, 1000}) EXPECT_EQ(solved(power), solved(0));
  EXPECT_LE(scaled_error(solved(-1050), solved(0)), 1e-6) << "subnormal numbers have 24 bits left";
}

TEST_P(Solve, PassesOnARightSideThatIsNotFinite) {
  constexpr int levels = 21;
  for (const double bad : {not_a_number, std::numeric_limits<double>::infinity()}) {
    const RepeatedSolve problem(device, levels);
    std::vector<double> x = problem.x.to_host();
    x[3 * levels + 11] = bad;
    problem.x.from_host(x);
    problem.run({0, 0, 0, 0, 0});
    EXPECT_EQ(failed_column(problem.systems.grid), -1);
    x = problem.x.to_host();
    for (int i = 0; i < 5 * levels; ++i) EXPECT_EQ(std::isnan(x[i]), i / levels == 3) << i;
  }
}

}  // namespace
}  // namespace fuse::testing
