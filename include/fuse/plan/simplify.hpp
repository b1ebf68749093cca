// Drops the steps whose results nobody sees.
#pragma once

#include <utility>

#include <fuse/core/list.hpp>
#include <fuse/plan/address_table.hpp>
#include <fuse/plan/program.hpp>

namespace fuse::detail {

/// For each step, whether it has an effect of its own. Unless `keep_stores`, a store that a later one
/// overwrites has none; with an extra axis it stays, since a loop between the two may need it.
FUSE_DETAIL_SETUP List<int> find_effects(const Program& program, bool keep_stores) {
  List<int> effects(program.steps.size());
  AddressTable planes;
  List<List<int>> later_store_guards;
  for (int index = program.steps.size(); index-- > 0;) {
    const Step& step = program.steps[index];
    bool effect = step.kind == StepKind::loop_test || (step.outputs.empty() && step.kind != StepKind::carry);
    if (step.kind == StepKind::store && !keep_stores && step.plane->shape.points == 0) {
      List<int>& later = planes.item(later_store_guards, step.plane);
      for (const int guard : later) effect = effect && !program.encloses(guard, step.guard);
      if (effect) later.add(step.guard);
    }
    effects[index] = effect ? 1 : 0;
  }
  return effects;
}

FUSE_DETAIL_SETUP void remove_dead_steps(Program& program, bool keep_stores) {
  List<int> live = find_effects(program, keep_stores);
  List<int> needed(program.values.size());
  // A carry step is needed by steps before it, so loops can take several sweeps.
  for (bool again = true; again;) {
    for (int index = program.steps.size(); index-- > 0;) {
      const Step& step = program.steps[index];
      for (const int output : step.outputs) live[index] |= needed[output];
      if (live[index] != 0) program.for_each_read(step, [&](int value) { needed[value] = 1; });
    }
    again = false;
    for (int index = 0; index < program.steps.size(); ++index) {
      const Step& step = program.steps[index];
      if (step.kind != StepKind::carry || live[index] != 0 || needed[step.inputs[1]] == 0) continue;
      live[index] = 1;
      again = true;
    }
  }
  int kept = 0;
  for (int index = 0; index < program.steps.size(); ++index) {
    if (live[index] != 0 && kept++ != index) program.steps[kept - 1] = std::move(program.steps[index]);
  }
  program.steps.truncate(kept);
}

}  // namespace fuse::detail
