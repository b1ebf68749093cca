// Runs a kernel on the CPU: each thread takes a range of columns through all the steps, one column at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <variant>

#include <fuse/backends/cpu/actions.hpp>
#include <fuse/backends/cpu/control_frame.hpp>
#include <fuse/backends/cpu/memory_hints.hpp>
#include <fuse/core/held_exceptions.hpp>
#include <fuse/device/cpu_runtime.hpp>

namespace fuse::detail {

class CpuExecutor {
 public:
  FUSE_DETAIL_SETUP CpuExecutor(const Plan& plan, const Kernel& kernel, const StageTable& table)
      : grid_(*plan.grid),
        program_(plan.program),
        work_(plan, kernel, table),
        groups_(kernel.groups),
        shape_(shape_of(grid_)),
        // An odd number of lines keeps the columns of a group in different sets of the cache.
        column_bytes_(round_up(kernel.column_bytes, cache_line) | cache_line),
        poisoned_(plan.poisoned) {
    if (groups_.size == 1) groups_.places = grid_.columns.count();
    const std::int64_t count = groups_.places / groups_.size;
    if (groups_.places * shape_.faces * length(work_.actions) >= least_parallel_work)
      threads_ = static_cast<int>(count < cpu_threads() ? count : cpu_threads());
    const std::size_t tables = sizeof(void*) * groups_.size * length(work_.slot_offsets);
    memory_ = Buffer(
        grid_.runtime(),
        threads_ * round_up<std::size_t>(scratch_bytes() + work_.batches.bytes() + tables, 2 * cache_line));
  }

  void run(FailureTicket ticket) {
    ticket_ = ticket;
    const std::int64_t count = groups_.places / groups_.size;
    // An exception must not leave a parallel region. The one from the lowest columns is thrown after it.
    std::exception_ptr first;
    // A prepared call may now have fewer threads than it was prepared for.
    const int threads = threads_ < cpu_threads() ? threads_ : cpu_threads();
    int first_thread = threads;
    in_threads(threads, [&](int thread) {
      const HeldExceptions held;
      try {
        run_range(count * thread / threads * groups_.size, count * (thread + 1) / threads * groups_.size,
                  memory_.data() + thread * (memory_.bytes() / threads_));
      } catch (...) {
        FUSE_DETAIL_OPENMP(critical(fuse_first_exception))
        if (thread < first_thread) {
          first = std::current_exception();
          first_thread = thread;
        }
      }
      finish_streaming();
    });
    if (first) std::rethrow_exception(first);
  }

 private:
  /// If the number of points times the number of steps is below this, waking other threads costs more than it
  /// saves.
  static constexpr std::int64_t least_parallel_work = 20'000;

  /// A range of positions in the order of the columns, and the buffer that holds their views.
  struct Batch {
    std::int64_t begin;
    std::int64_t end;
    std::byte* buffer;
  };

  [[nodiscard]] std::size_t scratch_bytes() const { return std::size_t{1} * column_bytes_ * groups_.size; }

  void run_range(std::int64_t begin, std::int64_t end, std::byte* scratch) const {
    std::byte* buffer = scratch + scratch_bytes();
    auto** slots = reinterpret_cast<std::byte**>(buffer + work_.batches.bytes());
    std::byte** slot = slots;
    for (std::int64_t member = 0; member < groups_.size; ++member) {
      for (const int offset : work_.slot_offsets) *slot++ = scratch + member * column_bytes_ + offset;
    }
    for (std::int64_t first = begin, last = 0; first < end; first = last) {
      last = work_.batches.empty() || end - first < ViewBatches::columns ? end : first + ViewBatches::columns;
      work_.batches.move(buffer, first, last, false);
      run_groups({first, last, buffer}, scratch, slots);
      work_.batches.move(buffer, first, last, true);
    }
  }

  __attribute__((noinline)) void run_groups(const Batch& batch, std::byte* scratch, std::byte** slots) const {
    const std::int64_t size = groups_.size, table = length(work_.slot_offsets);
    for (std::int64_t first = batch.begin; first < batch.end; first += size) {
      for (std::int64_t member = 0; member < size; ++member) {
        const std::int64_t column = groups_.column_at(first + member);
        if (column >= 0) find_inputs(column, scratch + member * column_bytes_, slots + member * table);
      }
      int begin = 0;
      for (const int stop : work_.stops) {
        for (std::int64_t member = 0; member < size; ++member) {
          const std::int64_t column = groups_.column_at(first + member);
          const std::int64_t coming =
              first + size < batch.end ? groups_.column_at(first + size + member) : none;
          if (column >= 0) run_actions(begin, stop, batch, column, coming, slots + member * table);
        }
        begin = stop;
      }
    }
  }

