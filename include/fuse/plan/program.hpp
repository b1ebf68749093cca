// A program, which is a call as a flat list of steps. Each value is set by one step, except for the variables
// that a loop carries from pass to pass.
#pragma once

#include <cstdint>
#include <string>

#include <fuse/core/containers.hpp>
#include <fuse/core/index_map.hpp>
#include <fuse/core/text.hpp>
#include <fuse/expr/graph.hpp>
#include <fuse/grid/storage/scalar_array.hpp>

namespace fuse::detail {

/// One scalar in every column. It is either an array as it was before the call, or the output of a step.
struct PlanValue {
  ArrayShape shape;
  /// The array that holds it when the call starts, or null.
  const ScalarArray* origin = nullptr;
  /// How many loops lie around the step that makes it.
  int depth = 0;
  /// Whether, in some columns, it may be a local variable that nothing has assigned.
  bool unassigned = false;
};

/// A key that is equal for any two shapes that can use the same memory.
inline Key key_of(const ArrayShape& shape) {
  return {shape.points, static_cast<int>(shape.type) << 2 | static_cast<int>(shape.place)};
}

/// An array that a call reads or writes.
struct ArrayUse {
  const ScalarArray* array;
  bool written;
};

/// The columns in which `value` is true. They all lie within the parent mask.
struct Mask {
  int value = none;
  int parent = none;
};

enum class StepKind : std::uint8_t {
  /// Runs `stage`.
  compute,
  /// Writes inputs[0] to `array`.
  store,
  /// Sets outputs[0] to inputs[1] in the columns where inputs[0] is true, and to inputs[2] in the others.
  choose,
  /// Reports `message` where the last input is false, NaN or infinite. The two bounds of the active cells may
  /// come before that input.
  check,
  /// Sets outputs[0] to inputs[0].
  copy,
  /// Writes inputs[1] to the point inputs[0] of the extra axis of `array`. The two bounds of the active cells
  /// may follow.
  scatter,
  /// Sets outputs[0] to inputs[2] in the cells from inputs[0] up to inputs[1]. The other cells get inputs[3],
  /// or the missing value if there is no such input.
  merge,
  /// Sets outputs[0] to what `array` holds now.
  fetch,
  /// Opens a loop. The steps of its condition follow, and then its `loop_test`, its body, its `carry` steps
  /// and its `loop_end`. Several passes rely on all the kinds from here on being parts of loops.
  loop_start,
  /// Sets outputs[0] to whether the counter inputs[0] is positive and the next two inputs are true, and if so
  /// counts it down. outputs[1] is the same, except that it is false in the first pass, which it tells by the
  /// counter still being equal to inputs[3].
  loop_test,
  /// Overwrites inputs[1] with inputs[0], for the next pass.
  carry,
  /// Closes a loop. Its inputs are all that the loop reads from outside, which keeps their slots until here.
  loop_end,
  /// Opens a loop over the chunks of an extra axis. Its outputs are the sums that the steps inside add to.
  axis_start,
  /// Closes such a loop. Its inputs serve as those of `loop_end` do.
  axis_end,
};

struct Step {
  StepKind kind = StepKind::compute;
  /// The mask under which the step runs, or `none` for all columns.
  int mask = none;
  /// The kernel that runs the step if the call is unfused. With `none`, it goes to the kernel of its first
  /// reader.
  int unfused_kernel = none;
  std::vector<int> inputs;
  std::vector<int> outputs;
  const StageNode* stage = nullptr;
  /// The array that the step reads or writes. For a choice, it is the array that holds the result once the
  /// earlier stores are done, or null.
  const ScalarArray* array = nullptr;
  /// A check's index into `Program::messages`, and how many points at each end it leaves out.
  int message = none;
  int undefined_bottom = 0;
  int undefined_top = 0;
  /// If no pass of a loop changes the step's inputs, this is the index of that `loop_start`, and the step
  /// will be moved ahead of it.
  int ahead_of = none;
  /// The index, within the kernel, of the step to jump to. A `loop_test` jumps to the step after the loop,
  /// and `loop_end` and `axis_end` jump to the start of a pass.
  int jump = none;
  /// For `axis_start`, the length of the axis.
  int points = 0;
};

inline const ColumnGroups* groups_of(const Step& step) {
  return step.stage == nullptr ? nullptr : step.stage->kind.groups;
}

/// Makes a fetch or a store.
FUSE_DETAIL_SETUP Step move_step(StepKind kind, const ScalarArray* array, int value, int mask = none) {
  Step step;
  step.kind = kind;
  step.mask = mask;
  step.array = array;
  (kind == StepKind::fetch ? step.outputs : step.inputs).push_back(value);
  return step;
}

/// Looks in `known` for the index of the step that runs `stage` on `inputs`. A new entry holds `none`.
FUSE_DETAIL_SETUP int& step_that_computes(IndexMap& known, const std::vector<Step>& steps,
                                          const StageNode* stage, const std::vector<int>& inputs) {
  Key hash(stage);
  for (const int input : inputs) hash.mix(input);
  return known.entry_that(
      hash, [&](int index) { return steps[index].stage == stage && steps[index].inputs == inputs; });
}

struct Program {
  std::vector<PlanValue> values;
  std::vector<Mask> masks;
  std::vector<Step> steps;
  std::vector<std::string> messages;
  /// Whether a slice or a concatenation has brought in stages from a grid with other levels. Their values may
  /// be taller than the call's own, by up to `extra_rows`.
  bool other_levels = false;
  int extra_rows = 0;
  /// Whether any stage reads other columns.
  bool has_groups = false;
  /// Whether any value or stage has an extra axis. A sum over `axis_index` has one, but no value of it does.
  bool has_axis = false;

  /// Whether every column of `inner` is one of `outer`.
  [[nodiscard]] bool encloses(int outer, int inner) const {
    while (inner != outer && inner != none) inner = masks[inner].parent;
    return inner == outer;
  }

  /// The smallest mask that encloses both of these.
  [[nodiscard]] int around(int mask, int other) const {
    while (!encloses(mask, other)) mask = masks[mask].parent;
    return mask;
  }

  /// Whether the set of pairs holds `index` with `mask`, or with a mask around that.
  [[nodiscard]] FUSE_DETAIL_SETUP bool covers(const IndexMap& pairs, int index, int mask) const {
    while (mask != none && !pairs.has({index, mask})) mask = masks[mask].parent;
    return pairs.has({index, mask});
  }

  [[nodiscard]] int points_of(int value) const { return values[value].shape.points; }

  template <class Visit>
  void for_each_read(const Step& step, const Visit& visit) const {
    if (step.mask != none) visit(masks[step.mask].value);
    for (const int input : step.inputs) visit(input);
  }
};

FUSE_DETAIL_SETUP std::string describe_stage(const StageNode& stage) {
  if (stage.reason == StageReason::lazy)
    return stage.name.empty() ? text({"an unnamed lazy value"}) : text({"lazy '", stage.name, "'"});
  if (stage.reason == StageReason::helper) return stage.name;
  return text({stage.reason == StageReason::increment ? "the increment to '" : "the statement into '",
               stage.name, "'"});
}

}  // namespace fuse::detail
