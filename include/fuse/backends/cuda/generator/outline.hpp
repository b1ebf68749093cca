// The outline of a kernel: all that its source depends on. The generator reads nothing else, so kernels with
// equal outlines can share their code. Addresses, strides, numbers and the count of columns are not part of
// it. They are arguments, of which it holds only the positions.
#pragma once

#include <vector>

#include <fuse/backends/cuda/generator/stage_facts.hpp>
#include <fuse/core/none.hpp>
#include <fuse/kernel/generated/team_shape.hpp>
#include <fuse/plan/program.hpp>

namespace fuse::detail::generator {

struct OutlineValue {
  ScalarType type = ScalarType::float64;
  Place place = Place::surface;
  bool profile = false;
  /// The points of a chunk, or 1 without an extra axis.
  int width = 1;
  int rows = 1;

  [[nodiscard]] bool has_levels() const { return place != Place::surface; }
  friend bool operator==(const OutlineValue&, const OutlineValue&) = default;
};

struct OutlineArray {
  /// The positions among the arguments of an address, and of the `ViewPart` that goes with it in a view.
  struct Part {
    int start = none;
    int layout = none;
    friend bool operator==(const Part&, const Part&) = default;
  };

  OutlineValue shape;
  std::vector<Part> parts;
  int column_bytes = 0;
  int points = 0;
  bool is_view = false;
  bool written = false;
  /// Whether a stage can take the array itself for a slot.
  bool serves_as_slot = false;

  friend bool operator==(const OutlineArray&, const OutlineArray&) = default;
};

/// Unlike in a plan, each load is a fetch, a carry is a copy, and every value that a step writes is among its
/// outputs. So several steps may have the same output.
struct OutlineStep {
  StepKind kind = StepKind::compute;
  /// The value that is true in the columns where the step runs, or `none`.
  int mask = none;
  std::vector<int> inputs;
  std::vector<int> outputs;
  int array = none;
  /// The position among the arguments of a stage's constants, or of a check's message.
  int argument = none;
  const StageFacts* stage = nullptr;
  /// The levels of the stage's own grid.
  int centers = 0;
  int faces = 0;
  int undefined_bottom = 0;
  int undefined_top = 0;
  /// For `axis_start`, the length of the axis.
  int points = 0;
  bool ranged = false;
  bool reads_peers = false;
  /// Whether the stage adds to its outputs.
  bool accumulates = false;
  /// The generator sets the last two: whether one lane sums a whole chunk, and how many levels the step stays
  /// behind the loop that it shares with others.
  bool sums_in_lane = false;
  int lag = 0;

  friend bool operator==(const OutlineStep&, const OutlineStep&) = default;
};

struct Outline {
  /// Its scratch is not yet sized.
  TeamShape team;
  /// The most rows that any value has, and the points of a chunk.
  int rows = 0;
  int chunk_width = 1;
  int real_size = 8;
  int argument_bytes = 0;
  int most_shared_bytes = 0;
  bool columns_across_lanes = false;
  bool poisoned = false;
  std::vector<OutlineValue> values;
  std::vector<OutlineArray> arrays;
  std::vector<OutlineStep> steps;

  /// How many levels of a value each lane takes.
  [[nodiscard]] int turns(int width) const { return (rows * width - 1) / team.lanes + 1; }
  friend bool operator==(const Outline&, const Outline&) = default;
};

}  // namespace fuse::detail::generator
