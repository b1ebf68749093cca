// Slow to compile
// Adaptive steps under default settings: at any scale, on any date, and over forcings that come and go.
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "implicit/variables.hpp"
#include "support/devices.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

constexpr double pi = std::numbers::pi, day = 86400;

/// a' = mixing - decay * a, and b' = a forcing that counts the time from `origin`.
struct Problem {
  double decay = 0;
  double diffusivity = 0;
  /// The shares of max(0, -cos(2 pi t)), of exp(-(t - 50)^2), of 1 from t = 0.3 to 0.31, and of rounding.
  double sunshine = 0;
  double pulse = 0;
  double burst = 0;
  double noise = 0;
  double origin = 0;
  /// b' also has a constant `drift`, and is 24 from 14 o'clock for `rain` hours of each unit of time.
  double drift = 0;
  double rain = 0;
  double b_start = 0;
  /// The top cell of `a` starts as this, and follows (2 + cos(300 t)) times as much at a rate of 400.
  double trace = 0;
  double background = 0;
  double a_unit = 1;
  double b_unit = 1;
};

struct Result {
  std::vector<double> a;
  double b;
  std::vector<double> saved;
  Outcome<float> outcome;
};

constexpr int levels = 24;

/// `a` starts as 1 in the lowest cell and `background` in the others.
Result run(const Device& device, const Problem& problem, double from, double to,
           std::vector<double> times = {}, const AdaptiveSettings& settings = {}) {
  const Grid<float> grid(Columns(1), uniform_levels(levels, 0, levels), device);
  const Two Y{make_field(grid, centers).fill([&](const Position& at) {
                if (at.level == levels - 1 && problem.trace > 0) return problem.trace;
                return problem.a_unit * (at.level == 0 ? 1 : problem.background);
              }),
              make_field(grid, surface).fill([&](const Position& /*at*/) { return problem.b_start; })};
  const auto rate = make_field(grid, centers).fill([&](const Position& at) {
    return at.level == levels - 1 && problem.trace > 0 ? 400 : 0;
  });
  if (times.empty()) times.push_back(problem.origin + to);
  const ExtraAxis axis(static_cast<int>(times.size()));
  const Two saved{make_field(grid, centers, axis), make_field(grid, surface, axis)};
  const auto outcome = make_field<Outcome>(grid, surface);
  const auto tendency = [&](const auto& y, const auto& date) {
    const auto t = lazy(date - problem.origin);
    const auto a = at_bottom(y.a) / problem.a_unit;
    const auto hour = 24 * (t - floor(t));
    const auto forcing = problem.sunshine * max(-cos(2 * pi * t), 0) + problem.pulse * exp(-square(t - 50)) +
                         where(t > 0.3 && t < 0.31, problem.burst, 0) + problem.noise * (square(sqrt(a)) - a);
    return Two{
        problem.diffusivity * div_z(grad_z(y.a), zero_flux) - problem.decay * y.a +
            rate * (problem.trace * (2 + cos(300 * t)) - y.a),
        problem.b_unit * (forcing + problem.drift + where(hour > 14 && hour < 14 + problem.rain, 24.0, 0.0))};
  };
  materialize(dormand_prince(Y, tendency, problem.origin + from, problem.origin + to, settings,
                             save_at(times, saved), report_to(outcome)));
  Result result{{}, Y.b.to_host()[0] / problem.b_unit, {}, outcome.to_host()[0]};
  for (const float a : Y.a.to_host()) result.a.push_back(a / problem.a_unit);
  const auto history = saved.a.to_host();
  for (std::size_t point = 0; point < times.size(); ++point) result.saved.push_back(history[point * levels]);
  return result;
}

FUSE_DEVICE_SUITE(AdaptiveDefaults);

TEST_P(AdaptiveDefaults, FollowAFrontIntoEmptyCellsAtAnyScale) {
  for (const double unit : {1.0, 0x1p-46, 0x1p30}) {
    const Result result = run(device, {.decay = 1, .diffusivity = 2, .a_unit = unit}, 0, 10);
    for (int k = 0; k < levels; ++k) {
      double want = 1.0 / levels;
      for (int mode = 1; mode < levels; ++mode) {
        const double wave = pi * mode / levels;
        want += 2.0 / levels * std::cos(wave / 2) * std::cos(wave * (k + 0.5)) *
                std::exp(-40 * (1 - std::cos(wave)));
      }
      EXPECT_NEAR(result.a[k] / (std::exp(-10) * want), 1, 1e-5) << unit << ", " << k;
    }
    EXPECT_LT(result.outcome.steps, 1500);
  }
}

TEST_P(AdaptiveDefaults, GiveEachMemberItsOwnScale) {
  // The tail of a front in empty cells would underflow, and at another place for each unit.
  Problem problem{.decay = 1, .diffusivity = 2, .sunshine = 1, .background = 1e-3};
  const Result plain = run(device, problem, 0, 3);
  for (const double unit : {0x1p-24, 0x1p-46, 0x1p30}) {
    for (const bool first : {true, false}) {
      problem.a_unit = first ? unit : 1;
      problem.b_unit = first ? 1 : unit;
      const Result scaled = run(device, problem, 0, 3);
      EXPECT_EQ(scaled.a, plain.a) << unit;
      EXPECT_EQ(scaled.b, plain.b) << unit;
    }
  }
}

