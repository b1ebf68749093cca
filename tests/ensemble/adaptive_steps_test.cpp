// Members of an ensemble that each take steps of their own.
#include <algorithm>
#include <cmath>
#include <complex>
#include <vector>

#include "ensemble/complex_numbers.hpp"
#include "support/devices.hpp"
#include "support/small_grid.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

template <class Growing, class Turning>
struct Pair {
  Growing x;
  Turning z;
};

/// A member follows x' = growth x^2 and z' = i spin cos(t) z, but has a tendency of NaN after `horizon`.
struct Member {
  double growth = -1;
  double spin = 3;
  double horizon = 1e9;
};

constexpr int levels = 3;
constexpr double start = 0.5, end = 2.5;
constexpr AdaptiveSettings usual{.tolerance = {.relative = 1e-9, .absolute = 1e-9}, .max_steps = 5000};
constexpr Member blowing_up{.growth = 1}, undefined{.horizon = 1.25}, restless{.spin = 1e4};

double exact_x(const Member& member, int k, double t) { return 1 / (1 + k - member.growth * (t - start)); }

Number exact_z(const Member& member, int k, double t) {
  return std::polar(1.0, k + member.spin * (std::sin(t) - std::sin(start)));
}

/// Every adaptive test runs one of the two kernels here.
class Ensemble {
 public:
  Ensemble(const Device& device, const std::vector<Member>& members)
      : members_(members),
        grid_(small_grid(device, std::ssize(members), levels)),
        state_{make_field(grid_, centers, "x").fill([&](const Position& at) {
                 return exact_x(members[at.column], at.level, start);
               }),
               make_field<Complex>(grid_, centers, "z").fill([&](const Position& at) {
                 return exact_z(members[at.column], at.level, start);
               })} {}

  /// Saves into room for `room` times, which holds zeros at first.
  std::vector<Outcome<double>> run_reporting(const std::vector<double>& times,
                                             const AdaptiveSettings& settings = usual, int room = 0);
  void run_throwing(const AdaptiveSettings& settings = usual, double until = end) const;

  /// The largest error in a member's state, which should be that of the time `t`.
  [[nodiscard]] double error(int member, double t) const {
    return error_in(state_.x.to_host(), state_.z.to_host(), member * levels, member, t);
  }

  [[nodiscard]] double saved_error(int member, int point, double t) const {
    return error_in(saved_.x, saved_.z, saved_index(member, point), member, t);
  }

  [[nodiscard]] bool has_saved(int member, int point) const {
    return saved_.x[saved_index(member, point)] != 0;
  }

  [[nodiscard]] std::vector<double> values(int member) const {
    const auto x = state_.x.to_host();
    const auto z = state_.z.to_host();
    std::vector<double> all;
    for (int index = member * levels; index < (member + 1) * levels; ++index)
      all.insert(all.end(), {x[index], z[index].re, z[index].im});
    return all;
  }

 private:
  [[nodiscard]] auto tendency() const {
    const auto parameter = [&](double Member::* which) {
      return make_field(grid_, surface).fill([&](const Position& at) { return members_[at.column].*which; });
    };
    return [growth = parameter(&Member::growth), spin = parameter(&Member::spin),
            horizon = parameter(&Member::horizon)](const auto& y, const auto& t) {
      return Pair{where(t > horizon, std::nan(""), growth) * square(y.x),
                  Number(0, 1) * (spin * cos(t)) * y.z};
    };
  }

  [[nodiscard]] int saved_index(int member, int point) const { return (member * room_ + point) * levels; }

  [[nodiscard]] double error_in(const std::vector<double>& x, const std::vector<Complex<double>>& z,
                                int first, int member, double t) const {
    double largest = 0;
    for (int k = 0; k < levels; ++k) {
      const double error = std::abs(x[first + k] - exact_x(members_[member], k, t)) +
                           std::abs(widened(z[first + k]) - exact_z(members_[member], k, t));
      if (std::isnan(error)) return error;
      largest = std::max(largest, error);
    }
    return largest;
  }