  FUSE_DETAIL_FORCE_INLINE void find_inputs(std::int64_t column, std::byte* scratch,
                                            std::byte** slots) const {
    if (poisoned_) std::memset(scratch, missing_bits(grid_.real), column_bytes_);
    for (const Stream& input : work_.in_place) slots[input.target] = input.start + column * input.stride;
    for (const Stream& input : work_.copied)
      std::memcpy(scratch + input.target, input.start + column * input.stride, input.stride);
  }

  /// Fills a stage's outputs with NaN, since a slot that is used again still holds another value of this
  /// column.
  FUSE_DETAIL_SETUP void poison_outputs(const Step& step, std::byte* const* slots) const {
    // Another column of the group may have written this one's outputs already.
    if (step.stage->kind.groups != nullptr) return;
    for (int output = 0; output < length(step.outputs); ++output) {
      std::memset(slots[length(step.inputs) + output], missing_bits(grid_.real),
                  grid_.value_bytes(program_.values[step.outputs[output]].shape));
    }
  }

  /// Runs the actions from `index` up to `end` in one column. `coming` is the column that will use the same
  /// slots next, or `none`.
  FUSE_DETAIL_FORCE_INLINE void run_actions(int index, int end, const Batch& batch, std::int64_t column,
                                            std::int64_t coming, std::byte** slots) const {
    ColumnShape shape = shape_;
    while (index < end) {
      const Action& action = work_.actions[index];
      index = action.next;
      if (!passes_mask(CpuControlFrame{slots, column}, action.mask_slot)) continue;
      if (action.stage == nullptr) {
        if (run_built_in(action, slots, batch, column, shape)) index = action.step->jump;
        continue;
      }
      for (int array = action.prefetch_from; array < action.prefetch_until && coming != none; ++array) {
        const Stream& next = work_.prefetched[array];
        prefetch(next.start + coming * next.stride, next.stride);
      }
      if (poisoned_) poison_outputs(*action.step, slots + action.first_slot);
      shape.centers = action.shape.centers;
      shape.faces = action.shape.faces;
      action.stage(slots + action.first_slot, action.step->stage->constants.data(), shape,
                   length(work_.slot_offsets));
    }
  }

  static std::byte* address_of(const Action& move, const Batch& batch, std::int64_t column,
                               const ColumnShape& shape) {
    const ScalarArray& array = *move.step->array;
    if (array.is_view)
      return batch.buffer + move.batch_offset + (column - batch.begin) * ViewBatches::pitch_of(array);
    const int chunk = array.chunks == 1 ? 0 : shape.first_point / array.width;
    return array.buffer.data() + (column * array.chunks + chunk) * array.column_bytes;
  }

  /// Runs a step that is not a stage, and returns whether to jump.
  FUSE_DETAIL_FORCE_INLINE bool run_built_in(const Action& action, std::byte** all_slots, const Batch& batch,
                                             std::int64_t column, ColumnShape& shape) const {
    const Step& step = *action.step;
    std::byte* const* slots = all_slots + action.first_slot;
    const CpuControlFrame frame{slots, column};
    switch (step.kind) {
      case StepKind::store:
        if (!action.lies_in_columns()) {
          move_view(*step.array, column, slots[0], true);
        } else if (action.streaming) {
          copy_streaming(address_of(action, batch, column, shape), slots[0], step.array->column_bytes);
        } else {
          std::memcpy(address_of(action, batch, column, shape), slots[0], step.array->column_bytes);
        }
        return false;
      case StepKind::fetch: {
        if (!action.lies_in_columns()) {
          move_view(*step.array, column, slots[0], false);
          return false;
        }
        std::byte* source = address_of(action, batch, column, shape);
        for (const int reader : action.readers) all_slots[reader] = source;
        if (action.readers.empty()) std::memcpy(slots[0], source, step.array->column_bytes);
        return false;
      }
      case StepKind::scatter:
        run_scatter(frame, std::get<ScatterArguments>(action.control));
        return false;
      case StepKind::check:
        run_check(frame, std::get<CheckArguments>(action.control), ticket_);
        return false;
      case StepKind::merge:
        run_merge(frame, std::get<MergeArguments>(action.control));
        return false;
      case StepKind::loop_start:
        return false;
      case StepKind::loop_test:
        return !makes_another_pass(frame, std::get<LoopArguments>(action.control));
      case StepKind::loop_end:
        return true;
      case StepKind::axis_start:
      case StepKind::axis_end:
        return advance_chunk(shape, chunk_width(grid_.real), std::get<AxisArguments>(action.control)) != none;
      default:
        run_choice(frame, std::get<ChooseArguments>(action.control));
        return false;
    }
  }

  const GridData& grid_;
  const Program& program_;
  CpuActions work_;
  ColumnGroups groups_;
  ColumnShape shape_;
  int column_bytes_;
  bool poisoned_;
  FailureTicket ticket_;
  int threads_ = 1;
  /// This holds each thread's scratch, its buffer of views, and its tables of slots.
  Buffer memory_;
};

}  // namespace fuse::detail
