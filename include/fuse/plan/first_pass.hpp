// Spares a loop's first pass the values that were computed just ahead of the loop, from the same inputs. A
// scheme that sizes its sub-steps from a rate needs that very rate in the first of them.
#pragma once

#include <utility>

#include <fuse/core/list.hpp>
#include <fuse/plan/program.hpp>

namespace fuse::detail {

/// The step before `start` that computes what `step` would from the values `initial`, or null.
FUSE_DETAIL_SETUP const Step* earlier_twin(const Program& program, const Step& step, int start,
                                           const List<int>& initial) {
  // For anything cheaper, setting the mask would cost more than it saves.
  constexpr int least_cost = 40;
  if (step.stage == nullptr || step.stage->kind.cost < least_cost || step.stage->tree->points != 0)
    return nullptr;
  List<int> inputs = step.inputs;
  for (int& input : inputs) input = initial[input];
  for (int index = 0; index < start; ++index) {
    const Step& twin = program.steps[index];
    if (twin.stage == step.stage && twin.inputs == inputs && program.encloses(twin.guard, step.guard))
      return &twin;
  }
  return nullptr;
}

/// Gives the copies that must go ahead of the loop at `start`.
FUSE_DETAIL_SETUP List<Step> spare_first_pass(Program& program, int start) {
  List<int> initial(program.values.size());
  for (int value = 0; value < initial.size(); ++value) initial[value] = value;
  for (int index = 0; index < start; ++index) {
    const Step& step = program.steps[index];
    if (step.kind == StepKind::copy &&
        program.values[step.outputs[0]].depth > program.values[step.inputs[0]].depth)
      initial[step.outputs[0]] = step.inputs[0];
  }
  int test = start;
  while (program.steps[test].kind != StepKind::loop_test) ++test;
  const List<int>& flags = program.steps[test].outputs;
  List<Step> copies;
  for (int index = test + 1; program.steps[index].kind < StepKind::loop_start; ++index) {
    Step& step = program.steps[index];
    if (step.guard == none || program.guards[step.guard].value != flags[0]) continue;
    const Step* twin = earlier_twin(program, step, start, initial);
    if (twin == nullptr) continue;
    // From now on the step overwrites a copy of its twin's result, and only in later passes.
    for (int scalar = 0; scalar < step.outputs.size(); ++scalar) {
      Step& copy = copies.add();
      copy.kind = StepKind::copy;
      copy.guard = program.guards[step.guard].parent;
      copy.unit = step.unit;
      copy.inputs = {twin->outputs[scalar]};
      copy.outputs = {step.outputs[scalar]};
      step.inputs.add(step.outputs[scalar]);
    }
    step.outputs.truncate(0);
    program.guards.add({flags[1], step.guard});
    step.guard = program.guards.size() - 1;
  }
  return copies;
}

/// For the outermost loops alone: within another, the variables that feed the twin change from pass to pass.
FUSE_DETAIL_SETUP void spare_first_passes(Program& program) {
  if (program.other_levels) return;  // a copy has the rows of the call's own grid
  int depth = 0;
  for (int index = 0; index < program.steps.size(); ++index) {
    if (program.steps[index].kind == StepKind::loop_end) --depth;
    if (program.steps[index].kind != StepKind::loop_start || depth++ > 0) continue;
    const List<Step> copies = spare_first_pass(program, index);
    if (copies.empty()) continue;
    List<Step> steps = std::move(program.steps);
    program.steps.append(steps.begin(), index);
    program.steps.append(copies.begin(), copies.size());
    program.steps.append(steps.begin() + index, steps.size() - index);
    index += copies.size();
  }
}

}  // namespace fuse::detail
