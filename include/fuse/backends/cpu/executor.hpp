// Runs a kernel on the CPU: each thread takes a range of columns through all the steps, one column at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include <fuse/backends/check.hpp>
#include <fuse/backends/cpu/memory_hints.hpp>
#include <fuse/backends/stage_table.hpp>
#include <fuse/core/cpu_runtime.hpp>
#include <fuse/core/list.hpp>
#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

class CpuExecutor {
 public:
  FUSE_DETAIL_SETUP CpuExecutor(const Plan& plan, const Kernel& kernel, const StageTable& table,
                                FailureTicket ticket)
      : grid_(*plan.grid), kernel_(kernel), ticket_(ticket), rows_(rows_of(grid_)) {
    const bool from_memory = kernel.bytes_moved() > cached_bytes;
    std::int64_t total_weight = 0;
    for (int index = 0; index < kernel.steps.size(); ++index) {
      const Step& step = kernel.steps[index];
      Action action{.step = &step, .first_slot = slots_.size()};
      for (const Slot& slot : kernel.slots[index]) add_slot(slot);
      if (step.guard != none) action.guard_slot = slots_.size() - 1;
      if (step.kind == StepKind::compute) {
        action.stage = table.entries[table.index_of(*step.stage)].run_on_cpu;
        total_weight += weight_of(*step.stage);
      } else if (!step.inputs.empty()) {
        const PlaneShape shape = plan.program.values[step.inputs.back()].shape;
        action.type = shape.type;
        action.place = shape.place;
        action.streaming = from_memory && step.kind == StepKind::store &&
                           step.plane->column_bytes % cache_line == 0 && !is_loaded(step.plane);
      }
      actions_.add(action);
    }
    for (const Load& load : kernel.loads) {
      const bool has_columns = !load.plane->shape.profile && load.plane->shape.place != Place::surface;
      if (from_memory && has_columns) prefetched_.add(stream_of(*load.plane, 0));
      if (load.overwritten) copied_.add(stream_of(*load.plane, load.offset));
    }
    // The next column is fetched a few planes before each stage, more before a longer one, so that memory and
    // arithmetic overlap.
    std::int64_t weight = 0;
    for (Action& action : actions_) {
      if (action.stage == nullptr) continue;
      weight += weight_of(*action.step->stage);
      action.prefetch_until =
          static_cast<int>((prefetched_.size() * weight + total_weight - 1) / total_weight);
    }
  }

  void run() const {
    const std::int64_t columns = grid_.columns.count();
    const std::int64_t work = columns * rows_.faces * static_cast<std::int64_t>(actions_.size());
    const int threads =
        work < least_parallel_work ? 1 : static_cast<int>(columns < cpu_threads() ? columns : cpu_threads());
    // Allocated here, since an exception must not leave a parallel region.
    const std::size_t scratch_bytes = round_up<std::size_t>(kernel_.column_bytes, cache_line);
    const std::size_t thread_bytes =
        scratch_bytes + round_up<std::size_t>(slots_.size() * sizeof(void*), 2 * cache_line);
    const Buffer memory(grid_.runtime(), threads * thread_bytes);
    FUSE_DETAIL_OPENMP(parallel for schedule(static) num_threads(threads) if (threads > 1))
    for (int thread = 0; thread < threads; ++thread) {
      std::byte* scratch = memory.data() + thread * thread_bytes;
      run_columns(columns * thread / threads, columns * (thread + 1) / threads, scratch,
                  reinterpret_cast<std::byte**>(scratch + scratch_bytes));
    }
  }

 private:
  /// A call that moves less than this is taken to find its fields in the cache.
  static constexpr std::int64_t cached_bytes = std::int64_t{32} << 20;
  /// Points times steps below which waking other threads costs more than it saves.
  static constexpr std::int64_t least_parallel_work = 20'000;

  struct Action {
    const Step* step = nullptr;
    int first_slot = 0;
    int guard_slot = none;
    CpuStage stage = nullptr;
    ScalarType type{};
    Place place{};
    bool streaming = false;
    int prefetch_until = 0;
  };

  /// A plane's columns, and where they go.
  struct Stream {
    std::byte* start;
    int stride;
    int target;
  };

  static int weight_of(const StageNode& stage) { return 10 + stage.tree->cost; }

