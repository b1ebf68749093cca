// The value and the gradient of a loss, against closed forms, and what a gradient refuses.
#include <cmath>
#include <stdexcept>
#include <vector>

#include "gradient/functions.hpp"
#include "gradient/gradient_grids.hpp"
#include "support/scaled_error.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

FUSE_DEVICE_SUITE(Loss);

TEST_P(Loss, HasTheGradientOfItsClosedForm) {
  const int levels = 4, columns = 37;
  const auto grid = stretched_grid(device, levels, columns);
  const auto s = seeded_field(grid, surface, "s"), result = make_like(s);
  const auto x = seeded_field(grid, centers, "x");
  const auto profile = make_profile(grid, centers).from_host(std::vector{1.0, -2.0, 3.0, 5.0});
  const auto table = make_table(grid, {3}, std::vector{2.0, 7.0, 11.0});
  for (const double scale : {1.5, 1e-140, 1e140}) {
    const auto p = make_parameter(grid, scale);
    const auto entry = lookup(table, level_index(grid, centers) % 2);
    const auto [loss, by_x, by_s, by_profile, by_p, by_table] = value_and_gradient(
        into(result) = s * column_sum(p * profile * entry * x * x), sum(result), x, s, profile, p, table);

    std::vector<double> want_x, want_s(columns), want_profile(levels), want_table(3);
    const std::vector<double> xs = x.to_host(), ss = s.to_host(), weights = profile.to_host();
    double want = 0;
    for (int point = 0; point < levels * columns; ++point) {
      const int column = point / levels, k = point % levels;
      const double factor = k % 2 == 0 ? 2 : 7;
      const double term = ss[column] * scale * weights[k] * factor * xs[point] * xs[point];
      want += term;
      want_x.push_back(2 * term / xs[point]);
      want_s[column] += term / ss[column];
      want_profile[k] += term / weights[k];
      want_table[k % 2] += term / factor;
    }
    EXPECT_NEAR(loss / want, 1, 1e-13);
    EXPECT_NEAR(by_p * scale / want, 1, 1e-13);
    EXPECT_LE(scaled_error(by_x.to_host(), want_x), 1e-13);
    EXPECT_LE(scaled_error(by_s.to_host(), want_s), 1e-13);
    EXPECT_LE(scaled_error(by_profile.to_host(), want_profile), 1e-13);
    EXPECT_LE(scaled_error(by_table, want_table), 1e-13);
    EXPECT_EQ(result.to_host(), std::vector<double>(columns));
  }
}

// Terms of 1e30 cancel between columns, which no sum in double would survive in any order.
TEST_P(Loss, SumsTheGradientsOfSharedValuesExactly) {
  const auto grid = stretched_grid(device, 1, 3000);
  const auto x = make_field(grid, centers).fill([](const Position& at) {
    return std::array{1e30, 1.0, -1e30}[at.column / 1000];
  });
  const auto p = make_parameter(grid, 1.0);
  const auto table = make_table(grid, {1}, std::vector{1.0});
  const auto prepared = prepare_gradient(sum(p * lookup(table, level_index(grid, centers)) * x), p, table);
  for (const double value : {1.0, 4.0}) {
    p.set(value);
    table.from_host({1 / value});
    const auto [loss, by_p, by_table] = prepared.run();
    EXPECT_EQ(loss, 1000);
    EXPECT_EQ(by_p, 1000 / value);
    EXPECT_EQ(by_table, std::vector{1000 * value});
  }
  EXPECT_TRUE(throws_with([&] { table.from_host({1, 2}); }, "but 2 were given"));
}

/// In step n, x grows by the factor p (n + 1) / n, and is then added to a total.
struct Growth {
  Grid<double> grid;
  Field<Grid<double>, Centers> x = seeded_field(grid, centers, "x"), total = make_like(x);
  Parameter<Grid<double>> p = make_parameter(grid, 1.001), ratio = make_parameter(grid, 0.0);

  [[nodiscard]] auto gradient(int count, const std::function<void(int)>& also = [](int) {}) const {
    const auto before_step = [*this, also](int step) {
      also(step);
      ratio.set((step + 2.0) / (step + 1));
    };
    const auto step = in_order(into(x) = p * ratio * x, into(total) += x);
    return prepare_gradient(over_steps(count, step, before_step), sum(total + x), x, p);
  }
};

