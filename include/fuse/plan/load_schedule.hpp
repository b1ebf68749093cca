// Spreads a kernel's loads over its steps, so that few inputs hold a slot at any time.
#pragma once

#include <utility>

#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

inline bool has_own_levels(const Load& load) {
  return !load.plane->shape.profile && load.plane->shape.place != Place::surface;
}

/// Starts the inputs of each step that has new ones just before the previous such step, whose work hides the
/// wait.
FUSE_DETAIL_SETUP void stream_loads(const Program& program, Kernel& kernel) {
  int next_load = 0;
  int loading_steps = 0;
  int start_after = none;
  for (int index = 0; index < kernel.steps.size(); ++index) {
    bool waits = false;
    bool has_loads = false;
    program.for_each_read(kernel.steps[index], [&](int value) {
      if (next_load == kernel.loads.size() || kernel.loads[next_load].value != value) return;
      Load& load = kernel.loads[next_load++];
      // Small values are not worth a wait, and one that the kernel overwrites must be safe before it does.
      if (!has_own_levels(load) || load.overwritten) return;
      has_loads = true;
      if (start_after == none) return;
      load.after_step = start_after;
      waits = true;
    });
    if (!has_loads) continue;
    // The first two groups come with the column, since nothing could hide their wait.
    if (++loading_steps >= 2) start_after = index - 1;
    if (waits || loading_steps == 2) kernel.waits.add(index - 1);
  }
}

/// Moves under a mask the loads that only its steps read, so that the other columns skip them.
FUSE_DETAIL_SETUP void load_under_masks(const Program& program, Kernel& kernel) {
  if (program.guards.empty()) return;
  constexpr int unread = none - 1;
  List<int> guards(program.values.size());
  for (int& guard : guards) guard = unread;
  // Only the outermost mask counts, and not one that a loop sets anew in each pass.
  int loops = 0;
  List<int> outer(kernel.steps.size());
  List<int> skippable(program.guards.size());
  for (int index = 0; index < kernel.steps.size(); ++index) {
    const Step& step = kernel.steps[index];
    int guard = step.guard;
    while (guard != none && program.guards[guard].parent != none) guard = program.guards[guard].parent;
    const bool starts = step.kind == StepKind::loop_start || step.kind == StepKind::axis_start;
    // Unfused, a kernel whose steps are all under an inner mask does not have the outer one.
    const bool at_hand = guard != none && guard == step.guard;
    outer[index] = loops == 0 && at_hand && skippable[guard]++ == 0 ? guard : none;
    loops += starts ? 1 : (step.kind == StepKind::loop_end || step.kind == StepKind::axis_end ? -1 : 0);
    if (guard != none && skippable[guard] == 0) guard = none;
    for (const int input : step.inputs)
      guards[input] = guards[input] == unread || guards[input] == guard ? guard : none;
  }
  const List<Step> steps = std::move(kernel.steps);
  for (int index = 0; index < steps.size(); ++index) {
    List<Load> loads;
    if (outer[index] != none) loads = std::move(kernel.loads);
    for (const Load& load : loads) {
      bool stays = guards[load.value] != outer[index] || !has_own_levels(load);
      for (int earlier = 0; earlier < index; ++earlier) stays = stays || steps[earlier].plane == load.plane;
      if (stays) {
        kernel.loads.add(load);
        continue;
      }
      kernel.steps.add(move_step(StepKind::fetch, load.plane, load.value, outer[index]));
    }
    kernel.steps.add(steps[index]);
  }
}

/// Waits for each input just ahead of its first reader, or of a store that would overwrite it. That takes the
/// least memory.
FUSE_DETAIL_SETUP void load_when_needed(Kernel& kernel) {
  List<Step> steps = std::move(kernel.steps);
  for (Step& step : steps) {
    const List<Load> loads = std::move(kernel.loads);
    for (const Load& load : loads) {
      bool needed = step.plane == load.plane;
      for (const int input : step.inputs) needed = needed || input == load.value;
      if (needed && has_own_levels(load)) {
        kernel.steps.add(move_step(StepKind::fetch, load.plane, load.value));
      } else {
        kernel.loads.add(load);
      }
    }
    kernel.steps.add(std::move(step));
  }
}

FUSE_DETAIL_SETUP void load_everything_first(Kernel& kernel) {
  for (Load& load : kernel.loads) load.after_step = none;
  kernel.waits.truncate(0);
}

}  // namespace fuse::detail