  static Stream stream_of(const Plane& plane, int target) {
    return {plane.buffer.data(), plane.shape.profile ? 0 : plane.column_bytes, target};
  }

  // Inputs are read where they lie, unless the kernel overwrites them.
  FUSE_DETAIL_SETUP void add_slot(const Slot& slot) {
    if (slot.load != none && !kernel_.loads[slot.load].overwritten) {
      in_place_.add(stream_of(*kernel_.loads[slot.load].plane, slots_.size()));
    }
    slots_.add(slot.offset);
  }

  [[nodiscard]] bool is_loaded(const Plane* plane) const {
    for (const Load& load : kernel_.loads) {
      if (load.plane == plane) return true;
    }
    return false;
  }

  __attribute__((noinline)) void run_columns(std::int64_t begin, std::int64_t end, std::byte* scratch,
                                             std::byte** slots) const {
    for (int slot = 0; slot < slots_.size(); ++slot) slots[slot] = scratch + slots_[slot];
    for (std::int64_t column = begin; column < end; ++column) {
      for (const Stream& input : in_place_) slots[input.target] = input.start + column * input.stride;
      for (const Stream& input : copied_)
        std::memcpy(scratch + input.target, input.start + column * input.stride, input.stride);
      int fetched = column + 1 < end ? 0 : prefetched_.size();
      for (int index = 0; index < actions_.size();) {
        const Action& action = actions_[index++];
        if (action.guard_slot != none && !is_true(slots[action.guard_slot])) continue;
        if (action.stage == nullptr) {
          if (action.step->jump == none) {
            run_built_in(action, slots + action.first_slot, column);
          } else if (action.step->kind == StepKind::loop_end ||
                     !passes_loop_test(slots + action.first_slot)) {
            index = action.step->jump;
          }
          continue;
        }
        while (fetched < action.prefetch_until) {
          const Stream& next = prefetched_[fetched++];
          prefetch(next.start + (column + 1) * next.stride, next.stride);
        }
        action.stage(slots + action.first_slot, action.step->stage->constants.begin(), rows_);
      }
    }
    finish_streaming();
  }

  [[nodiscard]] std::size_t value_bytes(const Action& action) const {
    return static_cast<std::size_t>(grid_.rows(action.place)) * size_of(action.type);
  }

  static bool is_true(const std::byte* slot) { return !fails_check(ScalarType::int32, slot, 0); }

  static bool passes_loop_test(std::byte* const* slots) {
    int& counter = *reinterpret_cast<int*>(slots[0]);
    const bool active = is_true(slots[2]) && counter > 0 && is_true(slots[1]);
    counter -= active ? 1 : 0;
    *reinterpret_cast<int*>(slots[3]) = active ? 1 : 0;
    return active;
  }

  void run_built_in(const Action& action, std::byte* const* slots, std::int64_t column) const {
    const Step& step = *action.step;
    if (step.kind == StepKind::store) {
      const int bytes = step.plane->column_bytes;
      std::byte* target = step.plane->buffer.data() + column * bytes;
      if (action.streaming) return copy_streaming(target, slots[0], bytes);
      std::memcpy(target, slots[0], bytes);
    } else if (step.kind == StepKind::choose) {
      std::memcpy(slots[3], slots[is_true(slots[0]) ? 1 : 2], value_bytes(action));
    } else if (step.kind == StepKind::copy || step.kind == StepKind::carry) {
      std::memcpy(slots[1], slots[0], value_bytes(action));
    } else if (step.kind == StepKind::check) {
      for (int k = step.undefined_bottom; k < grid_.rows(action.place) - step.undefined_top; ++k) {
        if (!fails_check(action.type, slots[0], k)) continue;
        ticket_.record->report(
            ticket_.launch,
            FailureRecord::rank_of(step.message, column, action.place == Place::surface ? -1 : k));
        return;
      }
    }
  }

  const GridData& grid_;
  const Kernel& kernel_;
  FailureTicket ticket_;
  ColumnRows rows_;
  List<Action> actions_;
  /// The scratch offset of each slot of each action.
  List<int> slots_;
  List<Stream> in_place_;
  List<Stream> copied_;
  List<Stream> prefetched_;
};

}  // namespace fuse::detail
