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
#include <fuse/plan/axis_homes.hpp>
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
    const Plane* lost = nullptr;
  };

  AxisLoops(Program& program, Kernel& kernel) : program_(program), kernel_(kernel) {}

  FUSE_DETAIL_SETUP void gather() {
    const List<Load> loads = std::move(kernel_.loads);
    for (const Load& load : loads) {
      if (load.plane->shape.points == 0) {
        kernel_.loads.add(load);
      } else {
        settle(load.value, load.plane, none);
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
    if (step.kind == StepKind::fetch) return step.plane->shape.points;
    return step.inputs.empty() ? 0 : program_.points_of(step.inputs.back());
  }

  FUSE_DETAIL_SETUP void settle(int value, const Plane* plane, int guard) {
    homes_.add({value, plane, guard});
    source_numbers_.item(sources_, value) = plane;
  }

  /// From its second pass on, a loop finds its own results in the planes that it writes.
  FUSE_DETAIL_SETUP void forget_targets(const List<Step>& steps, int start) {
    for (int index = start + 1, depth = 1; depth > 0; ++index) {
      if (steps[index].kind == StepKind::loop_start) ++depth;
      if (steps[index].kind == StepKind::loop_end) --depth;
      if (steps[index].kind == StepKind::store) homes_.forget(steps[index].plane);
    }
  }

  FUSE_DETAIL_SETUP void place(const Step& step) {
    if (points_of(step) == 0) return place_plain(step);
    if (step.kind == StepKind::fetch) return settle(step.outputs[0], step.plane, step.guard);
    if (step.kind == StepKind::store) {
      stores_.add(step);
      awaiting_store_.insert(step.plane);
      promised_.forget(step.plane);
      promised_.add({step.inputs[0], step.plane, step.guard});
    } else if (step.outputs.empty() || program_.points_of(step.outputs[0]) == 0) {
      if (needs_of({step}, step.guard).lost != nullptr) finish_stores();
      if (!pending_.empty() &&
          (points_of(pending_[0]) != points_of(step) || needs_of({step}, step.guard).waits))
        close_loop();
      pending_.add(step);
      for (const int output : step.outputs) unfinished_.insert(output);
    } else {
      for (const int output : step.outputs) recipe_of_[output] = recipes_.size();
      recipes_.add(step);
      if (step.plane == nullptr) return;
      (awaiting_store_.has(step.plane) ? promised_ : homes_).add({step.outputs[0], step.plane, step.guard});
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
      if (needs_of({store}, store.guard).waits) close_loop();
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

  [[nodiscard]] FUSE_DETAIL_SETUP Needs needs_of(const List<Step>& steps, int guard) const {
    Needs needs;
    IndexMap wanted, recipes;
    const auto want = [&](int value) {
      needs.waits = needs.waits || unfinished_.has(value);
      if (program_.points_of(value) == 0 || !wanted.insert(value)) return;
      if (const Home* home = homes_.find(program_, value, guard)) {
        needs.homes.add(*home);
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
      if (step.kind == StepKind::store) homes_.forget(step.plane);
    }
    for (Step& step : after_) kernel_.steps.add(std::move(step));
    unfinished_ = {};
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
    for (const Home& home : needs.homes) emit(move_step(StepKind::fetch, home.plane, home.value), true);
    for (const int recipe : needs.recipes) emit(recipes_[recipe], true);
    for (const Step& step : pending_) emit(step, false);
  }

  Program& program_;
  Kernel& kernel_;
  /// The values that come from, or after, the pending loop.
  IndexMap unfinished_;
  /// For each value that nothing computes, the plane that it is read from.
  IndexMap source_numbers_;
  List<const Plane*> sources_;
  /// The steps that compute values with an axis, in order, and which of them computes each value.
  List<Step> recipes_;
  IndexMap recipe_of_;
  /// The sums, checks and stores of the next loop, and the steps that wait for it.
  List<Step> pending_;
  List<Step> after_;
  List<Step> stores_;
  /// The planes of `stores_`.
  IndexMap awaiting_store_;
  Homes homes_;
  /// The homes that hold once `stores_` are done.
  Homes promised_;
};

}  // namespace fuse::detail
