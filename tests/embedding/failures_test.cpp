// Who gets a failure, when, and what becomes of one that nobody collects.
#include <cfenv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "embedding/own_memory.hpp"
#include "support/devices.hpp"
#include "support/small_grid.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

using ::testing::internal::CaptureStderr;
using ::testing::internal::GetCapturedStderr;
using Scalars = Field<Grid<double>, Centers>;

/// Doubles `x`, and fails wherever it was not above `least`.
template <class X>
auto doubling(const X& x, double least, const std::string& message = "too low") {
  return together(into(x) = 2 * x, require(x > least, message));
}

template <class Action>
std::string message_of(const Action& action) {
  try {
    static_cast<void>(action());
  } catch (const KernelError& error) {
    return error.what();
  }
  return "";
}

std::string failure_on(const Grid<double>& grid) {
  return message_of([&] { synchronize(grid); });
}

FUSE_DEVICE_SUITE(Failures);

TEST_P(Failures, AreThrownByAReadThroughAnyGrid) {
  const auto whole = small_grid(device, 4, 6), part = small_grid(device, 2, 3),
             other = small_grid(device, 1, 1);
  const auto stack = small_grid(device, 4, 12), unrelated = small_grid(device);
  const Scalars x = ramp_field(whole);
  materialize(doubling(slice(part, x, 1), 1e9));
  EXPECT_EQ(failure_on(unrelated), "");
  EXPECT_EQ(message_of([&] { return x.to_host(); }), "fuse: too low in column 0 at level 0");
  EXPECT_EQ(failure_on(part), "") << "it is thrown once";

  // The grids that read are joined only after the failure.
  materialize(doubling(x, 1e9));
  EXPECT_NE(message_of([&] { return slice(other, x, 3).to_host(); }), "");
  materialize(doubling(slice(part, x, 1), 1e9));
  EXPECT_NE(message_of([&] { return concat(stack, along_levels, x, x).to_host(); }), "");

  materialize(doubling(slice(small_grid(device, 1, 2), x, 1), 1e9));
  EXPECT_NE(failure_on(whole), "") << "the grid of the call is gone";
}

TEST_P(Failures, OfGridsThatAreJoinedLaterComeInTheOrderOfTheCalls) {
  const Scalars a = ramp_field(small_grid(device, 2, 2)), b = ramp_field(small_grid(device, 2, 2));
  materialize(doubling(b, 1e9, "first"));
  materialize(doubling(a, 1e9, "second"));
  const auto both = concat(small_grid(device, 4, 2), along_columns, a, b);
  EXPECT_EQ(failure_on(both.grid()),
            "fuse: first in column 0 at level 0; a later call failed too: second in column 0 at level 0");
  EXPECT_EQ(failure_on(a.grid()), "");
}

TEST_P(Failures, GoToTheThreadThatMadeTheCallAndNoOther) {
  const auto grid = small_grid(device);
  materialize(doubling(ramp_field(grid), 1e9, "of the first thread"));
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      for (int call = 0; call < 20; ++call) {
        const bool fails = (thread + call) % 3 == 0;
        const std::string own = "thread " + std::to_string(thread);
        materialize(doubling(ramp_field(grid), fails ? 1e9 : 0, own));
        EXPECT_EQ(failure_on(grid), fails ? "fuse: " + own + " in column 0 at level 0" : "");
      }
    });
  }
  threads.clear();
  EXPECT_EQ(failure_on(grid), "fuse: of the first thread in column 0 at level 0");
}

TEST_P(Failures, KeepTheirMessageAmongManyOthers) {
  const Scalars x = ramp_field(small_grid(device, 1, 1));
  for (const int bad : {3, 300, 699}) {
    x.from_host({1});
    for (int step = 0; step < 700; ++step)
      materialize(doubling(x, step >= bad ? 1e300 : 0, "step " + std::to_string(step)));
    const std::string message = failure_on(x.grid());
    EXPECT_TRUE(message.starts_with("fuse: step " + std::to_string(bad) + " in column 0 at level 0"))
        << message;
    EXPECT_EQ(message.ends_with("; further calls failed as well"), bad < 699) << message;
  }
}