TEST_P(Loss, PassesBackThroughAnyNumberOfSteps) {
  const Growth run{stretched_grid(device, 3, 2)};
  const std::vector<double> start = run.x.to_host();
  for (const int count : {0, 1, 2, 3, 4, 5, 9, 10, 17, 120}) {
    double gain = (count + 1) * std::pow(1.001, count), slope = count * gain / 1.001, all = 0;
    for (int n = 1; n <= count; ++n) {
      gain += (n + 1) * std::pow(1.001, n);
      slope += (n + 1) * n * std::pow(1.001, n - 1);
    }
    for (const double value : start) all += value;
    const auto prepared = run.gradient(count);
    for (int again = 0; again < 2; ++again) {
      const auto [loss, by_x, by_p] = prepared.run();
      EXPECT_NEAR(loss, gain * all, 1e-13 * gain * all) << count;
      EXPECT_NEAR(by_p, slope * all, 1e-13 * slope * all) << count;
      EXPECT_LE(scaled_error(by_x.to_host(), std::vector(start.size(), gain)), 1e-13) << count;
      EXPECT_EQ(run.x.to_host(), start);
    }
  }
  const auto interrupted = run.gradient(9, [](int step) {
    if (step == 5) throw std::runtime_error("interrupted");
  });
  EXPECT_THROW(static_cast<void>(interrupted.run()), std::runtime_error);
  EXPECT_EQ(run.x.to_host(), start);
}

TEST_P(Loss, NeedsMemoryForTheRootOfTheSteps) {
  const Growth run{stretched_grid(device, 16, 64)};
  const auto states_for = [&](int count) {
    const std::int64_t before = bytes_allocated();
    const auto prepared = run.gradient(count);
    return static_cast<double>(bytes_allocated() - before) /
           static_cast<double>(2 * run.x.size() * sizeof(double));
  };
  states_for(1);  // The first call also allocates the scratch that the grid keeps.
  EXPECT_NEAR(states_for(10'000) - states_for(100), 2 * (100 - 10), 10);
}

TEST_P(Loss, RefusesWhatItCannotDifferentiateByName) {
  const auto grid = stretched_grid(device);
  const auto x = seeded_field(grid, centers, "x"), y = seeded_field(grid, centers, "y"), bar = make_like(x);
  const auto opaque = pointwise(OnlyDoubles{});
  EXPECT_TRUE(throws_with([&] { return value_and_gradient(sum(opaque(x) * y), x); }, "OnlyDoubles"));
  // What no gradient passes through needs no derivative.
  EXPECT_EQ(std::get<1>(value_and_gradient(sum(opaque(x) * y), y)).to_host(), materialize(x * x).to_host());
  EXPECT_TRUE(throws_with([&] { return value_and_gradient(sum(x), y); }, "'y', which its statements do not"));
  EXPECT_TRUE(throws_with([&] { return value_and_gradient(sum(x), x, x); }, "'x' twice"));
  EXPECT_TRUE(throws_with([&] { return over_steps(-1, into(x) = y); }, "cannot be -1"));
  EXPECT_TRUE(throws_with([&] { return adjoint(into(y) = x, by_input(x, y), of_output(y, bar)); },
                          "hold a derivative"));
  const auto elsewhere = make_field(stretched_grid(device, 4), centers, "elsewhere");
  EXPECT_TRUE(throws_with([&] { return adjoint(into(y) = x, by_input(x, elsewhere), of_output(y, bar)); },
                          "'elsewhere'"));
  const auto stirring = for_each_column(Stir{}, inout(std::vector{x, y}), work_arrays(grid, centers, 2), 0.5);
  EXPECT_TRUE(throws_with([&] { return value_and_gradient(stirring, sum(x), y); }, "member adjoint"));
  const auto adaptive = dormand_prince(x, [](const auto& z, const auto&) { return -z; }, 0, 1);
  EXPECT_TRUE(throws_with([&] { return value_and_gradient(adaptive, sum(x), x); }, "dormand_prince"));
}

}  // namespace
}  // namespace fuse::testing
