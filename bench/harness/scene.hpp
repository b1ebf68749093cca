// The data of a workload on one grid, and a way of computing it that can be checked and timed.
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
  /// Errors are relative to this, or to the largest value if that is larger.
  double scale = 0;
  /// The error that is allowed, if it is more than that of rounding.
  double tolerance = 0;
  /// Where the plain loop is too slow for `sample_columns`: the few columns that it has computed.
  std::vector<std::int64_t> columns = {};
};

struct Job {
  fuse::detail::GridPointer grid;
  ScalarArrays outputs;
  std::vector<Expected> expected;
  std::function<void()> run;
  std::int64_t bytes_moved = 0;
  /// For work that updates its state in place: puts the state back before each call, and is not timed.
  std::function<void()> reset = {};
  /// For work on arrays of its own: copies the results to `outputs` for the check.
  std::function<void()> collect = {};
  /// For an iteration that costs the same from any state: sets the one from which it is checked.
  std::function<void()> start = {};
  /// Whether one call is long enough to be timed by itself.
  bool long_calls = false;
  /// Whether to time the host, which does not wait for a GPU, and not the device.
  bool host_clock = false;
};

/// Shared by the variants that follow one another on the same grid.
struct Scene {
  fuse::detail::GridPointer grid;
  /// Every input that has a value at each point.
  ScalarArrays inputs;
  ScalarArrays outputs;
  std::vector<Expected> expected;
  /// Builds the expression and materialises it, as a model does at every step.
  std::function<void()> materialize;
  /// Gives a function that runs it as a prepared call.
  std::function<std::function<void()>()> prepare;
  /// Empty unless `materialize` changes what it reads.
  std::function<void()> reset;
  /// The traffic of `materialize` under the calling thread's options.
  std::function<std::int64_t()> planned_bytes;
  /// As in `Job`.
  std::function<void()> start;
  std::function<void()> collect;
  bool long_calls = false;
};

}  // namespace bench
