// Slow to compile
// Converged means solved: hard equations at any scale and in both precisions, through one kernel for each.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include "support/devices.hpp"
#include "support/scaled_error.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

using Values = std::vector<double>;

enum class Law : std::uint8_t {
  root,
  drain,
  pair,
  arctangent,
  drag,
  growth,
  anomaly,
  jump,
  shifted_root,
  thaw,
  trace,
  source
};

/// `rate` times a function of the unknown in its `unit`.
struct Reaction {
  Law law;
  double rate = 1;
  double unit = 1;
  /// Ice melts over this many degrees below `melting`.
  double width = 1;
  double melting = 0;

  template <class T>
  FUSE_HD T operator()(T value) const {
    return T(rate) * at(value / T(unit)) * T(unit);
  }

  template <class T>
  [[nodiscard]] FUSE_HD T at(T x) const {
    switch (law) {
      case Law::root:
        return 1 - fuse::sqrt(x);
      case Law::drain:
        return -fuse::sqrt(x);
      case Law::pair:
        return -x * x;
      case Law::arctangent:
        return -fuse::atan(x - 1);
      case Law::drag:
        return (x < 1 ? T(1) : T(-1)) * fuse::sqrt(fuse::abs(x - 1) + T(1e-12));
      case Law::growth:
        return 100 - fuse::exp(x);
      case Law::anomaly:
        return 300 - (300 + x);
      case Law::jump:
        return x > 1 ? T(-1) : T(1);
      case Law::shifted_root:
        return 1 - fuse::sqrt(fuse::abs(x - 1) + T(1e-35));
      case Law::trace:
        return x < T(0.5) ? -x * x : T(0);
      case Law::thaw:
        return -50 * fuse::clamp((x - T(melting)) / T(width) + 1, T(0), T(1));
      default:
        return T(1);
    }
  }
};

/// One backward Euler step of length 1, with diffusion between closed ends.
template <class Real>
Values step(const Device& device, const Reaction& reaction, const Values& start, const Convergence& rule = {},
            double diffusivity = 0, const Values& edges = {}) {
  const int levels = static_cast<int>(start.size());
  const Grid<Real> grid(Columns(1), edges.empty() ? uniform_levels(levels, 0, levels) : Levels(edges),
                        device);
  const auto x =
      make_field(grid, centers).fill([&](const Position& at) { return start[at.level] * reaction.unit; });
  const auto tendency = [&](const auto& y) {
    return pointwise(reaction)(y) + diffusivity * div_z(grad_z(y), zero_flux);
  };
  materialize(backward_euler(x, tendency, 0, 1, rule));
  Values result;
  for (const Real value : x.to_host()) result.push_back(value / reaction.unit);
  return result;
}

/// The same step without diffusion, by bisection.
double bisected(const Reaction& reaction, double start, double low, double high) {
  for (int pass = 0; pass < 300; ++pass) {
    const double middle = (low + high) / 2;
    (start - middle + reaction.rate * reaction.at(middle) > 0 ? low : high) = middle;
  }
  return low;
}

struct Case {
  Reaction reaction;
  Values start;
  double low;
};

const std::vector<Case> hard_cases{
    {{Law::root}, {1e-20, 1, 1e-10}, 0},         // a tiny correction, with a residual of 1
    {{Law::drain, 1}, {1e-2, 1e-4, 5}, 0},       // a whole step lands on NaN
    {{Law::pair, 100}, {1, 0, 1e-3}, 0},         // the first correction is far from the last
    {{Law::arctangent, 1e4}, {4, -30, 1}, -50},  // whole steps diverge
    {{Law::drag, 1e2}, {2}, 0},                  // whole steps cycle
    {{Law::growth, 10}, {-5, 0, 3}, -10}};       // a whole step overflows

template <class Real>
void expect_hard_cases(const Device& device) {
  for (const Case& hard : hard_cases) {
    SCOPED_TRACE(static_cast<int>(hard.reaction.law));
    const Values got = step<Real>(device, hard.reaction, hard.start);
    for (std::size_t k = 0; k < got.size(); ++k) {
      const double want = bisected(hard.reaction, hard.start[k], hard.low, 50);
      EXPECT_NEAR(got[k], want, 2e-6 * std::abs(want) + 1e-10) << k;
    }
    for (const double unit : {0x1p-46, 0x1p-24, 0x1p40})
      EXPECT_EQ(step<Real>(device, {hard.reaction.law, hard.reaction.rate, unit}, hard.start), got) << unit;
  }
}

FUSE_DEVICE_SUITE(Converged);

TEST_P(Converged, SolvesHardEquationsAlikeAtAnyScale) {
  fused_and_unfused([&] {
    expect_hard_cases<double>(device);
    expect_hard_cases<float>(device);
  });
}

TEST_P(Converged, HoldsEachLevelToItsOwnScale) {
  const double want = (std::sqrt(401) - 1) / 200;
  EXPECT_NEAR(step<float>(device, {Law::trace, 1e16}, {1, 1e-14})[1] / 1e-14, want, 1e-6);
  EXPECT_NEAR(step<double>(device, {Law::trace, 1e22}, {1, 1e-20})[1] / 1e-20, want, 1e-6);
}

