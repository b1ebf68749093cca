// Needs Google Benchmark
// A user's statements as cases of Google Benchmark.
#include <gtest/gtest.h>

#ifdef FUSE_TEST_WITHOUT_BENCHMARK

TEST(Benchmarks, NeedGoogleBenchmark) { GTEST_SKIP() << "this build does not link Google Benchmark"; }

#else

#include <cstdint>
#include <cstdlib>
#include <fuse/benchmark.hpp>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "support/devices.hpp"
#include "support/small_grid.hpp"

namespace fuse::testing {
namespace {

using Result = benchmark::BenchmarkReporter::Run;
using Results = std::map<std::string, Result>;

struct Collector : benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Result>& runs) override {
    for (const Result& run : runs) results.emplace(run.run_name.function_name, run);
  }
  Results results;
};

/// Runs the cases that match `filter`, briefly.
Results run_cases(const std::string& filter = ".") {
  static char program[] = "test", brief[] = "--benchmark_min_time=0.001";
  char* arguments[] = {program, brief};
  int count = 2;
  benchmark::Initialize(&count, arguments);
  Collector collector;
  benchmark::RunSpecifiedBenchmarks(&collector, filter);
  return collector.results;
}

/// Empty if the case ran. Version 1.8 of Google Benchmark renamed the member.
template <class Run>
std::string error_of(const Run& run) {
  if constexpr (requires { run.skip_message; }) {
    return run.skip_message;
  } else {
    return run.error_message;
  }
}

