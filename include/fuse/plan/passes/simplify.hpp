// Drops the steps whose results nobody sees.
#pragma once

#include <utility>

#include <fuse/core/containers.hpp>
#include <fuse/core/index_map.hpp>
#include <fuse/plan/program.hpp>

namespace fuse::detail {

/// Finds the steps that have an effect of their own. A store that a later one overwrites has none, unless
/// `keep_stores` is set. A store with an extra axis always counts, since a loop between the two stores may
/// read it.
FUSE_DETAIL_SETUP std::vector<int> find_effects(const Program& program, bool keep_stores) {
  std::vector<int> effects(length(program.steps));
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
  std::vector<int> live = find_effects(program, keep_stores);
  // For each value, the step that makes it and the step that carries it into the next pass. These indices
  // count from 1, so that 0 means none.
  std::vector<int> makers(length(program.values)), carriers(length(program.values));
  std::vector<int> pending;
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