TEST_P(Failures, OfLaterCallsAreNotDropped) {
  const auto grid = small_grid(device, 2, 2);
  const Scalars a = ramp_field(grid), b = ramp_field(grid);
  materialize(doubling(a, 1e9, "a is low"));
  materialize(doubling(b, 1e9, "b is low"));
  materialize(doubling(b, 1e9, "b is low"));
  EXPECT_EQ(
      message_of([&] { return a.to_host(); }),
      "fuse: a is low in column 0 at level 0; a later call failed too: b is low in column 0 at level 0; "
      "further calls failed as well");
  EXPECT_EQ(failure_on(grid), "");
}

TEST_P(Failures, InTheUsersArraysAreThrownAtOnceOnTheCpu) {
  const OwnMemory<double> memory(device, {1, -1});
  const auto grid = small_grid(device, 1, 2), second = small_grid(device, 2, 1),
             part = small_grid(device, 1, 1);
  const auto view = make_view(grid, centers, memory.data(), {.column = 2});
  const Prepared prepared = prepare(doubling(view, 0));
  if (device.is_gpu()) {
    prepared.run();
    EXPECT_NE(message_of([&] { return make_view(second, centers, memory.data(), {.column = 1}).to_host(); }),
              "");
    return;
  }
  EXPECT_EQ(message_of([&] { prepared.run(); }), "fuse: too low in column 0 at level 1");
  EXPECT_EQ(memory.values(), (std::vector<double>{2, -2})) << "the other statements still run";
  EXPECT_NE(message_of([&] { materialize(doubling(slice(part, view, 0, 1), 0)); }), "");

  // What an earlier call got wrong may be what this one writes.
  const Scalars x = ramp_field(grid);
  materialize(doubling(x, 1e9));
  EXPECT_NE(message_of([&] { materialize(view, x); }), "");

  const auto lowest = slice(part, x, 0);
  materialize(doubling(x, 1e9));
  EXPECT_NE(message_of([&] { return array_of(x); }), "");
  static_cast<void>(array_of(x));
  EXPECT_NE(message_of([&] { materialize(doubling(lowest, 1e9)); }), "");
}

TEST_P(Failures, ThatNobodyCollectsArePrintedOnce) {
  const std::string printed =
      "fuse: too low in column 0 at level 0 (no synchronize or host read collected this failure)\n";
  CaptureStderr();
  materialize(doubling(ramp_field(small_grid(device)), 1e9));
  EXPECT_EQ(GetCapturedStderr(), printed) << "when the grid goes";

  CaptureStderr();
  {
    const Scalars x = ramp_field(small_grid(device));
    std::thread([&] { materialize(doubling(x, 1e9)); }).join();
    EXPECT_EQ(GetCapturedStderr(), printed) << "when the thread ends";
    CaptureStderr();
    EXPECT_EQ(failure_on(x.grid()), "");
    materialize(doubling(x, 1e9));
    EXPECT_NE(failure_on(x.grid()), "");
    materialize(doubling(x, 0));
  }
  EXPECT_EQ(GetCapturedStderr(), "");
}

TEST_P(Failures, ThatAreLeftAtTheExitArePrinted) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leave = [&](bool from_another_thread) {
    const Scalars x = ramp_field(small_grid(device));
    materialize(doubling(x, 1e9));
    if (from_another_thread) std::thread([] { std::exit(0); }).join();
    std::exit(0);
  };
  EXPECT_EXIT(leave(false), ::testing::ExitedWithCode(0), "too low in column 0");
  EXPECT_EXIT(leave(true), ::testing::ExitedWithCode(0), "too low in column 0");
}

/// No other test uses this type, so all that fuse keeps about it is made after the handler below is added.
template <class T>
struct Farewell {
  T first, second, third;
};

