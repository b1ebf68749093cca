// Puts loops in order: what runs ahead of them, what must outlast them, and where they jump.
#pragma once

#include <utility>

#include <fuse/core/list.hpp>
#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

/// Moves the steps that are marked to go ahead of a loop.
FUSE_DETAIL_SETUP void hoist_steps(Program& program) {
  IndexMap loops;
  List<List<int>> hoisted;
  for (int index = 0; index < program.steps.size(); ++index) {
    if (program.steps[index].ahead_of != none) loops.item(hoisted, program.steps[index].ahead_of).add(index);
  }
  if (hoisted.empty()) return;
  List<Step> old = std::move(program.steps);
  for (int index = 0; index < old.size(); ++index) {
    if (old[index].kind == StepKind::loop_start) {
      for (const int later : loops.item(hoisted, index)) program.steps.add(std::move(old[later]));
    }
    if (old[index].ahead_of == none) program.steps.add(std::move(old[index]));
  }
}

/// Links each loop's steps, and makes its end a reader of all that it takes from outside.
FUSE_DETAIL_SETUP void link_loops(const Program& program, Kernel& kernel) {
  List<int> open;
  for (int index = 0; index < kernel.steps.size(); ++index) {
    Step& step = kernel.steps[index];
    if (step.kind == StepKind::loop_start || step.kind == StepKind::loop_test) open.add(index);
    if (step.kind == StepKind::axis_start) open.add(index + 1);
    if (step.kind == StepKind::loop_end) kernel.steps[open.take_last()].jump = index + 1;
    const bool ends = step.kind == StepKind::loop_end || step.kind == StepKind::axis_end;
    kernel.branches = kernel.branches || ends || step.guard != none || step.kind == StepKind::fetch;
    if (!ends) continue;
    step.jump = open.take_last();
    IndexMap known;
    for (int inside = step.jump; inside < index; ++inside) {
      program.for_each_read(kernel.steps[inside], [&](int value) {
        if (known.insert(value)) step.inputs.add(value);
      });
      for (const int output : kernel.steps[inside].outputs) known.insert(output);
    }
  }
}

}  // namespace fuse::detail
