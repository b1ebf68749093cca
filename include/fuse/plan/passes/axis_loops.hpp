// Gathers the steps that have an extra axis into loops over its chunks.
//
// A slot holds only one chunk of a value with an extra axis, so that value cannot outlive its loop. Each loop
// therefore computes again, from memory, all that its sums, checks and stores need. Stores are put off as
// long as possible, which keeps the old values in memory for the loops before them.
#pragma once

#include <algorithm>
#include <utility>

#include <fuse/core/containers.hpp>
#include <fuse/core/error.hpp>
#include <fuse/plan/kernel.hpp>
#include <fuse/plan/passes/stored_values.hpp>

namespace fuse::detail {

class AxisLoops {
 public:
  FUSE_DETAIL_SETUP static void run(Program& program, Kernel& kernel) {
    if (program.has_axis) AxisLoops(program, kernel).gather();
  }

 private:
  /// What a loop must fetch and compute.
  struct LoopInputs {
    std::vector<StoredValue> stored;
    /// Indices into `recipes_`, in no order.
    std::vector<int> recipes;
    /// Whether it reads a sum that is not finished.
    bool waits = false;
    const ScalarArray* lost = nullptr;
    /// Whether it relies on an array that holds the value only in some columns.
    bool only_under_mask = false;
  };

  /// In the keys of `ready_`, this stands for every mask.
  static constexpr int any_mask = none;

  AxisLoops(Program& program, Kernel& kernel) : program_(program), kernel_(kernel) {}

  FUSE_DETAIL_SETUP void gather() {
    const std::vector<Load> loads = std::move(kernel_.loads);
    for (const Load& load : loads) {
      if (load.array->shape.points == 0) {
        kernel_.loads.push_back(load);
      } else {
        settle(load.value, load.array, none);
      }
    }
    const std::vector<Step> steps = std::move(kernel_.steps);
    for (int index = 0; index < length(steps); ++index) {
      const Step& step = steps[index];
      if (is_loop_step(step.kind) || step.kind == StepKind::fetch) finish_stores();
      if (step.kind == StepKind::loop_start) forget_targets(steps, index);
      place(step);
    }
    finish_stores();
  }

  static bool is_loop_step(StepKind kind) { return kind >= StepKind::loop_start; }

  /// The length of the axis that a step loops over, or 0.
  [[nodiscard]] FUSE_DETAIL_SETUP int points_of(const Step& step) const {
    if (step.stage != nullptr) return step.stage->tree->points;
    if (step.kind == StepKind::fetch) return step.array->shape.points;
    return step.inputs.empty() ? 0 : program_.points_of(step.inputs.back());
  }

  FUSE_DETAIL_SETUP void settle(int value, const ScalarArray* array, int mask) {
    stored_.add({value, array, mask});
    source_numbers_.item(sources_, value) = array;
  }

  /// From its second pass on, a loop finds its own results in the arrays that it writes.
  FUSE_DETAIL_SETUP void forget_targets(const std::vector<Step>& steps, int start) {
    for (int index = start + 1, depth = 1; depth > 0; ++index) {
      if (steps[index].kind == StepKind::loop_start) ++depth;
      if (steps[index].kind == StepKind::loop_end) --depth;
      if (steps[index].kind == StepKind::store) stored_.forget(steps[index].array);
    }
    ready_ = {};
  }

  FUSE_DETAIL_SETUP void place(const Step& step) {
    if (points_of(step) == 0) return place_plain(step);
    if (step.kind == StepKind::fetch) return settle(step.outputs[0], step.array, step.mask);
    if (step.kind == StepKind::store) {
      stores_.push_back(step);
      awaiting_store_.insert(step.array);
      promised_.forget(step.array);
      promised_.add({step.inputs[0], step.array, step.mask});
    } else if (step.outputs.empty() || program_.points_of(step.outputs[0]) == 0) {
      if (obstacles_of(step).lost != nullptr) finish_stores();
      if (!pending_.empty() && (points_of(pending_[0]) != points_of(step) || obstacles_of(step).waits))
        close_loop();
      pending_.push_back(step);
      for (const int output : step.outputs) unfinished_.insert(output);
    } else {
      for (const int output : step.outputs) recipe_of_[output] = length(recipes_);
      recipes_.push_back(step);
      if (step.array == nullptr) return;
      (awaiting_store_.has(step.array) ? promised_ : stored_).add({step.outputs[0], step.array, step.mask});
    }
  }

  /// A step without the axis goes ahead of the pending loop if it can.
  FUSE_DETAIL_SETUP void place_plain(const Step& step) {
    bool waits = step.kind == StepKind::store && !after_.empty();
    program_.for_each_read(step, [&](int value) { waits = waits || unfinished_.has(value); });
    (waits ? after_ : kernel_.steps).push_back(step);
    if (!waits) return;
    for (const int output : step.outputs) unfinished_.insert(output);
  }

  /// All the stores on one axis share a loop, so that none of them sees another's result.
  FUSE_DETAIL_SETUP void finish_stores() {
    for (const Step& store : stores_) {
      if (obstacles_of(store).waits) close_loop();
    }
    while (!stores_.empty()) {
      const int points = points_of(stores_[0]);
      if (!pending_.empty() && points_of(pending_[0]) != points) close_loop();
      const std::vector<Step> stores = std::move(stores_);
      for (const Step& store : stores) (points_of(store) == points ? pending_ : stores_).push_back(store);
    }
    close_loop();
    stored_.add_all(std::exchange(promised_, {}));
    awaiting_store_ = {};
  }

