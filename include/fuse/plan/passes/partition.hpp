// Deals a program's steps out to kernels, and finds a place in memory for what passes between them.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include <fuse/core/containers.hpp>
#include <fuse/plan/kernel.hpp>
#include <fuse/plan/passes/tiles.hpp>

namespace fuse::detail {

class Partition {
 public:
  FUSE_DETAIL_SETUP static void run(Plan& plan) {
    Partition partition(plan);
    partition.deal_steps();
    if (plan.program.has_groups) Tiles::run(plan);
    if (length(plan.kernels) > 1) partition.prepare_passing();
    for (int kernel = 0; kernel < length(plan.kernels); ++kernel) partition.connect(kernel);
  }

 private:
  struct ValueState {
    /// The array in which a later kernel can find the value, or null.
    const ScalarArray* held_in = nullptr;
    bool in_temporary = false;
    bool unsaved = false;
    int last_reader = none;
    /// The last kernel that had it in a slot.
    int present_in = none;
  };

  explicit Partition(Plan& plan) : plan_(plan), program_(plan.program), values_(length(program_.values)) {
    for (int value = 0; value < length(values_); ++value)
      values_[value].held_in = program_.values[value].origin;
  }

  FUSE_DETAIL_SETUP void settle(int value, const ScalarArray* array) {
    values_[value].held_in = array;
    arrays_.item(residents_, array).push_back(value);
  }

  FUSE_DETAIL_SETUP std::vector<const ScalarArray*>& free_temporaries_like(const ArrayShape& shape) {
    return shapes_.item(free_temporaries_, key_of(shape));
  }

  /// Gives each step that has no kernel yet the kernel of its first reader.
  FUSE_DETAIL_SETUP void inherit_unfused_kernels() {
    std::vector<int> first_reader(length(values_));
    for (int& unfused_kernel : first_reader) unfused_kernel = none;
    for (int index = length(program_.steps); index-- > 0;) {
      Step& step = program_.steps[index];
      const auto lower = [](int& unfused_kernel, int other) {
        if (other != none && (unfused_kernel == none || other < unfused_kernel)) unfused_kernel = other;
      };
      if (step.unfused_kernel == none) {
        for (const int output : step.outputs) lower(step.unfused_kernel, first_reader[output]);
        // By the time of that kernel, the array may no longer hold what a mask chose.
        if (step.kind == StepKind::choose) step.array = nullptr;
      }
      program_.for_each_read(step, [&](int value) { lower(first_reader[value], step.unfused_kernel); });
    }
  }

  FUSE_DETAIL_SETUP void deal_steps() {
    if (plan_.unfused) inherit_unfused_kernels();
    std::vector<Kernel> kernels;
    for (Step& step : program_.steps) {
      const int unfused_kernel = plan_.unfused ? step.unfused_kernel : 0;
      if (unfused_kernel >= length(kernels)) kernels.resize(unfused_kernel + 1);
      kernels[unfused_kernel].steps.push_back(std::move(step));
    }
    program_.steps.clear();
    for (Kernel& kernel : kernels) {
      if (!kernel.steps.empty()) plan_.kernels.push_back(std::move(kernel));
    }
  }

  /// Finds where each value starts out, the last kernel that reads it, and the last that writes each array.
  FUSE_DETAIL_SETUP void prepare_passing() {
    for (int value = 0; value < length(values_); ++value) {
      if (values_[value].held_in != nullptr) settle(value, values_[value].held_in);
    }
    for (int kernel = 0; kernel < length(plan_.kernels); ++kernel) {
      for (const Step& step : plan_.kernels[kernel].steps) {
        program_.for_each_read(step, [&](int value) { values_[value].last_reader = kernel; });
        if (step.kind == StepKind::store) last_writer_[step.array] = kernel;
      }
    }
  }

  FUSE_DETAIL_SETUP void bring_in(int value, int kernel) {
    ValueState& state = values_[value];
    if (state.present_in == kernel) return;
    if (state.held_in->shape.local) {
      refuse({"the local variable '", state.held_in->name,
              "' is read before this call has assigned it in every column"});
    }
    state.present_in = kernel;
    plan_.kernels[kernel].loads.push_back({.value = value, .array = state.held_in});
  }

