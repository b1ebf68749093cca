// Writes the prefetches of a generated kernel. A thread that takes all the levels of a column would otherwise
// have only one level's loads on their way at a time.
#pragma once

#include <set>
#include <string>
#include <vector>

#include <fuse/backends/cuda/generator/step_writer.hpp>

namespace fuse::detail::generator {

class PrefetchWriter {
 public:
  PrefetchWriter(const Outline& outline, const Homes& homes, const Scratch& scratch, const StepWriter& steps)
      : outline_(outline), homes_(homes), scratch_(scratch), steps_(steps) {}

  /// The statements that open each turn of a pass, and ask for what a later turn will read.
  [[nodiscard]] FUSE_DETAIL_SETUP std::set<std::string> in_turn(int index, const Pass& pass) const {
    std::set<std::string> statements;
    if (outline_.unrolled || outline_.team.lanes != pass.domain.width) return statements;
    const std::string level = text({"level ", pass.domain.direction < 0 ? "- " : "+ ", levels_ahead});
    const auto index_in = [&](const OutlineValue& shape) {
      return shape.width == 1 ? level : text({"(", level, ") * ", shape.width, " + point"});
    };
    const auto add = [&](const OutlineValue& shape, const std::string& code) {
      if (shape.has_levels() && !shape.profile)
        statements.insert(text({"if (lies_in({0, ", shape.rows, "}, ", level, ")) ", code, ";"}));
    };
    const auto add_array = [&](int number) {
      const OutlineArray& array = outline_.arrays[number];
      // A view with holes may have no memory at that level.
      if (steps_.takes_strips(number) || array.parts.size() > 1) return;
      add(array.shape, text({"prefetch(&", steps_.array_place(number, 0), ".at<", name_of(array.shape.type),
                             ">(", index_in(array.shape), "))"}));
    };
    for (const OutlineStep& step : pass.steps) {
      if (step.kind == StepKind::fetch) add_array(step.array);
      for (int input = 0; input < length(step.inputs); ++input) {
        const int value = step.inputs[input];
        const OutlineValue& shape = outline_.values[value];
        if (homes_[value].array != none) {
          add_array(homes_[value].array);
        } else if (homes_[value].first < index && homes_.reads_slot(index, step, input)) {
          add(shape, text({"team.prefetch_slot<", name_of(shape.type), ">(", scratch_.offset_of(value), ", ",
                           index_in(shape), ")"}));
        }
      }
    }
    return statements;
  }

 private:
  const Outline& outline_;
  const Homes& homes_;
  const Scratch& scratch_;
  const StepWriter& steps_;
};

}  // namespace fuse::detail::generator
