// Gathers the steps that have an extra axis into loops over its chunks.
//
// Only one chunk of such a value is ever at hand, so it cannot outlive its loop. Each loop therefore computes
// anew, from memory, all that its sums, checks and stores need. Stores wait as long as they can, which keeps
// the old values in memory for the loops before them.
#pragma once

#include <algorithm>
#include <utility>

#include <fuse/core/error.hpp>
#include <fuse/core/list.hpp>
#include <fuse/plan/passes/axis_placement.hpp>
#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

class AxisLoops {
 public:
  FUSE_DETAIL_SETUP static void run(Program& program, Kernel& kernel) {
    if (program.has_axis) AxisLoops(program, kernel).gather();
  }

 private:
  /// What a loop must fetch and compute.
  struct Needs {
    List<Home> homes;
    /// Indices into `recipes_`, in no order.
    List<int> recipes;
    /// Whether it reads a sum that is not finished.
    bool waits = false;
    const ScalarArray* lost = nullptr;
    /// Whether it counts on a home that holds in some columns only.
    bool only_under_guard = false;
  };

  /// Stands for a guard in the keys of `ready_`.
  static constexpr int any_guard = none;

  AxisLoops(Program& program, Kernel& kernel) : program_(program), kernel_(kernel) {}

  FUSE_DETAIL_SETUP void gather() {
    const List<Load> loads = std::move(kernel_.loads);
    for (const Load& load : loads) {
      if (load.array->shape.points == 0) {
        kernel_.loads.add(load);
      } else {
        settle(load.value, load.array, none);
      }
    }
    const List<Step> steps = std::move(kernel_.steps);
    for (int index = 0; index < steps.size(); ++index) {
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

  FUSE_DETAIL_SETUP void settle(int value, const ScalarArray* array, int guard) {
    homes_.add({value, array, guard});
    source_numbers_.item(sources_, value) = array;
  }

  /// From its second pass on, a loop finds its own results in the arrays that it writes.
  FUSE_DETAIL_SETUP void forget_targets(const List<Step>& steps, int start) {
    for (int index = start + 1, depth = 1; depth > 0; ++index) {
      if (steps[index].kind == StepKind::loop_start) ++depth;
      if (steps[index].kind == StepKind::loop_end) --depth;
      if (steps[index].kind == StepKind::store) homes_.forget(steps[index].array);
    }
    ready_ = {};
  }

  FUSE_DETAIL_SETUP void place(const Step& step) {
    if (points_of(step) == 0) return place_plain(step);
    if (step.kind == StepKind::fetch) return settle(step.outputs[0], step.array, step.guard);
    if (step.kind == StepKind::store) {
      stores_.add(step);
      awaiting_store_.insert(step.array);
      promised_.forget(step.array);
      promised_.add({step.inputs[0], step.array, step.guard});
    } else if (step.outputs.empty() || program_.points_of(step.outputs[0]) == 0) {
      if (obstacles_of(step).lost != nullptr) finish_stores();
      if (!pending_.empty() && (points_of(pending_[0]) != points_of(step) || obstacles_of(step).waits))
        close_loop();
      pending_.add(step);
      for (const int output : step.outputs) unfinished_.insert(output);
    } else {
      for (const int output : step.outputs) recipe_of_[output] = recipes_.size();
      recipes_.add(step);
      if (step.array == nullptr) return;
      (awaiting_store_.has(step.array) ? promised_ : homes_).add({step.outputs[0], step.array, step.guard});
    }
  }

  /// A step without the axis goes ahead of the pending loop if it can.
  FUSE_DETAIL_SETUP void place_plain(const Step& step) {
    bool waits = step.kind == StepKind::store && !after_.empty();
    program_.for_each_read(step, [&](int value) { waits = waits || unfinished_.has(value); });
    (waits ? after_ : kernel_.steps).add(step);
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
      const List<Step> stores = std::move(stores_);
      for (const Step& store : stores) (points_of(store) == points ? pending_ : stores_).add(store);
    }
    close_loop();
    homes_.add_all(std::exchange(promised_, {}));
    awaiting_store_ = {};
  }

  /// The walk stops at the values in `known`.
  [[nodiscard]] FUSE_DETAIL_SETUP Needs needs_of(const List<Step>& steps, int guard,
                                                 const IndexMap& known = {}) const {
    Needs needs;
    IndexMap wanted, recipes;
    const auto want = [&](int value) {
      needs.waits = needs.waits || unfinished_.has(value);
      if (program_.points_of(value) == 0 || known.has({value, any_guard}) || !wanted.insert(value)) return;
      if (known.has({value, guard})) {
        needs.only_under_guard = true;
      } else if (const Home* home = homes_.find(program_, value, guard)) {
        needs.homes.add(*home);
        needs.only_under_guard = needs.only_under_guard || home->guard != none;
      } else if (source_numbers_.has(value)) {
        needs.lost = sources_[source_numbers_.find(value)];
      } else if (recipes.insert(recipe_of_.find(value))) {
        needs.recipes.add(recipe_of_.find(value));
      }
    };
    for (const Step& step : steps) program_.for_each_read(step, want);
    for (int next = 0; next < needs.recipes.size(); ++next)
      program_.for_each_read(recipes_[needs.recipes[next]], want);
    return needs;
  }

  /// Only `waits` and `lost` are complete. Steps that share a long chain of values walk it once.
  FUSE_DETAIL_SETUP Needs obstacles_of(const Step& step) {
    Needs needs = needs_of({step}, step.guard, ready_);
    if (needs.waits || needs.lost != nullptr) return needs;
    for (const int recipe : needs.recipes) {
      for (const int value : recipes_[recipe].outputs)
        ready_.insert({value, needs.only_under_guard ? step.guard : any_guard});
    }
    return needs;
  }

  FUSE_DETAIL_SETUP void close_loop() {
    if (pending_.empty()) return;
    int guard = pending_[0].guard;
    for (const Step& step : pending_) guard = program_.around(guard, step.guard);
    Needs needs = needs_of(pending_, guard);
    std::sort(needs.recipes.begin(), needs.recipes.end());
    if (needs.lost != nullptr) {
      refuse({"this call needs the old values of '", needs.lost->name,
              "' in or after a loop, when they have been overwritten; a field with an extra axis does not "
              "fit in the kernel, so "
              "copy it to another field first"});
    }
    Step start;
    start.kind = StepKind::axis_start;
    start.guard = guard;
    start.points = points_of(pending_[0]);
    for (const Step& step : pending_) start.outputs.append(step.outputs.begin(), step.outputs.size());
    kernel_.steps.add(start);
    emit_body(needs, guard);
    start.kind = StepKind::axis_end;
    start.outputs.truncate(0);
    kernel_.steps.add(start);

    for (const Step& step : pending_) {
      if (step.kind == StepKind::store) homes_.forget(step.array);
    }
    for (Step& step : after_) kernel_.steps.add(std::move(step));
    unfinished_ = {};
    ready_ = {};
    pending_.truncate(0);
    after_.truncate(0);
  }

  FUSE_DETAIL_SETUP void emit_body(const Needs& needs, int guard) {
    // Each loop has values of its own, since a value is set by one step.
    IndexMap renamed;
    const auto emit = [&](Step step, bool makes_chunks) {
      for (int& input : step.inputs) input = program_.points_of(input) == 0 ? input : renamed[input];
      if (program_.encloses(step.guard, guard)) step.guard = guard;
      for (int& output : step.outputs) {
        if (!makes_chunks) {
          step.inputs.add(output);
          continue;
        }
        program_.values.add(program_.values[output]);
        output = renamed[output] = program_.values.size() - 1;
      }
      if (!makes_chunks) step.outputs.truncate(0);
      kernel_.steps.add(std::move(step));
    };
    for (const Home& home : needs.homes) emit(move_step(StepKind::fetch, home.array, home.value), true);
    for (const int recipe : needs.recipes) emit(recipes_[recipe], true);
    for (const Step& step : pending_) emit(step, false);
  }

  Program& program_;
  Kernel& kernel_;
  /// The values that come from, or after, the pending loop.
  IndexMap unfinished_;
  /// Pairs of a value and a guard under which the pending loop can surely compute it.
  IndexMap ready_;
  /// For each value that nothing computes, the array that it is read from.
  IndexMap source_numbers_;
  List<const ScalarArray*> sources_;
  /// The steps that compute values with an axis, in order, and which of them computes each value.
  List<Step> recipes_;
  IndexMap recipe_of_;
  /// The sums, checks and stores of the next loop, and the steps that wait for it.
  List<Step> pending_;
  List<Step> after_;
  List<Step> stores_;
  /// The arrays of `stores_`.
  IndexMap awaiting_store_;
  Homes homes_;
  /// The homes that hold once `stores_` are done.
  Homes promised_;
};

}  // namespace fuse::detail