  FUSE_DETAIL_SETUP const ScalarArray* temporary_for(int value) {
    const ArrayShape shape = program_.values[value].shape;
    if (std::vector<const ScalarArray*>& free = free_temporaries_like(shape); !free.empty())
      return take_last(free);
    const std::string name = text({"temporary ", length(plan_.temporaries) + 1});
    return plan_.temporaries
        .emplace_back(
            std::make_shared<ScalarArray>(plan_.grid->describe_array(shape, name, program_.extra_rows)))
        .get();
  }

  /// Adds the stores that save `values` for later kernels. A stage's result is saved at once, so that its
  /// slot comes free.
  FUSE_DETAIL_SETUP void add_spills(Kernel& kernel, const std::vector<int>& values) {
    std::vector<Step> steps = std::move(kernel.steps);
    const auto save = [&](int value) {
      if (std::exchange(values_[value].unsaved, false))
        kernel.steps.push_back(move_step(StepKind::store, values_[value].held_in, value));
    };
    // With an extra axis, an old value is saved before a loop can overwrite it.
    for (const Load& load : kernel.loads) {
      if (program_.points_of(load.value) != 0) save(load.value);
    }
    int loops = 0;
    for (const Step& step : steps) {
      kernel.steps.push_back(step);
      loops += step.kind == StepKind::loop_start ? 1 : (step.kind == StepKind::loop_end ? -1 : 0);
      if (loops > 0 || step.stage == nullptr || step.mask != none || step.stage->tree->points != 0) continue;
      for (const int output : step.outputs) save(output);
    }
    for (const int value : values) save(value);
  }

  /// Adds a kernel's loads, and the stores of any values that later kernels need and would not find in
  /// memory.
  FUSE_DETAIL_SETUP void connect(int kernel) {
    std::vector<Step>& steps = plan_.kernels[kernel].steps;
    std::vector<int> in_slots_only;
    for (const Step& step : steps) {
      program_.for_each_read(step, [&](int value) { bring_in(value, kernel); });
      for (const int output : step.outputs) {
        values_[output].present_in = kernel;
        in_slots_only.push_back(output);
      }
    }
    if (kernel + 1 == length(plan_.kernels)) return;
    for (const Step& step : steps) {
      if (step.kind == StepKind::fetch) settle(step.outputs[0], step.array);
      if (step.kind != StepKind::store) continue;
      for (const int value : std::vector<int>(std::move(arrays_.item(residents_, step.array)))) {
        if (values_[value].held_in != step.array || values_[value].last_reader <= kernel) continue;
        bring_in(value, kernel);
        values_[value].held_in = nullptr;
        in_slots_only.push_back(value);
      }
      // A kernel cannot keep a value with an extra axis while a loop of its own overwrites the array.
      const bool is_safe = step.array->shape.points == 0 || last_writer_.find(step.array) == kernel;
      if (step.mask == none && is_safe && values_[step.inputs[0]].held_in == nullptr)
        settle(step.inputs[0], step.array);
    }
    for (const int value : in_slots_only) {
      ValueState& state = values_[value];
      if (state.held_in != nullptr || state.last_reader <= kernel) continue;
      state.held_in = temporary_for(value);
      state.in_temporary = state.unsaved = true;
    }
    add_spills(plan_.kernels[kernel], in_slots_only);
    for (const Load& load : plan_.kernels[kernel].loads) {
      const ValueState& state = values_[load.value];
      if (state.in_temporary && state.last_reader == kernel)
        free_temporaries_like(state.held_in->shape).push_back(state.held_in);
    }
  }

  Plan& plan_;
  Program& program_;
  std::vector<ValueState> values_;
  /// For each array, the values that have been held in it since it was last stored.
  IndexMap arrays_;
  std::vector<std::vector<int>> residents_;
  /// For each array, the last kernel that stores it.
  IndexMap last_writer_;
  IndexMap shapes_;
  std::vector<std::vector<const ScalarArray*>> free_temporaries_;
};

}  // namespace fuse::detail