  std::vector<Member> members_;
  Grid<double> grid_;
  Pair<Field<Grid<double>, Centers>, Field<Grid<double>, Centers, Complex<double>>> state_;
  Pair<std::vector<double>, std::vector<Complex<double>>> saved_;
  int room_ = 0;
};

std::vector<Outcome<double>> Ensemble::run_reporting(const std::vector<double>& times,
                                                     const AdaptiveSettings& settings, int room) {
  room_ = room == 0 ? static_cast<int>(times.size()) : room;
  const Pair saved{make_field(grid_, centers, ExtraAxis(room_), "saved x"),
                   make_field<Complex>(grid_, centers, ExtraAxis(room_), "saved z")};
  const auto outcomes = make_field<Outcome>(grid_, surface, "outcomes");
  materialize(
      dormand_prince(state_, tendency(), start, end, settings, save_at(times, saved), report_to(outcomes)));
  saved_ = {saved.x.to_host(), saved.z.to_host()};
  return outcomes.to_host();
}

void Ensemble::run_throwing(const AdaptiveSettings& settings, double until) const {
  materialize(dormand_prince(state_, tendency(), start, until, settings));
  synchronize(grid_);
}

FUSE_DEVICE_SUITE(AdaptiveSteps);

TEST_P(AdaptiveSteps, SaveTheSolutionAtTheGivenTimes) {
  const std::vector<std::vector<double>> cases{{start},
                                               {1.7},
                                               {end},
                                               {0.6, 0.7, 1, 1, 1 + 1e-13, 1.5, 2, 2.4},
                                               {start, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.25, end}};
  for (const std::vector<double>& times : cases) {
    SCOPED_TRACE(::testing::PrintToString(times));
    Ensemble ensemble(device, {{}, {.growth = 0.2, .spin = -1}, {.growth = 0, .spin = 0}});
    const auto before = kernels_launched();
    const auto outcomes = ensemble.run_reporting(times);
    EXPECT_EQ(kernels_launched() - before, 1);
    for (int member = 0; member < 3; ++member) {
      EXPECT_TRUE(outcomes[member].finished);
      EXPECT_EQ(outcomes[member].time, end);
      EXPECT_LE(ensemble.error(member, end), 2e-8);
      for (int point = 0; point < std::ssize(times); ++point)
        EXPECT_LE(ensemble.saved_error(member, point, times[point]), 2e-8) << member << ", " << point;
    }
  }
}

TEST_P(AdaptiveSteps, LeaveTheStateAloneOverNoTime) {
  const Ensemble ensemble(device, {{}});
  ensemble.run_throwing(usual, start);
  EXPECT_EQ(ensemble.error(0, start), 0);
}

TEST_P(AdaptiveSteps, GetMoreAccurateAsTheToleranceTightens) {
  double last_error = 1;
  int last_steps = 0;
  for (const double tolerance : {1e-4, 1e-6, 1e-8, 1e-10, 1e-12}) {
    Ensemble ensemble(device, {{}});
    const int steps =
        ensemble.run_reporting({end}, {.tolerance = {tolerance, tolerance}, .largest_step = INFINITY})[0]
            .steps;
    const double error = ensemble.error(0, end);
    EXPECT_LE(error, 20 * tolerance);
    EXPECT_LT(error, last_error / 10);
    EXPECT_GT(steps, last_steps);
    // At fifth order, a hundredth of the tolerance takes 2.5 times the steps.
    EXPECT_TRUE(last_steps == 0 || steps < 3 * last_steps) << steps << " after " << last_steps;
    last_error = error;
    last_steps = steps;
  }
}

