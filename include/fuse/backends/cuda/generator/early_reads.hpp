// Gathers the loads of a shared loop at the start of each turn. The stages have branches and stores, past
// which the compiler moves no load, so a thread would otherwise wait for memory once in each stage.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include <fuse/backends/cuda/generator/domain.hpp>
#include <fuse/backends/cuda/generator/tuning.hpp>

namespace fuse::detail::generator {

/// Opens the pass with a copy of each value that it takes from memory, and lets its steps read the copies.
FUSE_DETAIL_SETUP void read_early(Outline& outline, const std::vector<int>& in_place, Pass& pass) {
  std::set<int> made;
  for (const OutlineStep& step : pass.steps) made.insert(step.outputs.begin(), step.outputs.end());
  const auto for_each_load = [&](const auto& visit) {
    for (OutlineStep& step : pass.steps) {
      for (int input = 0; input < length(step.inputs); ++input) {
        int& value = step.inputs[input];
        const Sides sides = sides_read(outline, step, input);
        if (outline.values[value].has_levels() && !outline.values[value].profile && !sides.far &&
            !made.contains(value) && (in_place[value] == none || !has_strips(outline, in_place[value])))
          visit(value, step.lag - int{sides.ahead(pass.domain)}, step.lag + int{sides.behind(pass.domain)});
      }
    }
  };
  // A copy keeps pace with the reader that is furthest ahead.
  std::map<int, OutlineStep> copies;
  int bytes = 0;
  for_each_load([&](int value, int least_lag, int /*most_lag*/) {
    if (!copies.contains(value)) {
      bytes += size_of(outline.values[value].type);
      if (bytes > most_early_bytes) return;
      copies[value].lag = least_lag;
    }
    copies[value].lag = std::min(copies[value].lag, least_lag);
  });
  for_each_load([&](int& value, int /*least_lag*/, int most_lag) {
    const auto copy = copies.find(value);
    if (copy == copies.end() || most_lag - copy->second.lag > most_levels_kept) return;
    if (copy->second.outputs.empty()) {
      copy->second.outputs = {length(outline.values)};
      outline.values.push_back(outline.values[value]);
    }
    value = copy->second.outputs[0];
  });
  std::vector<OutlineStep> steps;
  for (auto& [value, copy] : copies) {
    copy.kind = StepKind::copy;
    copy.mask = pass.mask;
    copy.inputs = {value};
    steps.push_back(std::move(copy));
  }
  pass.steps.insert(pass.steps.begin(), steps.begin(), steps.end());
}

}  // namespace fuse::detail::generator