TEST_P(Converged, IsNotDeceivedByACorrectionBelowAnAbsoluteTolerance) {
  for (const double start : {1e-30, 1e-50, 1e-300})
    EXPECT_NEAR(step<double>(device, {Law::root}, {start}, {{1e-6, 1e-12}})[0], (3 - std::sqrt(5)) / 2, 1e-9);
}

TEST_P(Converged, ReportsWhatItCannotSolve) {
  const auto expect = [&](Law law, double start, const char* text) {
    SCOPED_TRACE(::testing::Message() << static_cast<int>(law) << " from " << start);
    EXPECT_TRUE(throws_with<KernelError>([&] { return step<double>(device, {law}, {start}); }, text));
    EXPECT_TRUE(throws_with<KernelError>([&] { return step<float>(device, {law}, {start}); }, text));
  };
  expect(Law::jump, 0.5, "did not converge");
  expect(Law::jump, 1.25, "did not converge");
  // So steep that the correction is less than a rounding of the unknown.
  expect(Law::shifted_root, 1, "did not converge");
  expect(Law::root, 0, "a derivative in the Jacobian is not finite");
  expect(Law::root, -1, "the residual of the first guess is not finite");
}

TEST_P(Converged, FollowsAnAnomalyDownIntoTheRoundingOfItsBackground) {
  for (const double rate : {0.01, 1.0, 3.0, 100.0}) {
    for (int power = 0; power < 32; ++power) {
      const double size = std::pow(7, -power);
      SCOPED_TRACE(::testing::Message() << rate << ", " << size);
      const Values start{size, -0.3 * size, 0, 0.7 * size};
      const Values wide = step<double>(device, {Law::anomaly, rate}, start);
      const Values narrow = step<float>(device, {Law::anomaly, rate}, start);
      for (std::size_t k = 0; k < start.size(); ++k) {
        EXPECT_NEAR(wide[k], start[k] / (1 + rate), 1e-6 * size + 6e-14);
        EXPECT_NEAR(narrow[k], start[k] / (1 + rate), 1e-6 * size + 3.1e-5);
      }
    }
  }
}

/// The step of `thaw` with diffusion, by solving each level for its own value in turn.
Values thawed(const Reaction& soil, const Values& start, double diffusivity) {
  const int levels = static_cast<int>(start.size());
  Values x = start;
  for (int pass = 0; pass < 3000; ++pass) {
    for (int k = 0; k < levels; ++k) {
      const double below = k > 0 ? diffusivity : 0, above = k + 1 < levels ? diffusivity : 0;
      const double own = 1 + below + above;
      const double heat = start[k] + below * x[std::max(k - 1, 0)] + above * x[std::min(k + 1, levels - 1)];
      const double water = (heat - own * (soil.melting - soil.width)) / (50 + own * soil.width);
      x[k] = (heat - 50 * std::clamp(water, 0.0, 1.0)) / own;
    }
  }
  return x;
}

TEST_P(Converged, DoesNotTakeTheKinksOfFreezingSoilForRounding) {
  std::mt19937 random(5);
  std::uniform_real_distribution<double> share(0, 1);
  int refused = 0;
  for (int trial = 0; trial < 80; ++trial) {
    SCOPED_TRACE(trial);
    const Reaction soil{
        .law = Law::thaw, .width = trial % 4 == 0 ? 0x1p-7 : 0x1p-10, .melting = trial % 2 * 273.0};
    const double cold = 0.1 + 5 * share(random), diffusivity = 1.5 * std::pow(30, share(random));
    Values start(20, static_cast<float>(soil.melting - cold));
    start.back() = static_cast<float>(soil.melting + 30 * diffusivity * share(random));
    const Values want = thawed(soil, start, diffusivity);
    for (const auto solver : {step<float>, step<double>}) {
      try {
        const Values got = solver(device, soil, start, {}, diffusivity, {});
        for (int k = 0; k < 20; ++k) EXPECT_NEAR(got[k], want[k], 5e-3) << k;
      } catch (const KernelError&) {
        ++refused;
      }
    }
  }
  EXPECT_LT(refused, 80);
}

TEST_P(Converged, AcceptsTheRoundingOfThinLayersInFloat) {
  std::mt19937 random(5);
  std::uniform_real_distribution<double> share(0, 1);
  for (int trial = 0; trial < 120; ++trial) {
    SCOPED_TRACE(trial);
    constexpr int levels = 40;
    Values edges{0}, start(levels);
    for (int k = 0; k < levels; ++k) {
      edges.push_back(edges.back() + std::pow(100, -share(random)));
      const double shapes[] = {35, 35 + share(random), std::sin(k + trial), k == trial % levels ? 1.0 : 0, 0};
      start[k] = static_cast<float>(shapes[trial % 5]);
    }
    const Reaction reaction{trial % 2 == 0 ? Law::source : Law::pair, std::pow(1e-8, share(random)) / 10};
    const double diffusivity = std::pow(1e4, share(random)) / 1e3;
    const Values want = step<double>(device, reaction, start, {}, diffusivity, edges);
    EXPECT_LE(scaled_error(step<float>(device, reaction, start, {}, diffusivity, edges), want,
                           max_magnitude(want) + 1e-30),
              4e-6);
  }
}

}  // namespace
}  // namespace fuse::testing
