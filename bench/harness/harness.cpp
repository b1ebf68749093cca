// Host only
// Sets up, checks and times the cases.
#include "harness.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <fuse/core/options.hpp>
#include <limits>
#include <memory>
#include <sstream>
#include <stdexcept>

#include "support/scaled_error.hpp"

namespace bench {
namespace {

/// The errors that rounding may cause, relative to an output's scale.
constexpr double double_tolerance = 1e-12;
constexpr double float_tolerance = 1e-4;
/// A GPU is timed over this many calls at once, since a pair of events costs as much as a small kernel.
constexpr int gpu_batch = 20;
/// The host is timed over this many calls, which are few enough that the queue of launches never fills.
constexpr int host_batch = 100;

using SceneMaker = std::function<Scene(const fuse::Device&)>;

struct Case {
  std::string name;
  Target target;
  std::shared_ptr<const SceneMaker> make_scene;
  Variant variant;
};

/// Google Benchmark calls a case many times, so its scene and job are kept between the calls. Earlier ones
/// are dropped, since they take gigabytes.
struct Latest {
  std::shared_ptr<const SceneMaker> make_scene;
  Scene scene;
  std::string case_name;
  Job job;
  double error = 0;
};

Latest latest;
bool any_failed = false;

/// Fills the outputs with NaN, runs the job, and returns its largest scaled error. Throws if that is too
/// large. It also times the job's first call.
double check(Job& job) {
  const GridData& grid = *job.grid;
  for (const auto& output : job.outputs) {
    fill_repeating(grid, *output, [](int) { return std::numeric_limits<double>::quiet_NaN(); });
  }
  if (job.start) job.start();
  if (job.reset) job.reset();
  const double seconds = seconds_on_host(grid, job.run);
  if (job.first_call == 0) job.first_call = seconds;
  if (job.reset) {
    // With a call and a reset before it, the checked call also shows that a reset undoes a call.
    job.reset();
    job.run();
  }
  grid.failures.wait_and_throw();
  if (job.collect) job.collect();
  const double rounding = is_double(grid) ? double_tolerance : float_tolerance;
  double largest = 0;
  for (std::size_t index = 0; index < job.outputs.size(); ++index) {
    const ScalarArray& output = *job.outputs[index];
    const auto& [values, scale, allowed, columns] = job.expected.at(index);
    const double tolerance = std::max(rounding, allowed);
    const auto got =
        columns.empty() ? read_sample(grid, output, output.rows) : read_columns(grid, output, columns);
    const double error =
        fuse::testing::scaled_error(got, values, std::max(scale, fuse::testing::max_magnitude(values)));
    if (error > tolerance) {
      std::ostringstream message;
      message << "wrong result: " << output.name << " is off by " << error << ", more than " << tolerance;
      throw std::runtime_error(message.str());
    }
    largest = std::max(largest, error);
  }
  return largest;
}

void set_up(const Case& selected) {
  if (latest.case_name == selected.name) return;
  latest.case_name.clear();
  latest.job = {};
  if (latest.make_scene != selected.make_scene) {
    latest = {};
    latest.scene = (*selected.make_scene)(*selected.target.device);
    latest.make_scene = selected.make_scene;
  }
  latest.job = selected.variant.prepare(latest.scene);
  latest.error = check(latest.job);
  latest.case_name = selected.name;
}

/// Returns the longest time of any MPI rank. Google Benchmark chooses the number of iterations from the time,
/// and all ranks must choose the same.
double slowest_rank(const GridData& grid, double seconds) {
  auto bits = std::bit_cast<std::uint64_t>(seconds);
  if (fuse::detail::share_of(grid.columns) != nullptr)
    fuse::detail::share_of(grid.columns)->ranks->take_highest(&bits, 1);
  return std::bit_cast<double>(bits);
}

void measure(benchmark::State& state, const Job& job) {
  auto& runtime = *job.grid->runtime();
  const fuse::Device host = fuse::cpu();
  const int batch =
      job.long_calls ? 1 : (job.host_clock ? host_batch : (runtime.is_gpu() && !job.reset ? gpu_batch : 1));
  auto& clock = job.host_clock ? *Access::inside(host) : runtime;
  double total = 0;
  while (state.KeepRunningBatch(batch)) {
    // An untimed call keeps the GPU busy while the first timed one is planned, as in a running model.
    if (runtime.is_gpu()) {
      if (job.reset) job.reset();
      job.run();
    }
    if (job.reset) job.reset();
    slowest_rank(*job.grid, 0);  // This makes all ranks start together.
    const double seconds = slowest_rank(*job.grid, clock.seconds([&] {
      for (int call = 0; call < batch; ++call) job.run();
    }));
    runtime.wait();
    state.SetIterationTime(seconds);
    total += seconds;
  }
  job.grid->failures.wait_and_throw();
  const double per_call = total / static_cast<double>(state.iterations());
  const auto points = static_cast<double>(job.grid->columns.whole().count() * job.grid->levels.count());
  const auto bytes = static_cast<double>(job.bytes_moved);
  state.counters["columns"] = static_cast<double>(job.grid->columns.whole().count());
  state.counters["bytes_moved"] = bytes;
  state.counters["first_call_s"] = job.first_call;
  state.counters["GB_per_s"] = 1e-9 * bytes / per_call;
  state.counters["ps_per_point"] = 1e12 * per_call / points;
}

// Before version 1.8, Google Benchmark can only skip with an error.
template <std::same_as<benchmark::State> State>
void skip(State& state, const char* reason) {
  if constexpr (requires { state.SkipWithMessage(reason); }) {
    state.SkipWithMessage(reason);
  } else {
    state.SkipWithError(reason);
  }
}

void run_case(benchmark::State& state, const Case& selected) {
  if (!selected.target.device) return skip(state, "skipped: no GPU, or not compiled with nvcc");
  if (!selected.variant.missing.empty()) return skip(state, ("skipped: " + selected.variant.missing).c_str());
  try {
    set_up(selected);
    measure(state, latest.job);
    state.counters["error"] = latest.error;
  } catch (const std::exception& error) {
    any_failed = true;
    std::fprintf(stderr, "%s failed: %s\n", selected.name.c_str(), error.what());
    state.SkipWithError(error.what());
  }
}

}  // namespace

double seconds_on_host(const GridData& grid, const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  grid.runtime()->wait();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void add_cases(const std::string& workload, const Target& target, const std::string& precision,
               const SceneMaker& make_scene, const std::vector<Variant>& variants) {
  const auto shared = std::make_shared<const SceneMaker>(make_scene);
  const std::string prefix = workload + "/" + target.name + "/" + precision + "/";
  std::vector<Variant> all = variants;
  for (const Variant& variant : variants) {
    const std::string fused = "fused";
    if (target.name == "cpu" || !variant.name.starts_with(fused)) continue;
    const auto prepare = [variant](const Scene& scene) {
      const fuse::ScopedOptions options({.engine = fuse::Engine::interpreted});
      return variant.prepare(scene);
    };
    all.push_back({"interpreted" + variant.name.substr(fused.size()), prepare, variant.missing});
  }
  for (const Variant& variant : all) {
    const Case added{prefix + variant.name, target, shared, variant};
    benchmark::RegisterBenchmark(added.name.c_str(),
                                 [added](benchmark::State& state) { run_case(state, added); })
        ->UseManualTime()
        ->Unit(benchmark::kMicrosecond);
  }
}

bool run_cases() {
  const std::size_t selected = benchmark::RunSpecifiedBenchmarks();
  latest = {};  // Free the fields while the CUDA runtime is still up.
  return selected > 0 && !any_failed;
}

}  // namespace bench