void compute_a_farewell() {
  const Scalars x = ramp_field(small_grid(cpu()));
  const auto all = materialize(lazy(make_record<Farewell>(x, x, 0 * x + 7)));
  std::fprintf(stderr, "got %g;", all.to_host()[0].third);
}

TEST(CallsDeathTest, StillWorkWhileTheProgramExits) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leave = [] {
    std::atexit(compute_a_farewell);
    compute_a_farewell();
    std::exit(0);
  };
  EXPECT_EXIT(leave(), ::testing::ExitedWithCode(0), "got 7;got 7;");
}

struct Guarded {
  FUSE_HD double operator()(double x) const {
#ifndef __CUDA_ARCH__
    if (x < 0) throw std::domain_error("at " + std::to_string(static_cast<int>(-x)));
#endif
    return 1 / x;
  }
};

TEST(UserFunctions, ThrowToTheCallerFromTheLowestColumnOnAnyThread) {
  for (const int columns : {3, 5000}) {
    const auto grid = small_grid(cpu(), columns, 10);
    const Scalars x = make_field(grid, centers), y = make_like(x);
    for (const int first_bad : {1, columns - 1}) {
      x.fill([&](const Position& p) { return p.column >= first_bad ? -p.column : 2; });
      EXPECT_TRUE(throws_with<std::domain_error>([&] { materialize(y, pointwise(Guarded{})(x)); },
                                                 "at " + std::to_string(first_bad)));
    }
    x.fill([](const Position& /*p*/) { return 4; });
    materialize(y, pointwise(Guarded{})(x));
    EXPECT_TRUE(holds_ramp(y, 0, 0.25));
  }
}

FUSE_DEVICE_SUITE(FloatingPoint);

TEST_P(FloatingPoint, TrapsAndFlagsOfTheHostAreLeftAlone) {
  constexpr int traps = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW;
  const auto trap = [](bool on) {
    FUSE_DETAIL_OPENMP(parallel)
    on ? feenableexcept(traps) : fedisableexcept(traps);
  };
  // Debug builds of Fortran leave signalling NaNs in what they have not set.
  const OwnMemory<float> unset(device, std::vector<float>(13, std::numeric_limits<float>::signaling_NaN()));
  for (const int columns : {3, 5000}) {
    std::feclearexcept(FE_ALL_EXCEPT);
    trap(true);
    const auto grid = small_grid<float>(device, columns, 13);
    const auto huge = make_field(grid, centers).fill([](const Position& /*p*/) { return 1e300; });
    materialize(huge, min(where(huge < 0, std::nan(""), 1e-300), 1e300));
    EXPECT_THROW(static_cast<void>(diffuse_z(huge, NAN, 1)), Error);
    EXPECT_EQ(std::fetestexcept(traps | FE_UNDERFLOW), 0);
    const auto x = make_field(grid, centers).fill([](const Position& p) { return p.level % 2 * 4; });
    std::feclearexcept(FE_ALL_EXCEPT);
    std::feraiseexcept(FE_UNDERFLOW);
    materialize(x, where(x > 0, 1 / x + sqrt(x - 3), 0));
    const std::vector<float> result = x.to_host();
    const int flags = std::fetestexcept(FE_ALL_EXCEPT), trapped = fegetexcept();
    const auto read = make_view(small_grid<float>(device, 1, 13), centers, unset.data(), {}).to_host();
    trap(false);
    // compute-sanitizer's own arithmetic within CUDA's calls sets the inexact flag.
    EXPECT_EQ(device.is_gpu() ? flags & ~FE_INEXACT : flags, FE_UNDERFLOW);
    EXPECT_EQ(trapped, traps);
    EXPECT_EQ(result, table_like(x, [](int /*column*/, int k) { return k % 2 * 1.25; }));
    EXPECT_TRUE(std::isnan(read[0]));
  }
}

}  // namespace
}  // namespace fuse::testing
