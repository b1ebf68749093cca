// A scene is the data of a workload on one grid. A job is one way of computing a scene, which the harness can
// check and time.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "scalar_arrays.hpp"

namespace bench {

/// What the sampled columns of an output must hold.
struct Expected {
  std::vector<double> values;
  /// Errors are divided by this scale, or by the largest of the values if that is larger.
  double scale = 0;
  /// The scaled error that is allowed, if it exceeds the harness's usual allowance for rounding.
  double tolerance = 0;
  /// A plain loop that is too slow for all of `sample_columns` lists here the few columns that it computed.
  std::vector<std::int64_t> columns = {};
};

struct Job {
  fuse::detail::GridPointer grid;
  ScalarArrays outputs;
  /// There is one entry for each output.
  std::vector<Expected> expected;
  /// Makes one call, which is what the harness times.
  std::function<void()> run;
  std::int64_t bytes_moved = 0;
  /// Puts the state back before each call, if the work updates it in place. This is not timed.
  std::function<void()> reset = {};
  /// Copies the results to `outputs` for the check, if the work uses arrays of its own.
  std::function<void()> collect = {};
  /// Sets the state from which the checked call starts. The timed calls go on from its result, so they must
  /// cost the same from any state.
  std::function<void()> start = {};
  /// Whether one call is long enough to be timed by itself.
  bool long_calls = false;
  /// Whether to measure the host's time in place of the device's. The host does not wait for a GPU.
  bool host_clock = false;
  /// The seconds that the job's first call has taken, with any compiling. If this is 0, the harness times it.
  double first_call = 0;
};

/// Variants that run one after another on the same grid share a scene, so that it is built only once.
struct Scene {
  fuse::detail::GridPointer grid;
  /// The inputs that have a value at each point. Surface values and profiles are left out.
  ScalarArrays inputs;
  ScalarArrays outputs;
  std::vector<Expected> expected;
  /// Builds the expression and materialises it, as a model does at every step.
  std::function<void()> materialize;
  /// Returns a function that does the same work as a prepared call.
  std::function<std::function<void()>()> prepare;
  /// Puts the state back. This is empty unless `materialize` changes what it reads.
  std::function<void()> reset;
  /// Returns the bytes that the work's plan moves, under the calling thread's options.
  std::function<std::int64_t()> planned_bytes;
  /// These three mean what they do in `Job`.
  std::function<void()> start;
  std::function<void()> collect;
  bool long_calls = false;
};

}  // namespace bench
