// A call as a list of steps on values that are each set once, apart from those that a loop carries. Nothing
// in plan/ is a template over expressions.
#pragma once

#include <cstdint>
#include <string>

#include <fuse/core/index_map.hpp>
#include <fuse/core/list.hpp>
#include <fuse/core/text.hpp>
#include <fuse/expr/graph.hpp>
#include <fuse/grid/storage/scalar_array.hpp>

namespace fuse::detail {

/// One scalar in every column: an array as it was before the call, or something that a step made.
struct PlanValue {
  ArrayShape shape;
  /// The array that holds it when the call starts, or null.
  const ScalarArray* origin = nullptr;
  /// How many loops lie around the step that makes it.
  int depth = 0;
  /// Whether, in some columns, it may be a local variable that nothing has assigned.
  bool unassigned = false;
};

/// The same for values that can share memory.
inline Key key_of(const ArrayShape& shape) {
  return {shape.points, static_cast<int>(shape.type) << 2 | static_cast<int>(shape.place)};
}

/// A set of columns: those where `value` is true. It lies within its parent's.
struct Mask {
  int value = none;
  int parent = none;
};

enum class StepKind : std::uint8_t {
  compute,  // runs `stage`
  store,    // writes inputs[0] to `array`
  choose,   // outputs[0] is inputs[1] in columns where inputs[0] is true, else inputs[2]
  check,    // reports `message` where the last input is false, a NaN or infinite; a range may come first
  copy,     // outputs[0] is inputs[0]
  scatter,  // writes inputs[1] to the point inputs[0] of the extra axis of `array`; a range may follow
  merge,    // outputs[0] is inputs[2] in the range of cells inputs[0] to inputs[1], else inputs[3] or missing
  fetch,    // outputs[0] is what `array` holds now
  // A loop is: loop_start, the steps of its condition, loop_test, its body, its carry steps, loop_end.
  loop_start,
  // outputs[0] says whether inputs[0] > 0 and the next two are true; if so, it counts inputs[0] down.
  // outputs[1] is the same, but false in the first pass, while inputs[0] still equals inputs[3].
  loop_test,
  carry,     // overwrites inputs[1] with inputs[0], for the next pass
  loop_end,  // its inputs are what the loop reads from outside, which must last until here
  // The steps between these two run once for each chunk of an extra axis.
  axis_start,  // its outputs are the sums, which the steps inside add to
  axis_end,    // its inputs are like those of loop_end
};

struct Step {
  StepKind kind = StepKind::compute;
  /// The columns in which it runs; `none` for all.
  int mask = none;
  /// The kernel that it has when unfused; `none` if it goes with its first reader.
  int unfused_kernel = none;
  List<int> inputs;
  List<int> outputs;
  const StageNode* stage = nullptr;
  /// For a choice, the array that holds the result once the stores before it are done, or null.
  const ScalarArray* array = nullptr;
  /// For a check: an index into `Program::messages`, and the end points to leave out.
  int message = none;
  int undefined_bottom = 0;
  int undefined_top = 0;
  /// The `loop_start` ahead of which it belongs, because no pass changes its inputs.
  int ahead_of = none;
  /// For `loop_test`, the step after the loop; for `loop_end` and `axis_end`, where a pass starts. An index
  /// within the kernel.
  int jump = none;
  /// For `axis_start`, the length of the axis.
  int points = 0;
};

inline const ColumnGroups* groups_of(const Step& step) {
  return step.stage == nullptr ? nullptr : step.stage->kind.groups;
}

/// A fetch or a store.
FUSE_DETAIL_SETUP Step move_step(StepKind kind, const ScalarArray* array, int value, int mask = none) {
  Step step;
  step.kind = kind;
  step.mask = mask;
  step.array = array;
  (kind == StepKind::fetch ? step.outputs : step.inputs).push_back(value);
  return step;
}

/// The entry of `known` for the step among `steps` that runs `stage` on `inputs`. A new entry holds `none`.
FUSE_DETAIL_SETUP int& step_that_computes(IndexMap& known, const List<Step>& steps, const StageNode* stage,
                                          const List<int>& inputs) {
  Key hash(stage);
  for (const int input : inputs) hash.mix(input);
  return known.entry_that(
      hash, [&](int index) { return steps[index].stage == stage && steps[index].inputs == inputs; });
}

struct Program {
  List<PlanValue> values;
  List<Mask> masks;
  List<Step> steps;
  List<std::string> messages;
  /// A slice or a concatenation brings in stages from grids with other levels, and values that may be taller
  /// by so many rows.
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

  /// The smallest mask around both.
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
