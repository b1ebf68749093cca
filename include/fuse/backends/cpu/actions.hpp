// A kernel's steps in the form in which a CPU runs them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <fuse/backends/cpu/views.hpp>
#include <fuse/backends/step_arguments.hpp>
#include <fuse/core/containers.hpp>
#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

struct Action {
  const Step* step = nullptr;
  /// The next action that has something to do.
  int next = 0;
  int first_slot = 0;
  int mask_slot = none;
  CpuStage stage = nullptr;
  ColumnShape shape{};
  /// The offset of the step's view in the buffer of a batch, or `none`.
  int batch_offset = none;
  bool streaming = false;
  /// The range of `prefetched` arrays whose next column is requested before this stage runs.
  int prefetch_from = 0;
  int prefetch_until = 0;
  /// For a fetch, the slots that are pointed straight at its array. If this is empty, the fetch copies.
  std::vector<int> readers{};
  ControlArguments control{};

  [[nodiscard]] bool lies_in_columns() const { return !step->array->is_view || batch_offset != none; }
};

/// The columns of an array. `target` is the index of a slot to point at them, or the offset to copy them to.
struct Stream {
  std::byte* start;
  int stride;
  int target;
};

class CpuActions {
 public:
  FUSE_DETAIL_SETUP CpuActions(const Plan& plan, const Kernel& kernel, const StageTable& table)
      : batches(kernel, kernel.bytes_moved() > cached_bytes), kernel_(kernel) {
    const GridData& grid = *plan.grid;
    const bool from_memory = kernel.bytes_moved() > cached_bytes;
    actions.reserve(kernel.steps.size());
    std::int64_t total_weight = 0;
    IndexMap loaded;
    for (const Load& load : kernel.loads) loaded.insert(load.array);
    for (const Step& step : kernel.steps) {
      if (step.kind == StepKind::fetch) loaded.insert(step.array);
    }
    for (int index = 0; index < length(kernel.steps); ++index) {
      const Step& step = kernel.steps[index];
      Action action{.step = &step, .first_slot = length(slot_offsets)};
      for (const Slot& slot : kernel.slots[index]) add_slot(slot);
      require_features(table, step, grid);
      if (step.array != nullptr) action.batch_offset = batches.offset_of(step.array);
      if (step.mask != none) action.mask_slot = length(slot_offsets) - 1;
      if (step.kind == StepKind::compute) {
        action.stage = table.entries[index_of(table, *step.stage)].run_on_cpu;
        action.shape = shape_of(*step.stage, grid);
        total_weight += weight_of(*step.stage);
      } else if (step.kind == StepKind::store) {
        action.streaming = from_memory && !step.array->is_view &&
                           step.array->column_bytes % cache_line == 0 && !loaded.has(step.array);
      } else {
        action.control = control_arguments(plan, step, [](int slot) { return slot; });
      }
      actions.push_back(std::move(action));
    }
    link_fetches();
    for (int index = length(actions), next = index; index-- > 0;) {
      actions[index].next = next;
      if (!is_idle(index)) next = index;
    }
    for (const Load& load : kernel.loads) {
      const bool has_columns = !load.array->shape.profile && load.array->shape.place != Place::surface;
      if (from_memory && has_columns) prefetched.push_back(stream_of(*load.array, 0));
      if (load.overwritten) copied.push_back(stream_of(*load.array, load.offset));
    }
    // The next column is fetched a few arrays before each stage, more before a longer one, so that memory and
    // arithmetic overlap.
    std::int64_t weight = 0;
    int asked = 0;
    for (Action& action : actions) {
      if (action.stage == nullptr) continue;
      action.prefetch_from = asked;
      weight += weight_of(*action.step->stage);
      action.prefetch_until = asked =
          static_cast<int>((length(prefetched) * weight + total_weight - 1) / total_weight);
    }
    for (int index = 1; index < length(kernel.steps); ++index) {
      if (groups_of(kernel.steps[index - 1]) != nullptr || groups_of(kernel.steps[index]) != nullptr)
        stops.push_back(index);
    }
    stops.push_back(length(kernel.steps));
  }

  ViewBatches batches;
  std::vector<Action> actions;
  /// Indices of steps. Every column of a group runs up to the next of these before any goes further.
  std::vector<int> stops;
  /// The scratch offset of each slot of each action.
  std::vector<int> slot_offsets;
  std::vector<Stream> in_place;
  std::vector<Stream> copied;
  std::vector<Stream> prefetched;

 private:
  /// A call that moves less than this is taken to find its fields in the cache.
  static constexpr std::int64_t cached_bytes = std::int64_t{32} << 20;

  static int weight_of(const StageNode& stage) { return 10 + stage.tree->cost; }

  static Stream stream_of(const ScalarArray& array, int target) {
    return {array.buffer.data(), array.shape.profile ? 0 : array.column_bytes, target};
  }

  // Inputs are read where they lie, unless the kernel overwrites them.
  FUSE_DETAIL_SETUP void add_slot(const Slot& slot) {
    if (slot.load != none && !kernel_.loads[slot.load].overwritten) {
      in_place.push_back(stream_of(*kernel_.loads[slot.load].array, length(slot_offsets)));
    }
    slot_offsets.push_back(slot.offset);
  }

  [[nodiscard]] bool is_idle(int index) const {
    const std::vector<Slot>& slots = kernel_.slots[index];
    const StepKind kind = kernel_.steps[index].kind;
    return kind == StepKind::loop_start || (kind == StepKind::copy && slots[0].offset == slots[1].offset);
  }

  /// Lets the readers of a fetch read its array in place, provided that no store changes the array before the
  /// last of them.
  FUSE_DETAIL_SETUP void link_fetches() {
    const std::vector<Step>& steps = kernel_.steps;
    IndexMap fetches, last_stores;
    for (int index = 0; index < length(steps); ++index) {
      const Step& step = steps[index];
      if (step.kind == StepKind::fetch && actions[index].lies_in_columns()) fetches[step.outputs[0]] = index;
      if (fetches.count() == 0) continue;
      if (step.kind == StepKind::store) last_stores[step.array] = index;
      for (int input = 0; input < length(step.inputs); ++input) {
        const int fetch = fetches.find(step.inputs[input]);
        if (fetch == none) continue;
        actions[fetch].readers.push_back(actions[index].first_slot + input);
        // A copy that was dropped because its two slots are the same relies on finding the values in that
        // slot.
        if (last_stores.find(steps[fetch].array) < fetch && !is_idle(index)) continue;
        actions[fetch].readers.clear();
        fetches[step.inputs[input]] = none;
      }
    }
  }

  const Kernel& kernel_;
};

}  // namespace fuse::detail
