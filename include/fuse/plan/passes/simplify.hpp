// Drops the steps whose results nobody sees.
#pragma once

#include <utility>

#include <fuse/core/index_map.hpp>
#include <fuse/core/list.hpp>
#include <fuse/plan/program.hpp>

namespace fuse::detail {

/// For each step, whether it has an effect of its own. Unless `keep_stores`, a store that a later one
/// overwrites has none; with an extra axis it stays, since a loop between the two may need it.
FUSE_DETAIL_SETUP List<int> find_effects(const Program& program, bool keep_stores) {
  List<int> effects(length(program.steps));
  // The pairs of an array's number and a mask under which a later step stores it.
  IndexMap arrays, stored_later;
  for (int index = length(program.steps); index-- > 0;) {
    const Step& step = program.steps[index];
    bool effect = step.kind == StepKind::loop_test || (step.outputs.empty() && step.kind != StepKind::carry);
    if (step.kind == StepKind::store && !keep_stores && step.array->shape.points == 0) {
      const int array = arrays.number(step.array);
      effect = !program.covers(stored_later, array, step.mask);
      stored_later.insert({array, step.mask});
    }
    effects[index] = effect ? 1 : 0;
  }
  return effects;
}

FUSE_DETAIL_SETUP void remove_dead_steps(Program& program, bool keep_stores) {
  List<int> live = find_effects(program, keep_stores);
  // For each value, the steps that make it and that carry it into the next pass, counted from 1.
  List<int> makers(length(program.values)), carriers(length(program.values));
  List<int> pending;
  for (int index = 0; index < length(program.steps); ++index) {
    const Step& step = program.steps[index];
    for (const int output : step.outputs) makers[output] = index + 1;
    if (step.kind == StepKind::carry) carriers[step.inputs[1]] = index + 1;
    if (live[index] != 0) pending.push_back(index);
  }
  while (!pending.empty()) {
    program.for_each_read(program.steps[take_last(pending)], [&](int value) {
      for (const int source : {makers[value] - 1, carriers[value] - 1}) {
        if (source != none && std::exchange(live[source], 1) == 0) pending.push_back(source);
      }
    });
  }
  int kept = 0;
  for (int index = 0; index < length(program.steps); ++index) {
    if (live[index] != 0 && kept++ != index) program.steps[kept - 1] = std::move(program.steps[index]);
  }
  program.steps.resize(kept);
}

}  // namespace fuse::detail
