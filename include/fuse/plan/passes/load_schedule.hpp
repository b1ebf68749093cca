// Spreads a kernel's loads over its steps, so that few inputs hold a slot at any time.
#pragma once

#include <utility>

#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

inline bool has_own_levels(const Load& load) {
  return !load.array->shape.profile && load.array->shape.place != Place::surface;
}

/// Starts the loads of each step early, just before the previous step that has loads. That step's work then
/// hides the wait.
FUSE_DETAIL_SETUP void stream_loads(const Program& program, Kernel& kernel) {
  int next_load = 0;
  int loading_steps = 0;
  int start_after = none;
  for (int index = 0; index < length(kernel.steps); ++index) {
    bool waits = false;
    bool has_loads = false;
    program.for_each_read(kernel.steps[index], [&](int value) {
      if (next_load == length(kernel.loads) || kernel.loads[next_load].value != value) return;
      Load& load = kernel.loads[next_load++];
      // Small values are not worth a wait of their own, and an array that the kernel overwrites must be
      // loaded before that happens.
      if (!has_own_levels(load) || load.overwritten) return;
      has_loads = true;
      if (start_after == none) return;
      load.after_step = start_after;
      waits = true;
    });
    if (!has_loads) continue;
    // The first two groups of loads start with the column, since no earlier step could hide their wait.
    if (++loading_steps >= 2) start_after = index - 1;
    if (waits || loading_steps == 2) kernel.waits.push_back(index - 1);
  }
}

/// Turns each load with levels into a fetch ahead of the step that `places` gives for it, unless that is
/// `none`. If `masked` is set, the fetch takes that step's mask.
FUSE_DETAIL_SETUP void turn_loads_into_fetches(Kernel& kernel, const std::vector<int>& places, bool masked) {
  const std::vector<Load> loads = std::move(kernel.loads);
  std::vector<Step> steps = std::move(kernel.steps);
  std::vector<std::vector<int>> ahead(length(steps));
  for (int load = 0; load < length(loads); ++load) {
    if (places[load] != none && has_own_levels(loads[load])) {
      ahead[places[load]].push_back(load);
    } else {
      kernel.loads.push_back(loads[load]);
    }
  }
  for (int index = 0; index < length(steps); ++index) {
    for (const int load : ahead[index]) {
      kernel.steps.push_back(move_step(StepKind::fetch, loads[load].array, loads[load].value,
                                       masked ? steps[index].mask : none));
    }
    kernel.steps.push_back(std::move(steps[index]));
  }
}

/// Moves under a mask the loads that only its steps read, so that the other columns skip them.
FUSE_DETAIL_SETUP void load_under_masks(const Program& program, Kernel& kernel) {
  if (program.masks.empty()) return;
  // Only the outermost mask counts, and not one that a loop sets anew in each pass.
  int loops = 0;
  // These give the step at which each mask starts, the first step that moves each array, and the step ahead
  // of which each value can be fetched.
  IndexMap starts, first_moves, fetches;
  const int unmasked = length(kernel.steps);
  for (int index = 0; index < length(kernel.steps); ++index) {
    const Step& step = kernel.steps[index];
    int mask = step.mask;
    while (mask != none && program.masks[mask].parent != none) mask = program.masks[mask].parent;
    // In an unfused call, a kernel whose steps are all under an inner mask does not have the value of the
    // outer one.
    if (loops == 0 && mask != none && mask == step.mask && !starts.has(mask)) starts[mask] = index;
    const bool opens = step.kind == StepKind::loop_start || step.kind == StepKind::axis_start;
    loops += opens ? 1 : (step.kind == StepKind::loop_end || step.kind == StepKind::axis_end ? -1 : 0);
    if (step.array != nullptr && !first_moves.has(step.array)) first_moves[step.array] = index;
    const int start = starts.has(mask) ? starts.find(mask) : unmasked;
    for (const int input : step.inputs) {
      int& fetch = fetches[input];
      fetch = fetch == none || fetch == start ? start : unmasked;
    }
  }
  std::vector<int> places;
  for (const Load& load : kernel.loads) {
    const int fetch = fetches.find(load.value), move = first_moves.find(load.array);
    places.push_back(fetch == unmasked || (move != none && move < fetch) ? none : fetch);
  }
  turn_loads_into_fetches(kernel, places, true);
}

/// Fetches each input just ahead of its first reader, or ahead of a store that would overwrite it. This takes
/// the fewest slots.
FUSE_DETAIL_SETUP void load_when_needed(Kernel& kernel) {
  IndexMap first_reads, first_moves;
  for (int index = length(kernel.steps); index-- > 0;) {
    const Step& step = kernel.steps[index];
    if (step.array != nullptr) first_moves[step.array] = index;
    for (const int input : step.inputs) first_reads[input] = index;
  }
  std::vector<int> places;
  for (const Load& load : kernel.loads) {
    const int read = first_reads.find(load.value), move = first_moves.find(load.array);
    places.push_back(move != none && move < read ? move : read);
  }
  turn_loads_into_fetches(kernel, places, false);
}

FUSE_DETAIL_SETUP void load_everything_first(Kernel& kernel) {
  for (Load& load : kernel.loads) load.after_step = none;
  kernel.waits.clear();
}

}  // namespace fuse::detail
