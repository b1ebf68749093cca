// Drops the steps that only repeat an earlier one, as those for the masses do in each `diffuse_z` of a call.
// Where values pass through memory between loops, each copy would be written and read by itself.
#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include <fuse/backends/cuda/generator/domain.hpp>

namespace fuse::detail::generator {

/// Whether two steps differ only in the numbers of their outputs.
inline bool computes_the_same(const Outline& outline, const OutlineStep& first, OutlineStep second) {
  const auto shape = [&](int value) { return outline.values[value]; };
  if (!std::ranges::equal(first.outputs, second.outputs, {}, shape, shape)) return false;
  second.outputs = first.outputs;
  return first == second;
}

/// Constants may change from call to call, so a stage that has any always stays.
FUSE_DETAIL_SETUP Outline without_repeats(Outline outline) {
  if (outline.team.unrolled || outline.team.has_groups()) return outline;
  std::vector<int> makers(outline.values.size()), original(outline.values.size());
  std::iota(original.begin(), original.end(), 0);
  for (const OutlineStep& step : outline.steps) {
    for (const int value : step.outputs) ++makers[value];
  }
  const auto never_changes = [&](int value) { return makers[value] == 1; };
  std::vector<OutlineStep> known;
  int depth = 0;
  for (OutlineStep& step : std::exchange(outline.steps, {})) {
    depth += opens_loop(step.kind) ? 1 : (closes_loop(step.kind) ? -1 : 0);
    for (int& value : step.inputs) value = original[value];
    if (step.mask != none) step.mask = original[step.mask];
    if (step.stage != nullptr && step.argument == none && step.mask == none && depth == 0 &&
        std::ranges::all_of(step.inputs, never_changes) && std::ranges::all_of(step.outputs, never_changes)) {
      const auto same = std::ranges::find_if(known, [&](const OutlineStep& earlier) {
        return earlier.stage == step.stage && computes_the_same(outline, earlier, step);
      });
      if (same != known.end()) {
        for (int index = 0; index < length(step.outputs); ++index)
          original[step.outputs[index]] = same->outputs[index];
        continue;
      }
      known.push_back(step);
    }
    outline.steps.push_back(std::move(step));
  }
  return outline;
}

}  // namespace fuse::detail::generator