  /// Finds what a loop must fetch and compute in order to run `steps`. It does not look behind the values in
  /// `known`.
  [[nodiscard]] FUSE_DETAIL_SETUP LoopInputs needs_of(const std::vector<Step>& steps, int mask,
                                                      const IndexMap& known = {}) const {
    LoopInputs needs;
    IndexMap wanted, recipes;
    const auto want = [&](int value) {
      needs.waits = needs.waits || unfinished_.has(value);
      if (program_.points_of(value) == 0 || known.has({value, any_mask}) || !wanted.insert(value)) return;
      if (known.has({value, mask})) {
        needs.only_under_mask = true;
      } else if (const StoredValue* source = stored_.find(program_, value, mask)) {
        needs.stored.push_back(*source);
        needs.only_under_mask = needs.only_under_mask || source->mask != none;
      } else if (source_numbers_.has(value)) {
        needs.lost = sources_[source_numbers_.find(value)];
      } else if (recipes.insert(recipe_of_.find(value))) {
        needs.recipes.push_back(recipe_of_.find(value));
      }
    };
    for (const Step& step : steps) program_.for_each_read(step, want);
    for (int next = 0; next < length(needs.recipes); ++next)
      program_.for_each_read(recipes_[needs.recipes[next]], want);
    return needs;
  }

  /// Finds what keeps a step out of the pending loop. Only `waits` and `lost` are complete in the result. The
  /// values that it clears are remembered, so steps that share a long chain of values walk it once.
  FUSE_DETAIL_SETUP LoopInputs obstacles_of(const Step& step) {
    LoopInputs needs = needs_of({step}, step.mask, ready_);
    if (needs.waits || needs.lost != nullptr) return needs;
    for (const int recipe : needs.recipes) {
      for (const int value : recipes_[recipe].outputs)
        ready_.insert({value, needs.only_under_mask ? step.mask : any_mask});
    }
    return needs;
  }

  FUSE_DETAIL_SETUP void close_loop() {
    if (pending_.empty()) return;
    int mask = pending_[0].mask;
    for (const Step& step : pending_) mask = program_.around(mask, step.mask);
    LoopInputs needs = needs_of(pending_, mask);
    std::sort(needs.recipes.begin(), needs.recipes.end());
    if (needs.lost != nullptr) {
      refuse({"this call needs the old values of '", needs.lost->name,
              "' in or after a loop, when they have been overwritten; a field with an extra axis does not "
              "fit in the kernel, so copy it to another field first"});
    }
    Step start;
    start.kind = StepKind::axis_start;
    start.mask = mask;
    start.points = points_of(pending_[0]);
    for (const Step& step : pending_) append(start.outputs, step.outputs);
    kernel_.steps.push_back(start);
    emit_body(needs, mask);
    start.kind = StepKind::axis_end;
    start.outputs.clear();
    kernel_.steps.push_back(start);

    for (const Step& step : pending_) {
      if (step.kind == StepKind::store) stored_.forget(step.array);
    }
    for (Step& step : after_) kernel_.steps.push_back(std::move(step));
    unfinished_ = {};
    ready_ = {};
    pending_.clear();
    after_.clear();
  }

  FUSE_DETAIL_SETUP void emit_body(const LoopInputs& needs, int mask) {
    // Each loop has values of its own, since a value is set by one step.
    IndexMap renamed;
    const auto emit = [&](Step step, bool makes_chunks) {
      for (int& input : step.inputs) input = program_.points_of(input) == 0 ? input : renamed[input];
      if (program_.encloses(step.mask, mask)) step.mask = mask;
      for (int& output : step.outputs) {
        if (!makes_chunks) {
          step.inputs.push_back(output);
          continue;
        }
        program_.values.push_back(program_.values[output]);
        output = renamed[output] = length(program_.values) - 1;
      }
      if (!makes_chunks) step.outputs.clear();
      kernel_.steps.push_back(std::move(step));
    };
    for (const StoredValue& source : needs.stored)
      emit(move_step(StepKind::fetch, source.array, source.value), true);
    for (const int recipe : needs.recipes) emit(recipes_[recipe], true);
    for (const Step& step : pending_) emit(step, false);
  }

  Program& program_;
  Kernel& kernel_;
  /// The values that the pending loop makes, and those that depend on them.
  IndexMap unfinished_;
  /// Pairs of a value and a mask under which the pending loop can surely compute it.
  IndexMap ready_;
  /// For each value that nothing computes, the array that it is read from.
  IndexMap source_numbers_;
  std::vector<const ScalarArray*> sources_;
  /// The steps that compute values with an axis, in order, and which of them computes each value.
  std::vector<Step> recipes_;
  IndexMap recipe_of_;
  /// The sums, checks and stores of the next loop, and the steps that wait for it.
  std::vector<Step> pending_;
  std::vector<Step> after_;
  std::vector<Step> stores_;
  /// The arrays of `stores_`.
  IndexMap awaiting_store_;
  StoredValues stored_;
  /// The values that arrays will hold once `stores_` are done.
  StoredValues promised_;
};

}  // namespace fuse::detail
