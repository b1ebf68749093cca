// A call as a list of steps on values that are each set once, apart from those that a loop carries. Nothing
// in plan/ is a template over expressions.
#pragma once

#include <cstdint>
#include <string>

#include <fuse/core/list.hpp>
#include <fuse/core/text.hpp>
#include <fuse/expr/graph.hpp>
#include <fuse/grid/plane.hpp>

namespace fuse::detail {

inline constexpr int none = -1;

/// One scalar in every column: a plane as it was before the call, or something that a step made.
struct PlanValue {
  PlaneShape shape;
  /// The plane that holds it when the call starts, or null.
  const Plane* origin = nullptr;
  /// How many loops lie around the step that makes it.
  int depth = 0;
};

/// A set of columns: those where `value` is true. It lies within its parent's.
struct Guard {
  int value = none;
  int parent = none;
};

enum class StepKind : std::uint8_t {
  compute,  // runs `stage`
  store,    // writes inputs[0] to `plane`
  choose,   // outputs[0] is inputs[1] in columns where inputs[0] is true, else inputs[2]
  check,    // reports `message` where inputs[0] is false, or is a NaN or infinity
  copy,     // outputs[0] is inputs[0]
  // A loop is: loop_start, the steps of its condition, loop_test, its body, its carry steps, loop_end.
  loop_start,
  loop_test,  // outputs[0] says whether inputs[0] > 0 and the other two are true; if so, counts inputs[0]
              // down
  carry,      // overwrites inputs[1] with inputs[0], for the next pass
  loop_end,   // its inputs are what the loop reads from outside, which must last until here
};

struct Step {
  StepKind kind = StepKind::compute;
  /// The columns in which it runs; `none` for all.
  int guard = none;
  /// The kernel that it has when unfused; `none` if it goes with its first reader.
  int unit = none;
  List<int> inputs;
  List<int> outputs;
  const StageNode* stage = nullptr;
  const Plane* plane = nullptr;
  /// For a check: an index into `Program::messages`, and the end points to leave out.
  int message = none;
  int undefined_bottom = 0;
  int undefined_top = 0;
  /// The `loop_start` ahead of which it belongs, because no pass changes its inputs.
  int ahead_of = none;
  /// For `loop_test`, the step after the loop; for `loop_end`, the loop's start. An index within the kernel.
  int jump = none;
};

struct Program {
  List<PlanValue> values;
  List<Guard> guards;
  List<Step> steps;
  List<std::string> messages;

  /// Whether every column of `inner` is one of `outer`.
  [[nodiscard]] bool encloses(int outer, int inner) const {
    while (inner != outer && inner != none) inner = guards[inner].parent;
    return inner == outer;
  }

  template <class Visit>
  void for_each_read(const Step& step, const Visit& visit) const {
    if (step.guard != none) visit(guards[step.guard].value);
    for (const int input : step.inputs) visit(input);
  }
};

FUSE_DETAIL_SETUP std::string describe_stage(const StageNode& stage) {
  if (stage.role == Role::lazy)
    return stage.name.empty() ? text({"an unnamed lazy value"}) : text({"lazy '", stage.name, "'"});
  if (stage.role == Role::helper) return stage.name;
  return text(
      {stage.role == Role::increment ? "the increment to '" : "the statement into '", stage.name, "'"});
}

}  // namespace fuse::detail
