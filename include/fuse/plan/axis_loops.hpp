// Gathers the steps that have an extra axis into loops over its chunks.
//
// Only one chunk of such a value is ever at hand, so it cannot outlive its loop. Each loop therefore computes
// anew, from memory, all that its sums, checks and stores need. Stores wait as long as they can, which keeps
// the old values in memory for the loops before them.
#pragma once

#include <utility>

#include <fuse/core/error.hpp>
#include <fuse/core/list.hpp>
#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

class AxisLoops {
 public:
  FUSE_DETAIL_SETUP static void run(Program& program, Kernel& kernel) {
    bool any = false;
    for (const PlanValue& value : program.values) any = any || value.shape.points != 0;
    if (any) AxisLoops(program, kernel).gather();
  }

 private:
  /// In the columns of `guard`, `plane` holds `value`.
  struct Home {
    int value;
    const Plane* plane;
    int guard;
  };

  /// What a loop must fetch and compute, as indices into `homes_` and `recipes_`.
  struct Needs {
    List<int> homes;
    List<int> recipes;
    /// Whether it reads a sum that is not finished.
    bool waits = false;
    const Plane* lost = nullptr;
  };

  AxisLoops(Program& program, Kernel& kernel)
      : program_(program),
        kernel_(kernel),
        unfinished_(program.values.size()),
        sources_(program.values.size()) {}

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
    sources_[value] = plane;
  }

  FUSE_DETAIL_SETUP static void forget(List<Home>& homes, const Plane* plane) {
    for (int index = homes.size(); index-- > 0;) {
      if (homes[index].plane == plane) homes.take(index);
    }
  }

  /// From its second pass on, a loop finds its own results in the planes that it writes.
  FUSE_DETAIL_SETUP void forget_targets(const List<Step>& steps, int start) {
    for (int index = start + 1, depth = 1; depth > 0; ++index) {
      if (steps[index].kind == StepKind::loop_start) ++depth;
      if (steps[index].kind == StepKind::loop_end) --depth;
      if (steps[index].kind == StepKind::store) forget(homes_, steps[index].plane);
    }
  }

  FUSE_DETAIL_SETUP void place(const Step& step) {
    if (points_of(step) == 0) return place_plain(step);
    if (step.kind == StepKind::fetch) return settle(step.outputs[0], step.plane, step.guard);
    if (step.kind == StepKind::store) {
      stores_.add(step);
      forget(promised_, step.plane);
      promised_.add({step.inputs[0], step.plane, step.guard});
    } else if (step.outputs.empty() || program_.points_of(step.outputs[0]) == 0) {
      if (needs_of({step}, step.guard).lost != nullptr) finish_stores();
      if (!pending_.empty() &&
          (points_of(pending_[0]) != points_of(step) || needs_of({step}, step.guard).waits))
        close_loop();
      pending_.add(step);
      for (const int output : step.outputs) unfinished_[output] = 1;
    } else {
      recipes_.add(step);
      if (step.plane == nullptr) return;
      bool awaits_store = false;
      for (const Step& store : stores_) awaits_store = awaits_store || store.plane == step.plane;
      (awaits_store ? promised_ : homes_).add({step.outputs[0], step.plane, step.guard});
    }
  }

  /// A step without the axis goes ahead of the pending loop if it can.
  FUSE_DETAIL_SETUP void place_plain(const Step& step) {
    bool waits = step.kind == StepKind::store && !after_.empty();
    program_.for_each_read(step, [&](int value) { waits = waits || unfinished_[value] != 0; });
    (waits ? after_ : kernel_.steps).add(step);
    for (const int output : step.outputs) unfinished_[output] = waits ? 1 : 0;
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
    for (const Home& home : promised_) homes_.add(home);
    promised_.truncate(0);
  }

  [[nodiscard]] FUSE_DETAIL_SETUP Needs needs_of(const List<Step>& steps, int guard) const {
    Needs needs;
    List<int> wanted(sources_.size());
    List<int> found(sources_.size());
    const auto want = [&](int value) {
      needs.waits = needs.waits || unfinished_[value] != 0;
      if (program_.points_of(value) == 0 || wanted[value]++ != 0) return;
      for (int home = 0; home < homes_.size() && found[value] == 0; ++home) {
        if (homes_[home].value != value || !program_.encloses(homes_[home].guard, guard)) continue;
        needs.homes.add(home);
        found[value] = 1;
      }
      if (found[value] == 0 && sources_[value] != nullptr) needs.lost = sources_[value];
    };
    for (const Step& step : steps) program_.for_each_read(step, want);
    for (int recipe = recipes_.size(); recipe-- > 0;) {
      bool needed = false;
      for (const int output : recipes_[recipe].outputs)
        needed = needed || (wanted[output] != 0 && found[output] == 0);
      if (!needed) continue;
      needs.recipes.add(recipe);
      program_.for_each_read(recipes_[recipe], want);
    }
    return needs;
  }

  FUSE_DETAIL_SETUP void close_loop() {
    if (pending_.empty()) return;
    int guard = pending_[0].guard;
    for (const Step& step : pending_) guard = program_.around(guard, step.guard);
    const Needs needs = needs_of(pending_, guard);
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
      if (step.kind == StepKind::store) forget(homes_, step.plane);
    }
    for (Step& step : after_) kernel_.steps.add(std::move(step));
    for (int& value : unfinished_) value = 0;
    pending_.truncate(0);
    after_.truncate(0);
  }

  FUSE_DETAIL_SETUP void emit_body(const Needs& needs, int guard) {
    // Each loop has values of its own, since a value is set by one step.
    List<int> renamed(sources_.size());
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
    for (const int home : needs.homes)
      emit(move_step(StepKind::fetch, homes_[home].plane, homes_[home].value), true);
    for (int index = needs.recipes.size(); index-- > 0;) emit(recipes_[needs.recipes[index]], true);
    for (const Step& step : pending_) emit(step, false);
  }

  Program& program_;
  Kernel& kernel_;
  /// By value: whether it comes from, or after, the pending loop; and the plane that it is read from, if
  /// nothing computes it.
  List<int> unfinished_;
  List<const Plane*> sources_;
  /// The steps that compute values with an axis, in order.
  List<Step> recipes_;
  /// The sums, checks and stores of the next loop, and the steps that wait for it.
  List<Step> pending_;
  List<Step> after_;
  List<Step> stores_;
  List<Home> homes_;
  /// The homes that hold once `stores_` are done.
  List<Home> promised_;
};

}  // namespace fuse::detail
