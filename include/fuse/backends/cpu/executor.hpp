// Runs a kernel on the CPU: each thread takes a range of columns through all the steps, one column at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include <fuse/backends/cpu/built_in_steps.hpp>
#include <fuse/backends/cpu/memory_hints.hpp>
#include <fuse/backends/cpu/views.hpp>
#include <fuse/backends/stage_table.hpp>
#include <fuse/core/cpu_runtime.hpp>
#include <fuse/core/list.hpp>
#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

class CpuExecutor {
 public:
  FUSE_DETAIL_SETUP CpuExecutor(const Plan& plan, const Kernel& kernel, const StageTable& table)
      : grid_(*plan.grid),
        kernel_(kernel),
        shape_(shape_of(grid_)),
        batches_(kernel, kernel.bytes_moved() > cached_bytes) {
    const bool from_memory = kernel.bytes_moved() > cached_bytes;
    std::int64_t total_weight = 0;
    for (int index = 0; index < kernel.steps.size(); ++index) {
      const Step& step = kernel.steps[index];
      Action action{.step = &step, .first_slot = slots_.size()};
      for (const Slot& slot : kernel.slots[index]) add_slot(slot);
      require_steps(table, step, grid_);
      if (step.plane != nullptr) action.batch_offset = batches_.offset_of(step.plane);
      if (step.guard != none) action.guard_slot = slots_.size() - 1;
      if (step.kind == StepKind::compute) {
        action.stage = table.entries[table.index_of(*step.stage->kind.type)].run_on_cpu;
        action.shape = shape_of(*step.stage, grid_);
        total_weight += weight_of(*step.stage);
      } else if (!step.inputs.empty()) {
        const PlaneShape shape = plan.program.values[step.inputs.back()].shape;
        action.value = {shape.type, shape.place, grid_.rows(shape.place), grid_.width(shape)};
        action.streaming = from_memory && step.kind == StepKind::store && !step.plane->is_view &&
                           step.plane->column_bytes % cache_line == 0 && !is_loaded(step.plane);
      }
      actions_.add(action);
    }
    for (int index = 0; index < actions_.size(); ++index) {
      if (kernel.steps[index].kind == StepKind::fetch && lies_in_columns(actions_[index])) link_fetch(index);
      actions_[index].next = index + 1;
      while (actions_[index].next < actions_.size() && is_idle(actions_[index].next)) ++actions_[index].next;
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
    const std::int64_t columns = grid_.columns.count();
    if (columns * shape_.faces * actions_.size() >= least_parallel_work)
      threads_ = static_cast<int>(columns < cpu_threads() ? columns : cpu_threads());
    // Allocated here, since an exception must not leave a parallel region.
    memory_ = Buffer(grid_.runtime(),
                     threads_ * (scratch_bytes() + batches_.bytes() +
                                 round_up<std::size_t>(slots_.size() * sizeof(void*), 2 * cache_line)));
  }

  void run(FailureTicket ticket) {
    ticket_ = ticket;
    const std::int64_t columns = grid_.columns.count();
    FUSE_DETAIL_OPENMP(parallel for schedule(static) num_threads(threads_) if (threads_ > 1))
    for (int thread = 0; thread < threads_; ++thread) {
      std::byte* scratch = memory_.data() + thread * (memory_.bytes() / threads_);
      run_range(columns * thread / threads_, columns * (thread + 1) / threads_, scratch);
    }
  }

 private:
  /// A call that moves less than this is taken to find its fields in the cache.
  static constexpr std::int64_t cached_bytes = std::int64_t{32} << 20;
  /// Points times steps below which waking other threads costs more than it saves.
  static constexpr std::int64_t least_parallel_work = 20'000;

  struct Action {
    const Step* step = nullptr;
    /// The next action that has something to do.
    int next = 0;
    int first_slot = 0;
    int guard_slot = none;
    CpuStage stage = nullptr;
    ColumnShape shape{};
    ValueLayout value{};
    /// Where its view lies in the buffer of a batch, or `none`.
    int batch_offset = none;
    bool streaming = false;
    int prefetch_until = 0;
    /// For a fetch, the slots that read its plane in place; none if it must copy.
    List<int> readers{};
  };

  struct Batch {
    std::int64_t begin;
    std::int64_t end;
    std::byte* buffer;
  };

  /// A plane's columns, and where they go.
  struct Stream {
    std::byte* start;
    int stride;
    int target;
  };

  [[nodiscard]] std::size_t scratch_bytes() const {
    return round_up<std::size_t>(kernel_.column_bytes, cache_line);
  }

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

  [[nodiscard]] bool is_idle(int index) const {
    const List<Slot>& slots = kernel_.slots[index];
    const StepKind kind = kernel_.steps[index].kind;
    return kind == StepKind::loop_start || (kind == StepKind::copy && slots[0].offset == slots[1].offset);
  }

  FUSE_DETAIL_SETUP void link_fetch(int fetch) {
    const List<Step>& steps = kernel_.steps;
    List<int> readers;
    bool stored = false;
    for (int index = fetch + 1; index < steps.size(); ++index) {
      stored = stored || (steps[index].kind == StepKind::store && steps[index].plane == steps[fetch].plane);
      for (int input = 0; input < steps[index].inputs.size(); ++input) {
        if (steps[index].inputs[input] != steps[fetch].outputs[0]) continue;
        // An idle copy counts on finding the values in the slot.
        if (stored || is_idle(index)) return;
        readers.add(actions_[index].first_slot + input);
      }
    }
    actions_[fetch].readers = std::move(readers);
  }

  [[nodiscard]] bool is_loaded(const Plane* plane) const {
    for (const Step& step : kernel_.steps) {
      if (step.kind == StepKind::fetch && step.plane == plane) return true;
    }
    for (const Load& load : kernel_.loads) {
      if (load.plane == plane) return true;
    }
    return false;
  }

  static bool lies_in_columns(const Action& move) {
    return !move.step->plane->is_view || move.batch_offset != none;
  }

  FUSE_DETAIL_SETUP void run_range(std::int64_t begin, std::int64_t end, std::byte* scratch) const {
    std::byte* buffer = scratch + scratch_bytes();
    auto** slots = reinterpret_cast<std::byte**>(buffer + batches_.bytes());
    for (int slot = 0; slot < slots_.size(); ++slot) slots[slot] = scratch + slots_[slot];
    for (std::int64_t first = begin, last = 0; first < end; first = last) {
      last = batches_.empty() || end - first < ViewBatches::columns ? end : first + ViewBatches::columns;
      batches_.move(buffer, first, last, false);
      run_columns({first, last, buffer}, scratch, slots);
      batches_.move(buffer, first, last, true);
    }
    finish_streaming();
  }

  __attribute__((noinline)) void run_columns(const Batch& batch, std::byte* scratch,
                                             std::byte** slots) const {
    ColumnShape shape = shape_;
    for (std::int64_t column = batch.begin; column < batch.end; ++column) {
      for (const Stream& input : in_place_) slots[input.target] = input.start + column * input.stride;
      for (const Stream& input : copied_)
        std::memcpy(scratch + input.target, input.start + column * input.stride, input.stride);
      int fetched = column + 1 < batch.end ? 0 : prefetched_.size();
      for (int index = 0; index < actions_.size();) {
        const Action& action = actions_[index];
        index = action.next;
        if (action.guard_slot != none && int_in(slots[action.guard_slot]) == 0) continue;
        if (action.stage == nullptr) {
          if (run_built_in(action, slots, batch, column, shape)) index = action.step->jump;
          continue;
        }
        for (; fetched < action.prefetch_until; ++fetched) {
          const Stream& next = prefetched_[fetched];
          prefetch(next.start + (column + 1) * next.stride, next.stride);
        }
        shape.centers = action.shape.centers;
        shape.faces = action.shape.faces;
        action.stage(slots + action.first_slot, action.step->stage->constants.begin(), shape);
      }
    }
  }

  static std::byte* address_of(const Action& move, const Batch& batch, std::int64_t column,
                               const ColumnShape& shape) {
    const Plane& plane = *move.step->plane;
    if (plane.is_view)
      return batch.buffer + move.batch_offset + (column - batch.begin) * ViewBatches::pitch_of(plane);
    const int chunk = plane.chunks == 1 ? 0 : shape.first_point / plane.width;
    return plane.buffer.data() + (column * plane.chunks + chunk) * plane.column_bytes;
  }

  /// Returns whether to jump.
  FUSE_DETAIL_FORCE_INLINE bool run_built_in(const Action& action, std::byte** all_slots, const Batch& batch,
                                             std::int64_t column, ColumnShape& shape) const {
    const Step& step = *action.step;
    std::byte* const* slots = all_slots + action.first_slot;
    switch (step.kind) {
      case StepKind::store:
        if (!lies_in_columns(action)) {
          move_view(*step.plane, column, slots[0], true);
        } else if (action.streaming) {
          copy_streaming(address_of(action, batch, column, shape), slots[0], step.plane->column_bytes);
        } else {
          std::memcpy(address_of(action, batch, column, shape), slots[0], step.plane->column_bytes);
        }
        return false;
      case StepKind::fetch: {
        if (!lies_in_columns(action)) {
          move_view(*step.plane, column, slots[0], false);
          return false;
        }
        std::byte* source = address_of(action, batch, column, shape);
        for (const int reader : action.readers) all_slots[reader] = source;
        if (action.readers.empty()) std::memcpy(slots[0], source, step.plane->column_bytes);
        return false;
      }
      case StepKind::scatter:
        run_scatter(step, slots, column);
        return false;
      case StepKind::check:
        run_check(step, action.value, slots, ticket_, column);
        return false;
      case StepKind::loop_start:
        return false;
      case StepKind::loop_test:
        return !passes_loop_test(slots);
      case StepKind::loop_end:
        return true;
      case StepKind::axis_start:
        shape.first_point = 0;
        shape.points = step.points;
        return false;
      case StepKind::axis_end:
        shape.first_point += chunk_width(grid_.real);
        return shape.first_point < shape.points;
      default:
        run_copy(step.kind, action.value, slots);
        return false;
    }
  }

  const GridData& grid_;
  const Kernel& kernel_;
  FailureTicket ticket_;
  int threads_ = 1;
  /// Each thread's scratch, its batch of views, and its table of slots.
  Buffer memory_;
  ColumnShape shape_;
  ViewBatches batches_;
  List<Action> actions_;
  /// The scratch offset of each slot of each action.
  List<int> slots_;
  List<Stream> in_place_;
  List<Stream> copied_;
  List<Stream> prefetched_;
};

}  // namespace fuse::detail
