// Drops the steps whose results nobody sees.
#pragma once

#include <cstddef>
#include <utility>

#include <fuse/core/list.hpp>
#include <fuse/plan/address_table.hpp>
#include <fuse/plan/program.hpp>

namespace fuse::detail {

/// Unless `keep_stores`, a store goes too if a later one overwrites it.
FUSE_DETAIL_SETUP void remove_dead_steps(Program& program, bool keep_stores) {
  List<int> needed(program.values.size());
  AddressTable planes;
  List<List<int>> later_store_guards;
  List<Step> kept;
  while (!program.steps.empty()) {
    Step step = program.steps.take_last();
    bool live = step.outputs.empty();
    for (const int output : step.outputs) live = live || needed[output] != 0;
    if (step.kind == StepKind::store && !keep_stores) {
      List<int>& later = planes.item(later_store_guards, step.plane);
      for (const int guard : later) live = live && !program.encloses(guard, step.guard);
      if (live) later.add(step.guard);
    }
    if (!live) continue;
    program.for_each_read(step, [&](int value) { needed[value] = 1; });
    kept.add(std::move(step));
  }
  while (!kept.empty()) program.steps.add(kept.take_last());
}

}  // namespace fuse::detail