TEST_P(AdaptiveSteps, ReportTheMembersThatFailAndFinishTheOthers) {
  Ensemble ensemble(device, {{}, blowing_up, undefined, restless, {}});
  const auto outcomes = ensemble.run_reporting({1, 2}, {.tolerance = {1e-9, 1e-9}, .max_steps = 1500});
  for (const int member : {0, 4}) {
    EXPECT_TRUE(outcomes[member].finished);
    EXPECT_LE(ensemble.error(member, end), 2e-8);
    EXPECT_LE(ensemble.saved_error(member, 1, 2), 2e-8);
  }
  for (const int member : {1, 2, 3}) {
    EXPECT_FALSE(outcomes[member].finished);
    EXPECT_FALSE(ensemble.has_saved(member, 1));
    for (const double value : ensemble.values(member)) EXPECT_TRUE(std::isfinite(value));
  }
  for (const int member : {1, 2}) {
    EXPECT_LE(ensemble.saved_error(member, 0, 1), 2e-8);
    EXPECT_LT(outcomes[member].steps, 1500);
  }
  EXPECT_NEAR(outcomes[1].time, start + 1, 1e-7);
  EXPECT_NEAR(outcomes[2].time, undefined.horizon, 1e-12);
  EXPECT_LE(ensemble.error(2, outcomes[2].time), 2e-8);
  EXPECT_EQ(outcomes[3].steps, 1500);
  EXPECT_LE(ensemble.error(3, outcomes[3].time), 1e-5);
}

TEST_P(AdaptiveSteps, ThrowWithTheColumnOfAFailure) {
  const auto expect_failure = [&](const Member& failing, int max_steps, const char* text) {
    const Ensemble ensemble(device, {{}, failing, {}});
    EXPECT_TRUE(throws_with<KernelError>([&] { ensemble.run_throwing({usual.tolerance, max_steps}); }, text));
    EXPECT_LE(ensemble.error(0, end), 2e-8);
    EXPECT_LE(ensemble.error(2, end), 2e-8);
  };
  expect_failure(blowing_up, 5000, "blows up, or is NaN in column 1");
  expect_failure(undefined, 5000, "blows up, or is NaN in column 1");
  expect_failure({.horizon = 0}, 5000, "blows up, or is NaN in column 1");
  expect_failure(restless, 200, "in 200 steps; the problem may be stiff in column 1");
}

TEST_P(AdaptiveSteps, GiveAMemberTheSameResultInAnyCompany) {
  const AdaptiveSettings settings{.tolerance = {1e-6, 1e-6}, .max_steps = 100, .largest_step = INFINITY};
  Ensemble alone(device, {{}});
  const int steps = alone.run_reporting({1}, settings)[0].steps;
  // More than a block of threads holds, with members that finish sooner, later and never.
  const Member others[] = {{.growth = 0, .spin = 0}, {.spin = 10}, undefined, restless};
  std::vector<Member> members(70);
  for (int member = 0; member < 70; ++member)
    members[member] = member % 23 == 0 ? Member{} : others[member % 4];
  Ensemble crowd(device, members);
  const auto outcomes = crowd.run_reporting({1}, settings);
  for (int member = 0; member < 70; member += 23) {
    EXPECT_EQ(outcomes[member].steps, steps);
    EXPECT_EQ(crowd.values(member), alone.values(0));
  }
}

TEST_P(AdaptiveSteps, RefuseBadInput) {
  Ensemble ensemble(device, {{}});
  const double nan = std::nan("");
  for (const auto& times : std::vector<std::vector<double>>{{2, 1}, {0.4}, {2.6}, {1, nan}}) {
    EXPECT_TRUE(throws_with([&] { return ensemble.run_reporting(times); }, "save_at: the times"));
  }
  EXPECT_TRUE(
      throws_with([&] { return ensemble.run_reporting({1, 2}, usual, 3); }, "room for 3 times, but 2"));
  for (const Tolerance tolerance : {Tolerance{0, 0}, Tolerance{-1, 2}, Tolerance{1e-6, nan}}) {
    EXPECT_TRUE(throws_with([&] { ensemble.run_throwing({tolerance}); }, "a tolerance must be"));
  }
  EXPECT_TRUE(throws_with([&] { ensemble.run_throwing({.max_steps = 0}); }, "at least one step"));
  for (const double until : {HUGE_VAL, nan}) {
    EXPECT_TRUE(throws_with([&] { ensemble.run_throwing(usual, until); }, "the start and the end"));
  }
  EXPECT_EQ(ensemble.error(0, start), 0);
}

}  // namespace
}  // namespace fuse::testing
