// Finds which steps of a generated kernel must come before which others.
#pragma once

#include <map>
#include <span>
#include <vector>

#include <fuse/backends/cuda/generator/domain.hpp>

namespace fuse::detail::generator {

/// Ties a step to another one, which touches the same value or array.
struct Tie {
  int other;
  /// The levels at which the earlier step must be done before the later one takes its own level. If these are
  /// `far`, the two cannot share a loop.
  Sides sides;
};

class Dependencies {
 public:
  /// `in_place` gives the array that serves as each value's slot.
  FUSE_DETAIL_SETUP Dependencies(const Outline& outline, std::span<const OutlineStep> steps,
                                 const std::vector<int>& in_place)
      : earlier(steps.size()), later(steps.size()), outline_(outline), in_place_(in_place) {
    for (int index = 0; index < length(steps); ++index) add(index, steps[index]);
  }

  /// A value goes by its number, and an array by the complement of its number.
  [[nodiscard]] int memory_of(int value) const {
    return in_place_[value] == none ? value : ~in_place_[value];
  }

  std::vector<std::vector<Tie>> earlier;
  std::vector<std::vector<Tie>> later;

 private:
  /// The last step that wrote some memory, and those that have read it since.
  struct History {
    int writer = none;
    /// Whether each level is complete as soon as the writer has passed it.
    bool level_by_level = false;
    std::vector<Tie> readers;
  };

  void tie(int first, int second, Sides sides) {
    if (first == none || first == second) return;
    earlier[second].push_back({first, sides});
    later[first].push_back({second, sides});
  }

  void read(int index, int memory, Sides sides) {
    History& history = histories_[memory];
    tie(history.writer, index, history.level_by_level ? sides : Sides::anywhere());
    history.readers.push_back({index, sides});
  }

  void write(int index, int memory, bool level_by_level, bool at_own_level) {
    History& history = histories_[memory];
    tie(history.writer, index, level_by_level && history.level_by_level ? Sides{} : Sides::anywhere());
    // A reader that looks down needs a level until it has passed the one above.
    for (const auto& [reader, sides] : history.readers)
      tie(reader, index, at_own_level ? Sides{sides.above, sides.below, sides.far} : Sides::anywhere());
    history = {index, level_by_level, {}};
  }

  FUSE_DETAIL_SETUP void add(int index, const OutlineStep& step) {
    if (step.mask != none) read(index, step.mask, {});
    for (int input = 0; input < length(step.inputs); ++input)
      read(index, memory_of(step.inputs[input]), sides_read(outline_, step, input));
    if (step.kind == StepKind::fetch) read(index, ~step.array, {});
    for (const int value : step.outputs) {
      const bool plain = outline_.values[value].has_levels() && !step.accumulates;
      write(index, value, plain, plain);
    }
    // A store may wait in registers until its strip is full.
    if (step.array != none && step.kind != StepKind::fetch)
      write(index, ~step.array, false, step.kind == StepKind::store);
  }

  const Outline& outline_;
  const std::vector<int>& in_place_;
  std::map<int, History> histories_;
};

}  // namespace fuse::detail::generator
