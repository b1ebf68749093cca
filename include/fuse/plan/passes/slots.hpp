// Gives each value a slot, and reuses a slot after its last reader.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>

#include <fuse/core/containers.hpp>
#include <fuse/core/error.hpp>
#include <fuse/plan/kernel.hpp>
#include <fuse/plan/passes/load_schedule.hpp>
#include <fuse/plan/passes/loops.hpp>

namespace fuse::detail {

class SlotAllocator {
 public:
  FUSE_DETAIL_SETUP static void run(Plan& plan) {
    SlotAllocator allocator(plan);
    for (Kernel& kernel : plan.kernels) allocator.allocate(kernel);
  }

 private:
  // Slots of one class are alike, whether they hold centres or faces. Each class of 8-byte scalars is
  // followed by the same with 4 bytes.
  enum SlotClass : std::uint8_t { chunk_rows = 0, chunk_surface = 2, rows = 4, single = 6, class_count };

  struct ValueState {
    int index = 0;  // This counts within the class, but for a profile it is the offset.
    int load = none;
    int last_reader = none;
    bool holds_slot = false;
  };

  explicit SlotAllocator(const Plan& plan)
      : program_(plan.program), tuning_(plan.tuning), values_(length(plan.program.values)) {
    // A solve keeps eight values for each run of eight rows, or part of one.
    const int levels = round_up(plan.grid->rows(Place::faces) + program_.extra_rows, 8);
    const int width = chunk_width(plan.grid->real);
    for (const int size : {8, 4}) {
      sizes_[chunk_rows + 4 / size] = size * width * (levels + tuning_.chunk_padding_rows);
      sizes_[chunk_surface + 4 / size] = size * width;
      sizes_[rows + 4 / size] = size * levels;
    }
    sizes_[single] = 8;
  }

  [[nodiscard]] int class_of(int value) const {
    const ArrayShape& shape = program_.values[value].shape;
    const int narrow = 4 / size_of(shape.type);
    if (shape.points != 0) return (shape.place == Place::surface ? chunk_surface : chunk_rows) + narrow;
    return shape.place == Place::surface ? single : rows + narrow;
  }

  [[nodiscard]] bool is_profile(int value) const { return program_.values[value].shape.profile; }

  FUSE_DETAIL_SETUP void take(int value) {
    std::vector<int>& free = free_[class_of(value)];
    if (free.empty()) free.push_back(counts_[class_of(value)]++);
    values_[value].index = take_last(free);
    values_[value].holds_slot = true;
  }

  FUSE_DETAIL_SETUP void release_if_done(int value, int step) {
    if (values_[value].last_reader != step || !values_[value].holds_slot) return;
    values_[value].holds_slot = false;
    free_[class_of(value)].push_back(values_[value].index);
  }

  /// Whether a copy can simply take over the slot of its input, because no later step reads that. An input
  /// that is read where it lies in memory cannot be taken over, since its slot does not hold it.
  [[nodiscard]] bool takes_over(const Step& step, int index) const {
    if (step.kind != StepKind::copy) return false;
    const ValueState& source = values_[step.inputs[0]];
    const bool in_place = program_.values[step.inputs[0]].origin != nullptr || source.load != none;
    return source.last_reader == index && (tuning_.inputs_in_slots || !in_place);
  }

  FUSE_DETAIL_SETUP static int checked_bytes(std::int64_t bytes) {
    if (bytes <= std::numeric_limits<int>::max() / 2) return static_cast<int>(bytes);
    refuse({"one column of this call needs ", bytes,
            " bytes of working memory, and the limit is 1 GiB; materialize it in several calls"});
  }

  FUSE_DETAIL_SETUP void allocate(Kernel& kernel) {
    link_loops(program_, kernel);
    find_last_readers(kernel);
    mark_overwritten_loads(kernel);
    const std::int64_t bytes_at_once = deal_slots(kernel);
    if (tuning_.late_loads.allowed && !kernel.branches && length(kernel.loads) > 2)
      schedule_loads(kernel, bytes_at_once);
    write_offsets(kernel);
    for (const Step& step : kernel.steps) kernel.checks += step.kind == StepKind::check ? 1 : 0;
  }

  /// Chooses when the inputs are loaded. If they are all loaded first, a column waits for memory only once.
  /// Later loads are chosen only if they make the column's scratch much smaller, which lets a GPU work on
  /// more columns at a time.
  FUSE_DETAIL_SETUP void schedule_loads(Kernel& kernel, std::int64_t bytes_at_once) {
    const LateLoads& rule = tuning_.late_loads;
    const int least_gain =
        length(kernel.steps) < rule.long_kernel_steps ? rule.least_gain_if_short : rule.least_gain_if_long;
    // The threads of an element take so many registers that at most two blocks fit on a processor.
    const bool elements = kernel.groups.size > 1 && kernel.groups.are_elements();
    const auto blocks = [&](std::int64_t bytes) {
      return (bytes * kernel.groups.size <= tuning_.tile_bytes ? 1 : 0) +
             (2 * bytes * kernel.groups.size <= tuning_.tile_bytes ? 1 : 0);
    };
    stream_loads(program_, kernel);
    const std::int64_t streamed = deal_slots(kernel);
    const bool gains =
        elements ? blocks(streamed) > blocks(bytes_at_once) : streamed * least_gain <= 100 * bytes_at_once;
    if (elements && blocks(streamed) < 2) {
      Kernel late = kernel;
      load_everything_first(late);
      load_when_needed(late);
      find_last_readers(late);
      if (blocks(deal_slots(late)) > blocks(streamed)) {
        kernel = std::move(late);
        return;
      }
      find_last_readers(kernel);
    }
    if (!gains) load_everything_first(kernel);
    if (!gains || elements) deal_slots(kernel);
  }