TEST_P(AdaptiveDefaults, GiveEachLevelItsOwnScale) {
  const double want = 2 + 0.64 * std::cos(300) + 0.48 * std::sin(300);
  for (const double trace : {1.0, 1e-14, 1e-25})
    EXPECT_NEAR(run(device, {.trace = trace}, 0, 1).a.back() / trace, want, 1e-5) << trace;
}

TEST_P(AdaptiveDefaults, AddUpStepsThatAreEachBelowTheLastDigit) {
  EXPECT_NEAR(run(device, {.drift = 1e-6, .b_start = 300}, 0, 1000).b, 300.001, 2e-5);
}

TEST_P(AdaptiveDefaults, MeetAnHourOfRainEveryDay) {
  for (const double days : {10, 40})
    EXPECT_NEAR(run(device, {.rain = 1, .b_start = 1}, 0, days).b, 1 + days, 0.05);
  // The first shower is met too, although a hundredth of the interval is many days.
  const Result first = run(device, {.rain = 1, .b_start = 1}, 0, 3650, {}, {.max_steps = 200});
  EXPECT_NEAR(first.b, 1 + first.outcome.time, 1);
  EXPECT_GT(first.b, 1.99);
}

TEST_P(AdaptiveDefaults, AdvanceAMemberThatIsNothingButRounding) {
  fused_and_unfused([&] {
    const Result result = run(device, {.decay = 1, .noise = 1}, 0, 3, {}, {.max_steps = 500});
    EXPECT_TRUE(result.outcome.finished) << result.outcome.time;
    EXPECT_NEAR(result.a[0], std::exp(-3), 1e-6);
    EXPECT_NEAR(result.b, 0, 1e-6);
  });
}

TEST_P(AdaptiveDefaults, AreAsAccurateOnAnyDate) {
  for (const double days : {0, 30, 3650}) {
    const double origin = days * day + 0.125;
    const Result result = run(device, {.decay = 0.25, .sunshine = 1, .origin = origin}, 0, 7, {origin + 0.5});
    EXPECT_EQ(result.outcome.time, origin + 7);
    EXPECT_NEAR(result.a[0] / std::exp(-1.75), 1, 2e-6) << days;
    EXPECT_NEAR(result.saved[0] / std::exp(-0.125), 1, 2e-6) << days;
    // The step across each of the 14 kinks has an error of many times its estimate.
    EXPECT_NEAR(result.b / (7 / pi), 1, 14 * 20e-6) << days;
  }
}

TEST_P(AdaptiveDefaults, MeetAForcingThatComesAndGoes) {
  // No day is missed, even when the largest step is longer than one.
  for (const double days : {30, 200}) EXPECT_NEAR(run(device, {.sunshine = 1}, 0, days).b * pi, days, 0.5);
  EXPECT_NEAR(run(device, {.pulse = 1}, 0, 100).b, std::sqrt(pi), 1e-5);
  EXPECT_NEAR(run(device, {.burst = 100}, 0, 1).b, 1, 1e-3);
  EXPECT_NEAR(run(device, {.burst = 100}, 0, 10, {}, {.largest_step = 0.015}).b, 1, 1e-3);
  EXPECT_LT(run(device, {.decay = 1}, 0, 1, {}, {.largest_step = INFINITY}).outcome.steps, 60);
  for (const double bad : {-1.0, std::nan("")})
    EXPECT_TRUE(
        throws_with([&] { return run(device, {}, 0, 1, {}, {.largest_step = bad}); }, "largest_step"));
}

TEST_P(AdaptiveDefaults, TakeEmptyAndBackwardIntervals) {
  for (const double time : {0, 7}) {
    const Result still = run(device, {.decay = 1}, time, time, {time, time});
    EXPECT_TRUE(still.outcome.finished);
    EXPECT_EQ(still.saved, (std::vector<double>{1, 1}));
    EXPECT_EQ(still.a[0], 1);
  }
  const Result back = run(device, {.decay = 1, .sunshine = 1}, 2, 0, {1.5, 1});
  EXPECT_EQ(back.outcome.time, 0);
  EXPECT_NEAR(back.a[0], std::exp(2), 2e-5);
  EXPECT_NEAR(back.saved[1], std::exp(1), 1e-5);
  EXPECT_NEAR(back.b, -2 / pi, 1e-4);
  EXPECT_TRUE(throws_with([&] { return run(device, {}, 2, 0, {1, 1.5}); }, "save_at: the times"));
}

TEST_P(AdaptiveDefaults, SaveAtATimeWithinRoundingOfTheEnd) {
  const Result result = run(device, {.decay = 1}, 0, 0.3, {-1e-17, 0.1, 0.1 + 0.2});
  EXPECT_EQ(result.saved[0], 1);
  EXPECT_EQ(result.saved[2], result.a[0]);
  EXPECT_TRUE(throws_with([&] { return run(device, {}, 0, 0.3, {0.30001}); }, "save_at: the times"));
  const Result late = run(device, {.decay = 1}, 100, 100.3, {100.3F});
  EXPECT_EQ(late.saved[0], late.a[0]);
  EXPECT_TRUE(throws_with([&] { return run(device, {}, 3e8, 3e8 + 10, {3e8 + 11}); }, "save_at: the times"));
}

}  // namespace
}  // namespace fuse::testing
