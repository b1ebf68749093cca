// Newton's method: its iterates, when it stops, and what it reports.
#include <algorithm>
#include <cmath>
#include <vector>

#include "implicit/dense.hpp"
#include "implicit/seeded.hpp"
#include "support/devices.hpp"
#include "support/scaled_error.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

using Values = std::vector<double>;
using Scalars = Field<Grid<double>, Centers>;

constexpr int levels = 11;

/// x^3 - x'' = target, between closed ends and on cells of unit thickness. It starts from x = 2.
struct Reaction {
  Reaction(const Device& device, const Values& sizes)
      : grid(Columns(static_cast<int>(sizes.size())), uniform_levels(levels, 0, levels), device) {
    target.fill([&](const Position& at) { return 8 + sizes[at.column] * (1.5 + noise(at, 1)); });
    x.fill([](const Position& /*at*/) { return 2; });
  }

  template <detail::StoppingRule Rule>
  void solve_by(const Rule& rule) const {
    materialize(
        newton(x, [&](const auto& y) { return y * y * y - div_z(grad_z(y), zero_flux) - target; }, rule));
  }

  /// Takes `most` iterations in each column, or fewer if a correction is within `relative`.
  [[nodiscard]] Values plain(int most, double relative = 0) const {
    const Values wanted = target.to_host();
    Values all;
    for (std::size_t start = 0; start < wanted.size(); start += levels) {
      Values y(levels, 2.0);
      bool done = false;
      for (int pass = 0; pass < most && !done; ++pass) {
        Dense jacobian = dense_zeros(levels, levels);
        Values residual(levels);
        for (int k = 0; k < levels; ++k) {
          residual[k] = y[k] * y[k] * y[k] - wanted[start + k];
          jacobian[k][k] = 3 * y[k] * y[k];
          for (const int j : {std::max(k - 1, 0), std::min(k + 1, levels - 1)}) {
            residual[k] += y[k] - y[j];
            jacobian[k][k] += 1;
            jacobian[k][j] -= 1;
          }
        }
        const Values correction = dense_solve(jacobian, residual);
        done = true;
        for (int k = 0; k < levels; ++k) {
          y[k] -= correction[k];
          done = done && std::abs(correction[k]) <= relative * std::abs(y[k]);
        }
      }
      all.insert(all.end(), y.begin(), y.end());
    }
    return all;
  }

  Grid<double> grid;
  Scalars target = make_field(grid, centers, "target");
  Scalars x = make_field(grid, centers, "x");
};

FUSE_DEVICE_SUITE(Newton);

TEST_P(Newton, TakesAFixedNumberOfIterationsInOneKernel) {
  for (const int count : {1, 3, 7}) {
    fused_and_unfused([&] {
      const Reaction problem(device, {1, 30, 1000});
      const auto before = kernels_launched();
      problem.solve_by(count);
      if (!detail::thread_options().unfused) {
        EXPECT_EQ(kernels_launched() - before, 1);
      }
      EXPECT_LE(scaled_error(problem.x.to_host(), problem.plain(count)), 1e-14) << count;
    });
  }
}

TEST_P(Newton, SquaresTheErrorInEachIteration) {
  const Reaction problem(device, {2});
  const Values root = problem.plain(20);
  double before = scaled_error(problem.x.to_host(), root);
  for (int pass = 0; pass < 3; ++pass) {
    problem.solve_by(1);
    const double error = scaled_error(problem.x.to_host(), root);
    EXPECT_LE(error, 1.5 * before * before) << pass;
    before = error;
  }
}

TEST_P(Newton, StopsEachColumnWhenItHasConverged) {
  fused_and_unfused([&] {
    // So loose a tolerance leaves errors that show one iteration too many. No step here is shortened.
    const Reaction problem(device, {0, 0.1, 3, 1, 2});
    const auto before = kernels_launched();
    problem.solve_by(Convergence{.tolerance = {.relative = 0.05, .absolute = 0}});
    if (!detail::thread_options().unfused) {
      EXPECT_EQ(kernels_launched() - before, 1);
    }
    EXPECT_LE(scaled_error(problem.x.to_host(), problem.plain(20, 0.05)), 1e-14);
  });
}

TEST_P(Newton, ReportsTheColumnThatDoesNotConverge) {
  const Reaction problem(device, {1, 0, 0, 1});
  // Each iteration goes only a third of the way to a triple root.
  problem.target.fill([](const Position& at) { return at.column == 2 ? 0 : 9; });
  problem.solve_by(Convergence{.max_iterations = 6});
  EXPECT_TRUE(
      throws_with<KernelError>([&] { synchronize(problem.grid); }, "converge in 6 iterations in column 2"));
  const Reaction broken(device, {1, NAN, 1});
  broken.solve_by(Convergence{});
  EXPECT_TRUE(throws_with<KernelError>([&] { synchronize(broken.grid); }, "in column 1"));
}

TEST_P(Newton, UsesAJacobianThatIsWrittenByHand) {
  const Reaction problem(device, {1, 2});
  // It is twice too large, so each iteration halves the error.
  const auto residual = [&](const auto& y) { return Linearization{y - problem.target, 2 * identity}; };
  materialize(newton(problem.x, residual, 3));
  Values want = problem.target.to_host();
  for (double& value : want) value += (2 - value) / 8;
  EXPECT_LE(scaled_error(problem.x.to_host(), want), 1e-15);
}

TEST_P(Newton, RefusesBadRules) {
  const Reaction problem(device, {1});
  EXPECT_TRUE(throws_with([&] { problem.solve_by(0); }, "at least one iteration"));
  EXPECT_TRUE(throws_with([&] { problem.solve_by(Convergence{.max_iterations = -1}); }, "not -1"));
  for (const Tolerance bad : {Tolerance{0, 0}, Tolerance{-1, 2}, Tolerance{NAN, 1}, Tolerance{1, INFINITY}})
    EXPECT_TRUE(throws_with([&] { problem.solve_by(Convergence{.tolerance = bad}); }, "tolerance"));
}

}  // namespace
}  // namespace fuse::testing
