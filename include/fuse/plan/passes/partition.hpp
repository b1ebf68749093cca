// Deals a program's steps out to kernels, and finds a place in memory for what passes between them.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include <fuse/core/list.hpp>
#include <fuse/plan/kernel.hpp>
#include <fuse/plan/passes/tiles.hpp>

namespace fuse::detail {

class Partition {
 public:
  FUSE_DETAIL_SETUP static void run(Plan& plan) {
    Partition partition(plan);
    partition.deal_steps();
    if (plan.program.has_groups) Tiles::run(plan);
    if (plan.kernels.size() > 1) partition.prepare_passing();
    for (int kernel = 0; kernel < plan.kernels.size(); ++kernel) partition.connect(kernel);
  }

 private:
  struct ValueState {
    /// Where a later kernel can find it, or null.
    const ScalarArray* home = nullptr;
    bool in_temporary = false;
    bool unsaved = false;
    int last_reader = none;
    /// The last kernel that had it in a slot.
    int present_in = none;
  };

  explicit Partition(Plan& plan) : plan_(plan), program_(plan.program), values_(program_.values.size()) {
    for (int value = 0; value < values_.size(); ++value) values_[value].home = program_.values[value].origin;
  }

  FUSE_DETAIL_SETUP void settle(int value, const ScalarArray* array) {
    values_[value].home = array;
    arrays_.item(residents_, array).add(value);
  }

  FUSE_DETAIL_SETUP List<const ScalarArray*>& free_temporaries_like(const ArrayShape& shape) {
    return shapes_.item(free_temporaries_, key_of(shape));
  }

  /// Gives each step without a unit that of its first reader.
  FUSE_DETAIL_SETUP void inherit_units() {
    List<int> first_reader(values_.size());
    for (int& unit : first_reader) unit = none;
    for (int index = program_.steps.size(); index-- > 0;) {
      Step& step = program_.steps[index];
      const auto lower = [](int& unit, int other) {
        if (other != none && (unit == none || other < unit)) unit = other;
      };
      if (step.unit == none) {
        for (const int output : step.outputs) lower(step.unit, first_reader[output]);
        // By the time of that kernel, the array may no longer hold what a mask chose.
        if (step.kind == StepKind::choose) step.array = nullptr;
      }
      program_.for_each_read(step, [&](int value) { lower(first_reader[value], step.unit); });
    }
  }

  FUSE_DETAIL_SETUP void deal_steps() {
    if (plan_.unfused) inherit_units();
    List<Kernel> units;
    for (Step& step : program_.steps) {
      const int unit = plan_.unfused ? step.unit : 0;
      if (unit >= units.size()) units.resize(unit + 1);
      units[unit].steps.add(std::move(step));
    }
    program_.steps.truncate(0);
    for (Kernel& kernel : units) {
      if (!kernel.steps.empty()) plan_.kernels.add(std::move(kernel));
    }
  }

  /// Finds where each value starts out, and the last kernel that reads it.
  FUSE_DETAIL_SETUP void prepare_passing() {
    for (int value = 0; value < values_.size(); ++value) {
      if (values_[value].home != nullptr) settle(value, values_[value].home);
    }
    for (int kernel = 0; kernel < plan_.kernels.size(); ++kernel) {
      for (const Step& step : plan_.kernels[kernel].steps)
        program_.for_each_read(step, [&](int value) { values_[value].last_reader = kernel; });
    }
  }

  FUSE_DETAIL_SETUP void bring_in(int value, int kernel) {
    ValueState& state = values_[value];
    if (state.present_in == kernel) return;
    if (state.home->shape.local) {
      refuse({"the local variable '", state.home->name,
              "' is read before this call has assigned it in every column"});
    }
    state.present_in = kernel;
    plan_.kernels[kernel].loads.add({.value = value, .array = state.home});
  }

  FUSE_DETAIL_SETUP const ScalarArray* temporary_for(int value) {
    const ArrayShape shape = program_.values[value].shape;
    if (List<const ScalarArray*>& free = free_temporaries_like(shape); !free.empty()) return free.take_last();
    const std::string name = text({"temporary ", plan_.temporaries.size() + 1});
    return plan_.temporaries
        .add(std::make_shared<ScalarArray>(plan_.grid->describe_array(shape, name, program_.extra_rows)))
        .get();
  }

  /// A stage's result is saved at once, so that its slot comes free.
  FUSE_DETAIL_SETUP void add_spills(Kernel& kernel, const List<int>& values) {
    List<Step> steps = std::move(kernel.steps);
    const auto save = [&](int value) {
      if (std::exchange(values_[value].unsaved, false))
        kernel.steps.add(move_step(StepKind::store, values_[value].home, value));
    };
    // With an extra axis, an old value is saved before a loop can overwrite it.
    for (const Load& load : kernel.loads) {
      if (program_.points_of(load.value) != 0) save(load.value);
    }
    int loops = 0;
    for (const Step& step : steps) {
      kernel.steps.add(step);
      loops += step.kind == StepKind::loop_start ? 1 : (step.kind == StepKind::loop_end ? -1 : 0);
      if (loops > 0 || step.stage == nullptr || step.guard != none || step.stage->tree->points != 0) continue;
      for (const int output : step.outputs) save(output);
    }
    for (const int value : values) save(value);
  }

  /// Adds a kernel's loads, and stores of what later kernels need and would not find.
  FUSE_DETAIL_SETUP void connect(int kernel) {
    List<Step>& steps = plan_.kernels[kernel].steps;
    List<int> homeless;
    for (const Step& step : steps) {
      program_.for_each_read(step, [&](int value) { bring_in(value, kernel); });
      for (const int output : step.outputs) {
        values_[output].present_in = kernel;
        homeless.add(output);
      }
    }
    if (kernel + 1 == plan_.kernels.size()) return;
    for (const Step& step : steps) {
      if (step.kind == StepKind::fetch) settle(step.outputs[0], step.array);
      if (step.kind != StepKind::store) continue;
      for (const int value : List<int>(std::move(arrays_.item(residents_, step.array)))) {
        if (values_[value].home != step.array || values_[value].last_reader <= kernel) continue;
        bring_in(value, kernel);
        values_[value].home = nullptr;
        homeless.add(value);
      }
      if (step.guard == none && values_[step.inputs[0]].home == nullptr) settle(step.inputs[0], step.array);
    }
    for (const int value : homeless) {
      ValueState& state = values_[value];
      if (state.home != nullptr || state.last_reader <= kernel) continue;
      state.home = temporary_for(value);
      state.in_temporary = state.unsaved = true;
    }
    add_spills(plan_.kernels[kernel], homeless);
    for (const Load& load : plan_.kernels[kernel].loads) {
      const ValueState& state = values_[load.value];
      if (state.in_temporary && state.last_reader == kernel)
        free_temporaries_like(state.home->shape).add(state.home);
    }
  }

  Plan& plan_;
  Program& program_;
  List<ValueState> values_;
  /// For each array, the values that have had it as their home since it was last stored.
  IndexMap arrays_;
  List<List<int>> residents_;
  IndexMap shapes_;
  List<List<const ScalarArray*>> free_temporaries_;
};

}  // namespace fuse::detail
