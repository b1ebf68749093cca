// Groups the steps of a generated kernel into its passes.
#pragma once

#include <algorithm>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include <fuse/backends/cuda/generator/early_reads.hpp>
#include <fuse/backends/cuda/generator/loop_sharing.hpp>

namespace fuse::detail::generator {

/// Every lane holds a surface value in a register. A stage that runs in the whole column writes it to a slot,
/// from which the steps that this returns then take it.
FUSE_DETAIL_SETUP std::vector<OutlineStep> copies_of_surface_outputs(Outline& outline, OutlineStep& step) {
  std::vector<OutlineStep> copies;
  for (int& value : step.outputs) {
    if (outline.values[value].has_levels()) continue;
    OutlineStep& copy = copies.emplace_back();
    copy.kind = StepKind::copy;
    copy.mask = step.mask;
    copy.outputs = {value};
    outline.values.push_back(outline.values[value]);
    value = length(outline.values) - 1;
    copy.inputs = {value};
  }
  return copies;
}

/// Whether a sum over an extra axis finds all the points of a level in slots, as the values that were `swept`
/// are. One lane can then add them up, with a fifth of the instructions that shuffles take.
inline bool can_sum_in_lane(const Outline& outline, const OutlineStep& step, const std::set<int>& swept) {
  return step.accumulates && !outline.columns_across_lanes && outline.values[step.outputs[0]].has_levels() &&
         std::ranges::all_of(step.inputs, [&](int value) {
           return outline.values[value].width == 1 || swept.contains(value);
         });
}

/// Takes the steps out of `outline`. `in_place` gives the array that serves as each value's slot.
FUSE_DETAIL_SETUP std::vector<Pass> form_passes(Outline& outline, std::vector<int>& in_place) {
  std::vector<OutlineStep> steps, after_loop;
  std::set<int> swept;
  for (OutlineStep& step : std::exchange(outline.steps, {})) {
    if (step.kind == StepKind::fetch && in_place[step.outputs[0]] != none) continue;
    std::vector<OutlineStep> copies;
    step.sums_in_lane = can_sum_in_lane(outline, step, swept);
    if (domain_of(outline, step).kind == Domain::Kind::column) {
      copies = copies_of_surface_outputs(outline, step);
      swept.insert(step.outputs.begin(), step.outputs.end());
    }
    // What each chunk of an extra axis adds to is complete only after their loop.
    if (step.accumulates) append(after_loop, std::exchange(copies, {}));
    if (step.kind == StepKind::axis_end) copies = std::exchange(after_loop, {});
    steps.push_back(std::move(step));
    append(steps, copies);
  }
  in_place.resize(outline.values.size(), none);

  std::vector<Pass> passes;
  int first = 0;
  const auto share_loops_up_to = [&](int end) {
    if (end > first)
      append(passes, LoopSharing::deal(outline, std::span(steps).subspan(first, end - first), in_place));
    first = end + 1;
  };
  for (int index = 0; index < length(steps); ++index) {
    const Domain domain = domain_of(outline, steps[index]);
    // The barriers of a whole block must stay out of masks, so no step moves past one that needs them.
    if (!outline.team.unrolled && domain.kind != Domain::Kind::loop && !steps[index].reads_peers) continue;
    share_loops_up_to(index);
    passes.push_back({domain, steps[index].mask, {steps[index]}});
  }
  share_loops_up_to(length(steps));
  for (Pass& pass : passes) {
    if (takes_levels_in_order(outline, pass.domain)) read_early(outline, in_place, pass);
  }
  in_place.resize(outline.values.size(), none);
  return passes;
}

}  // namespace fuse::detail::generator
