// If a costly value was computed just before a loop, and its inputs have not changed, the loop's first pass
// uses that result. This is common: a scheme that sizes its substeps from a rate needs the same rate in the
// first of them.
#pragma once

#include <utility>

#include <fuse/core/containers.hpp>
#include <fuse/core/index_map.hpp>
#include <fuse/plan/program.hpp>

namespace fuse::detail {

class FirstPasses {
 public:
  /// Only outermost loops are treated. Inside another loop, the inputs of the earlier step change from pass
  /// to pass.
  FUSE_DETAIL_SETUP static void spare(Program& program) {
    // A copy step cannot handle values with other levels. Every loop has a mask, so a program without masks
    // has no loops.
    if (program.other_levels || program.masks.empty()) return;
    FirstPasses passes(program);
    int depth = 0;
    for (int index = 0; index < length(passes.later_); ++index) {
      const StepKind kind = passes.later_[index].kind;
      if (kind == StepKind::loop_end) --depth;
      if (kind == StepKind::loop_start && depth++ == 0) passes.spare_loop(index);
      passes.keep(std::move(passes.later_[index]));
    }
  }

 private:
  explicit FirstPasses(Program& program) : program_(program), later_(std::move(program.steps)) {}

  /// For anything cheaper, setting the mask would cost more than it saves.
  static bool is_worth_sparing(const Step& step) {
    constexpr int least_cost = 40;
    return step.stage != nullptr && step.stage->kind.cost >= least_cost && step.stage->tree->points == 0;
  }

  FUSE_DETAIL_SETUP void keep(Step next) {
    const Step& step = program_.steps.emplace_back(std::move(next));
    if (step.kind == StepKind::copy &&
        program_.values[step.outputs[0]].depth > program_.values[step.inputs[0]].depth)
      initial_[step.outputs[0]] = step.inputs[0];
    if (is_worth_sparing(step))
      step_that_computes(earlier_, program_.steps, step.stage, step.inputs) = length(program_.steps) - 1;
  }

  /// Finds the step before the loop that computes what `step` does in the first pass, or returns `none`.
  FUSE_DETAIL_SETUP int twin_of(const Step& step) {
    if (!is_worth_sparing(step)) return none;
    std::vector<int> inputs = step.inputs;
    for (int& input : inputs) input = initial_.has(input) ? initial_.find(input) : input;
    const int twin = step_that_computes(earlier_, program_.steps, step.stage, inputs);
    return twin != none && program_.encloses(program_.steps[twin].mask, step.mask) ? twin : none;
  }

  FUSE_DETAIL_SETUP void spare_loop(int start) {
    int test = start;
    while (later_[test].kind != StepKind::loop_test) ++test;
    const std::vector<int>& flags = later_[test].outputs;
    for (int index = test + 1; later_[index].kind < StepKind::loop_start; ++index) {
      Step& step = later_[index];
      if (step.mask == none || program_.masks[step.mask].value != flags[0]) continue;
      const int twin = twin_of(step);
      if (twin == none) continue;
      // The earlier result is copied before the loop. The step then overwrites that copy, and only from the
      // second pass on.
      for (int scalar = 0; scalar < length(step.outputs); ++scalar) {
        Step& copy = program_.steps.emplace_back();
        copy.kind = StepKind::copy;
        copy.mask = program_.masks[step.mask].parent;
        copy.unfused_kernel = step.unfused_kernel;
        copy.inputs = {program_.steps[twin].outputs[scalar]};
        copy.outputs = {step.outputs[scalar]};
        step.inputs.push_back(step.outputs[scalar]);
      }
      step.outputs.clear();
      program_.masks.push_back({flags[1], step.mask});
      step.mask = length(program_.masks) - 1;
    }
  }

  Program& program_;
  /// The steps that are yet to go back into the program.
  std::vector<Step> later_;
  /// The value that each variable of a loop starts with.
  IndexMap initial_;
  /// The costly steps so far, by their stage and inputs.
  IndexMap earlier_;
};

}  // namespace fuse::detail
