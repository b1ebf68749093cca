// Puts loops in order: what runs ahead of them, what must outlast them, and where they jump.
#pragma once

#include <utility>

#include <fuse/core/containers.hpp>
#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

/// Moves the steps that are marked to go ahead of a loop.
FUSE_DETAIL_SETUP void hoist_steps(Program& program) {
  IndexMap loops;
  std::vector<std::vector<int>> hoisted;
  for (int index = 0; index < length(program.steps); ++index) {
    if (program.steps[index].ahead_of != none)
      loops.item(hoisted, program.steps[index].ahead_of).push_back(index);
  }
  if (hoisted.empty()) return;
  std::vector<Step> old = std::move(program.steps);
  for (int index = 0; index < length(old); ++index) {
    if (old[index].kind == StepKind::loop_start) {
      for (const int later : loops.item(hoisted, index)) program.steps.push_back(std::move(old[later]));
    }
    if (old[index].ahead_of == none) program.steps.push_back(std::move(old[index]));
  }
}

/// Sets the jumps of each loop. It also makes the loop's end a reader of all that the loop takes from
/// outside, so that those values keep their slots.
FUSE_DETAIL_SETUP void link_loops(const Program& program, Kernel& kernel) {
  std::vector<int> open;
  for (int index = 0; index < length(kernel.steps); ++index) {
    Step& step = kernel.steps[index];
    if (step.kind == StepKind::loop_start || step.kind == StepKind::loop_test) open.push_back(index);
    if (step.kind == StepKind::axis_start) open.push_back(index + 1);
    if (step.kind == StepKind::loop_end) kernel.steps[take_last(open)].jump = index + 1;
    const bool ends = step.kind == StepKind::loop_end || step.kind == StepKind::axis_end;
    kernel.branches = kernel.branches || ends || step.mask != none || step.kind == StepKind::fetch;
    if (!ends) continue;
    step.jump = take_last(open);
    IndexMap known;
    for (int inside = step.jump; inside < index; ++inside) {
      program.for_each_read(kernel.steps[inside], [&](int value) {
        if (known.insert(value)) step.inputs.push_back(value);
      });
      for (const int output : kernel.steps[inside].outputs) known.insert(output);
    }
  }
}

}  // namespace fuse::detail
