// Times your own statements with Google Benchmark. fuse.hpp does not include this header, and a program that
// does must link that library.
#pragma once

#include <benchmark/benchmark.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <fuse/fuse.hpp>

namespace fuse {

namespace detail {
/// A function without arguments that gives a statement.
template <class Build>
concept StatementBuilder = std::move_constructible<Build> && std::invocable<Build&> &&
                           Statement<std::remove_cvref_t<std::invoke_result_t<Build&>>>;

/// Where a call runs, and what it moves there.
struct Traffic {
  GridPointer grid;
  std::int64_t bytes = 0;
};

FUSE_DETAIL_SETUP Traffic traffic_of(const StatementNode& statements, const Options& options) {
  Traffic traffic{statements.grid, planned_bytes(statements, options)};
  if (traffic.bytes == 0) refuse({"these statements read and write no memory, so there is nothing to time"});
  return traffic;
}

template <std::invocable Call>
void time_calls(benchmark::State& state, const Traffic& traffic, const Call& call) {
  // A pair of events costs a GPU as much as a small kernel does.
  constexpr int gpu_batch = 20;
  Runtime& runtime = *traffic.grid->runtime();
  const int batch = runtime.is_gpu() ? gpu_batch : 1;
  // The first call loads kernels and allocates temporaries.
  call();
  traffic.grid->failures.wait_and_throw();
  double total = 0;
  while (state.KeepRunningBatch(batch)) {
    // The GPU works on this call while the host plans the first of the batch.
    if (runtime.is_gpu()) call();
    const double seconds = runtime.seconds([&] {
      for (int index = 0; index < batch; ++index) call();
    });
    state.SetIterationTime(seconds);
    total += seconds;
  }
  traffic.grid->failures.wait_and_throw();
  const auto bytes = static_cast<double>(traffic.bytes);
  state.counters["bytes_moved"] = bytes;
  state.counters["GB_per_s"] = 1e-9 * bytes * static_cast<double>(state.iterations()) / total;
}

/// Times a copy that reads one half of the bytes and writes the other.
inline void time_copy(benchmark::State& state, const Traffic& traffic) {
  const auto& runtime = traffic.grid->runtime();
  const auto half = static_cast<std::size_t>((traffic.bytes + 1) / 2);
  const Buffer from(runtime, half), to(runtime, half);
  time_calls(state, traffic, [&] { runtime->copy(to.data(), from.data(), half); });
}

template <std::invocable<benchmark::State&> Measure>
void register_case(const std::string& name, const Measure& measure) {
  const auto run = [measure](benchmark::State& state) {
    try {
      measure(state);
    } catch (const std::exception& error) {
      state.SkipWithError(error.what());
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), run)->UseManualTime()->Unit(benchmark::kMicrosecond);
}

/// Google Benchmark drops its cases at exit, when a field's stream or the CUDA runtime may be gone. This
/// keeps `object` for good if it is still alive by then. Call it after a case is registered: exit handlers
/// run in reverse order, and this one must come first.
inline void spare_at_exit(const std::shared_ptr<const void>& object) {
  static auto* const watched = new std::vector<std::weak_ptr<const void>>;
  static auto* const spared = new std::vector<std::shared_ptr<const void>>;
  if (watched->empty()) {
    std::atexit([] {
      for (const auto& each : *watched) spared->push_back(each.lock());
    });
  }
  watched->emplace_back(object);
}

}  // namespace detail

inline namespace FUSE_DETAIL_COMPILER {

/// Registers `name/fused` and `name/unfused`, which time `materialize(build())`, and `name/floor`, a copy of
/// as many bytes as the fused call moves. The statements run many times over, and their fields are not reset.
/// `benchmark::ClearRegisteredBenchmarks` destroys `build`; the program's exit does not.
template <detail::StatementBuilder Build>
void register_benchmark(const std::string& name, Build build) {
  const auto shared = std::make_shared<Build>(std::move(build));
  const auto traffic = [shared](const Options& options) {
    return detail::traffic_of(*detail::as_statements((*shared)()).node, options);
  };
  for (const bool unfused : {false, true}) {
    detail::register_case(name + (unfused ? "/unfused" : "/fused"), [=](benchmark::State& state) {
      const Options options{.unfused = unfused};
      const ScopedOptions scope(options);
      detail::time_calls(state, traffic(options), [&] { materialize((*shared)()); });
    });
  }
  detail::register_case(name + "/floor",
                        [=](benchmark::State& state) { detail::time_copy(state, traffic({})); });
  detail::spare_at_exit(shared);
}

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace fuse