  FUSE_DETAIL_SETUP void find_last_readers(const Kernel& kernel) {
    for (int index = 0; index < length(kernel.steps); ++index) {
      const Step& step = kernel.steps[index];
      program_.for_each_read(step, [&](int value) { values_[value].last_reader = index; });
      for (const int output : step.outputs) values_[output] = {.last_reader = index};
    }
  }

  /// Returns the bytes that one column takes.
  FUSE_DETAIL_SETUP std::int64_t deal_slots(Kernel& kernel) {
    for (int kind = 0; kind < class_count; ++kind) {
      counts_[kind] = 0;
      free_[kind].clear();
    }
    kernel.profile_bytes = 0;
    for (int index = 0; index < length(kernel.loads); ++index) {
      const Load& load = kernel.loads[index];
      values_[load.value].load = index;
      if (is_profile(load.value)) {
        values_[load.value].index = kernel.profile_bytes;
        kernel.profile_bytes = checked_bytes(std::int64_t{kernel.profile_bytes} + load.array->column_bytes);
      } else if (load.after_step == none) {
        take(load.value);
      }
    }
    int next_load = 0;
    for (int index = 0; index < length(kernel.steps); ++index) {
      const Step& step = kernel.steps[index];
      if (takes_over(step, index)) {
        values_[step.inputs[0]].holds_slot = false;
        values_[step.outputs[0]].index = values_[step.inputs[0]].index;
        values_[step.outputs[0]].holds_slot = true;
        if (step.mask != none) release_if_done(program_.masks[step.mask].value, index);
        continue;
      }
      // The outputs get their slots before the inputs are freed, because a stencil reads its inputs at other
      // levels than it writes.
      for (const int output : step.outputs) take(output);
      program_.for_each_read(step, [&](int value) { release_if_done(value, index); });
      for (const int output : step.outputs) release_if_done(output, index);
      for (; next_load < length(kernel.loads) && kernel.loads[next_load].after_step <= index; ++next_load) {
        if (kernel.loads[next_load].after_step != none) take(kernel.loads[next_load].value);
      }
    }
    std::int64_t bytes = 0;
    for (int kind = 0; kind < class_count; ++kind) bytes += std::int64_t{counts_[kind]} * sizes_[kind];
    return bytes;
  }

  FUSE_DETAIL_SETUP void mark_overwritten_loads(Kernel& kernel) const {
    IndexMap first_stores;
    for (int index = length(kernel.steps); index-- > 0;) {
      if (kernel.steps[index].kind == StepKind::store) first_stores[kernel.steps[index].array] = index;
    }
    for (Load& load : kernel.loads) {
      const int store = first_stores.find(load.array);
      load.overwritten = store != none && values_[load.value].last_reader >= store;
    }
  }

  FUSE_DETAIL_SETUP void write_offsets(Kernel& kernel) const {
    int starts[class_count] = {};
    for (int kind = 0; kind < class_count; ++kind) {
      starts[kind] = kernel.column_bytes;
      kernel.column_bytes = checked_bytes(kernel.column_bytes + std::int64_t{counts_[kind]} * sizes_[kind]);
    }
    kernel.column_bytes = round_up(kernel.column_bytes, column_alignment);
    const auto slot_of = [&](int value) {
      const ValueState& state = values_[value];
      const int kind = class_of(value);
      return Slot{is_profile(value) ? state.index : starts[kind] + state.index * sizes_[kind], state.load};
    };
    for (Load& load : kernel.loads) load.offset = slot_of(load.value).offset;
    kernel.slots.reserve(length(kernel.steps));
    for (const Step& step : kernel.steps) {
      std::vector<Slot>& slots = kernel.slots.emplace_back();
      slots.reserve(length(step.inputs) + length(step.outputs) + 1);
      for (const int input : step.inputs) slots.push_back(slot_of(input));
      for (const int output : step.outputs) slots.push_back(slot_of(output));
      if (step.mask != none) slots.push_back(slot_of(program_.masks[step.mask].value));
    }
  }

  const Program& program_;
  const PlanTuning& tuning_;
  std::vector<ValueState> values_;
  int sizes_[class_count] = {};
  int counts_[class_count] = {};
  std::vector<int> free_[class_count];
};

}  // namespace fuse::detail
