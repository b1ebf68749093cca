// Writes the prefetches of a generated kernel. A thread that takes all the levels of a column would otherwise
// have only one level's loads on their way at a time.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <fuse/backends/cuda/generator/step_writer.hpp>

namespace fuse::detail::generator {

/// The statements that open each turn of the pass `index`, and ask for what a later turn will read.
FUSE_DETAIL_SETUP std::vector<std::string> prefetches_of(const Outline& outline, const Homes& homes,
                                                         const Scratch& scratch, const StepWriter& steps,
                                                         int index, const Pass& pass) {
  if (!takes_levels_in_order(outline, pass.domain)) return {};
  // For each value or array, how far ahead of the loop's own level its first reader is.
  std::map<int, int> leads;
  const auto note = [&](int memory, int lead) {
    int& most = leads.try_emplace(memory, lead).first->second;
    most = std::max(most, lead);
  };
  for (const OutlineStep& step : pass.steps) {
    if (step.kind == StepKind::fetch) note(~step.array, -step.lag);
    for (int input = 0; input < length(step.inputs); ++input) {
      const int value = step.inputs[input];
      const Sides sides = sides_read(outline, step, input);
      const int lead = (sides.ahead(pass.domain) ? 1 : 0) - step.lag;
      if (sides.at_ends) continue;
      if (homes[value].array != none) note(~homes[value].array, lead);
      if (homes[value].first < index && homes.reads_slot(index, step, input)) note(value, lead);
    }
  }
  std::vector<std::string> statements;
  for (const auto& [memory, lead] : leads) {
    const OutlineValue& shape = memory < 0 ? outline.arrays[~memory].shape : outline.values[memory];
    // A view with holes may have no memory at that level.
    if (!shape.has_levels() || shape.profile ||
        (memory < 0 && (has_strips(outline, ~memory) || outline.arrays[~memory].parts.size() > 1)))
      continue;
    const std::string level = text({"level + ", (lead + levels_ahead) * pass.domain.sense()});
    const std::string at = shape.width == 1 ? level : text({"(", level, ") * ", shape.width, " + point"});
    const char* type = name_of(shape.type);
    statements.push_back(text(
        {"if (lies_in({0, ", shape.rows, "}, ", level, ")) ",
         memory < 0 ? text({"prefetch(&", steps.array_place(~memory, 0), ".at<", type, ">(", at, "));"})
                    : text({"team.prefetch_slot<", type, ">(", scratch.offset_of(memory), ", ", at, ");"})}));
  }
  return statements;
}

}  // namespace fuse::detail::generator