::testing::AssertionResult failed_with(const Result& result, const std::string& text) {
  if (error_of(result).find(text) != std::string::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << result.benchmark_name() << " reports \"" << error_of(result) << '"';
}

struct ClearsCases {
  ~ClearsCases() { benchmark::ClearRegisteredBenchmarks(); }
};

constexpr int columns = 40, levels = 11;
constexpr std::int64_t field_bytes = columns * levels * sizeof(double);

/// Fused, it reads `x` and writes `y`. Unfused, it also writes and reads the lazy value.
template <class F>
auto doubled_plus_one(const F& x, const F& y) {
  return into(y) = lazy(2 * x, "doubled") + 1;
}

constexpr auto gives_a_number = [] { return 1.0; };
static_assert(!detail::StatementBuilder<decltype(gives_a_number)> && !detail::StatementBuilder<int>);

FUSE_DEVICE_SUITE(Benchmarks);

TEST_P(Benchmarks, ComeInThreesWithTheirBytesAndRates) {
  const ClearsCases clears;
  const auto x = ramp_field(small_grid(device, columns, levels)), y = make_like(x);
  register_benchmark("line", [=] { return doubled_plus_one(x, y); });
  const Results results = run_cases();
  ASSERT_EQ(results.size(), 3U);
  for (const auto& [name, fields] :
       std::map<std::string, int>{{"line/fused", 2}, {"line/unfused", 4}, {"line/floor", 2}}) {
    SCOPED_TRACE(name);
    const Result& result = results.at(name);
    ASSERT_EQ(error_of(result), "");
    EXPECT_EQ(result.run_name.time_type, "manual_time");
    EXPECT_EQ(result.counters.at("bytes_moved").value, fields * field_bytes);
    const double rate = 1e-9 * fields * field_bytes * result.iterations / result.real_accumulated_time;
    EXPECT_NEAR(result.counters.at("GB_per_s").value, rate, 1e-9 * rate);
  }
  EXPECT_TRUE(holds_ramp(y, 2, 1));
}

TEST_P(Benchmarks, BuildEachCallAnewAndFuseItOrNot) {
  const ClearsCases clears;
  const auto x = ramp_field(small_grid(device, columns, levels)), y = make_like(x);
  std::vector<std::int64_t> launched;
  register_benchmark("line", [&] {
    launched.push_back(kernels_launched());
    return doubled_plus_one(x, y);
  });
  for (const bool unfused : {false, true}) {
    const ScopedOptions contrary({.unfused = !unfused});
    const std::string name = unfused ? "line/unfused" : "line/fused";
    launched.clear();
    const Results results = run_cases(name);
    launched.push_back(kernels_launched());
    std::map<std::int64_t, std::int64_t> calls_by_kernels;
    for (std::size_t call = 1; call < launched.size(); ++call)
      ++calls_by_kernels[launched[call] - launched[call - 1]];
    calls_by_kernels.erase(0);  // built only to count their bytes
    EXPECT_EQ(calls_by_kernels.size(), 1U) << name;
    EXPECT_GE(calls_by_kernels[unfused ? 2 : 1], results.at(name).iterations) << name;
  }
}

TEST_P(Benchmarks, CopyInMemoryOfTheirOwnForTheFloor) {
  const ClearsCases clears;
  const auto x = ramp_field(small_grid(device, columns, levels)), y = make_like(x);
  const auto allocated = bytes_allocated(), launched = kernels_launched();
  int rounds = 0;
  register_benchmark("line", [&] {
    ++rounds;
    return doubled_plus_one(x, y);
  });
  EXPECT_EQ(bytes_allocated(), allocated);
  EXPECT_EQ(error_of(run_cases("floor").at("line/floor")), "");
  EXPECT_EQ(bytes_allocated() - allocated, rounds * 2 * field_bytes);
  EXPECT_EQ(kernels_launched(), launched);
  EXPECT_TRUE(holds_ramp(x, 1));
  EXPECT_TRUE(holds_ramp(y, 0));
}

TEST_P(Benchmarks, ReportFailuresAndGoOn) {
  const ClearsCases clears;
  const auto x = ramp_field(small_grid(device, columns, levels)), y = make_like(x);
  const auto elsewhere = ramp_field(small_grid(device));
  const auto above = [=](double least) { return require(x > least, "x is too small"); };
  register_benchmark("at once", [=] { return above(1); });
  // The first statement is only planned, and the second is not timed.
  register_benchmark("later", [=, calls = 0]() mutable { return above(++calls > 2 ? 1 : 0); });
  register_benchmark("mixed", [=] { return doubled_plus_one(x, elsewhere); });
  register_benchmark("empty", [=] { return std::vector<decltype(above(0))>{}; });
  register_benchmark("sound", [=] { return doubled_plus_one(x, y); });
  const Results results = run_cases();
  for (const std::string form : {"/fused", "/unfused"}) {
    EXPECT_TRUE(failed_with(results.at("at once" + form), "x is too small in column 0 at level 0"));
    EXPECT_TRUE(failed_with(results.at("later" + form), "x is too small"));
  }
  for (const std::string form : {"/fused", "/unfused", "/floor"}) {
    EXPECT_TRUE(failed_with(results.at("mixed" + form), "different grids"));
    EXPECT_TRUE(failed_with(results.at("empty" + form), "nothing to time"));
    EXPECT_EQ(error_of(results.at("sound" + form)), "");
  }
}

/// Registers cases that hold `captive` beside their fields.
void register_holding(const std::shared_ptr<void>& captive) {
  const auto x = ramp_field(small_grid(cpu())), y = make_like(x);
  register_benchmark("line", [x, y, captive] { return doubled_plus_one(x, y); });
}

TEST(BenchmarkCaptures, GoWhenTheCasesAreCleared) {
  const auto captive = std::make_shared<int>();
  register_holding(captive);
  EXPECT_EQ(captive.use_count(), 2);
  benchmark::ClearRegisteredBenchmarks();
  EXPECT_EQ(captive.use_count(), 1);
}

TEST(BenchmarkCaptures, AreNotDestroyedAtExit) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto register_and_exit = [] {
    register_holding(std::shared_ptr<void>(nullptr, [](void* /*nothing*/) { std::_Exit(1); }));
    std::exit(0);
  };
  EXPECT_EXIT(register_and_exit(), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace fuse::testing

#endif
