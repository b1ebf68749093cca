// The steps of a plan that are not stages: checks, masks, copies and loops.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

#include <fuse/backends/check.hpp>
#include <fuse/backends/cuda/interpreter/frame.cuh>
#include <fuse/backends/cuda/interpreter/plan_format.hpp>
#include <fuse/backends/cuda/tile_shape.hpp>
#include <fuse/backends/cuda/interpreter/transfers.cuh>
#include <fuse/backends/cuda/interpreter/views.cuh>
#include <fuse/core/type_set.hpp>

namespace fuse::detail {

/// What a kernel is compiled for. Code for steps that it never meets would still cost it registers.
template <bool InSharedMemory, class... Stages>
struct KernelForm {
  static constexpr bool on_chip = InSharedMemory;
  static constexpr bool control = TypeSet<Stages...>::template contains<ControlSteps>;
  static constexpr bool views = TypeSet<Stages...>::template contains<ViewSteps>;
  static constexpr bool other_levels = TypeSet<Stages...>::template contains<LevelSteps>;
  static constexpr bool groups = TypeSet<Stages...>::template contains<GroupSteps>;
  static constexpr bool scatters = TypeSet<Stages...>::template contains<ScatterSteps>;
  static constexpr int width = largest(1, Stages::width...);
  static constexpr int most_threads = groups ? max_group_threads : max_block_threads;
  /// Few columns with an extra axis fit on a processor, so each needs many threads, and those few registers.
  /// So do views, whose loads only other threads can hide.
  static constexpr int least_blocks = groups ? 1
                                      : !on_chip
                                          ? 0
                                          : (width > 1 ? 3 : (views && !(Stages::serial || ...) ? 4 : 0));
};

__device__ __forceinline__ int& int_in(const CudaColumn& column, int slot) {
  return *reinterpret_cast<int*>(column.scratch + slot);
}

/// Whether any column that shares a barrier with this one makes another pass. The others wait under a mask.
__device__ __forceinline__ bool any_column_proceeds(const LoopArguments& loop, const CudaColumn& column) {
  const bool leads = column.lane == 0;
  const bool active = leads && int_in(column, loop.enclosing) != 0 && int_in(column, loop.counter) > 0 &&
                      int_in(column, loop.proceed) != 0;
  if (leads)
    int_in(column, loop.again) = active && int_in(column, loop.counter) != int_in(column, loop.count) ? 1 : 0;
  if (active) --int_in(column, loop.counter);
  if (leads) int_in(column, loop.active) = active ? 1 : 0;
  return column.for_any(active);
}

__device__ __forceinline__ CellRange rows_of(const RangeArguments& range, const CudaColumn& column) {
  if (range.begin == none || column.start == CudaColumn::idle) return {0, range.rows};
  return rows_in({int_in(column, range.begin), int_in(column, range.end)}, range.place);
}

template <class Form>
__device__ __forceinline__ void run_check(const CheckArguments& check, FailureTicket ticket,
                                          const CudaColumn& column) {
  const CellRange rows = Form::control ? rows_of(check.range, column) : CellRange{0, check.range.rows};
  const int width = Form::width == 1 ? 1 : check.range.width;
#pragma unroll 1
  for (int index = (rows.begin + check.undefined_bottom) * width + column.start;
       index < (rows.end - check.undefined_top) * width; index += column.lanes) {
    if (!fails_check(check.range.type, column.scratch + check.slot, index)) continue;
    const int level = check.range.place == Place::surface ? -1 : index / width;
    return ticket.report(check.message, column.index, level);
  }
}

/// Sets each word of the slot `result` to `word(byte)`.
template <class Word>
__device__ __forceinline__ void set_words(const CudaColumn& column, int result, int bytes, const Word& word) {
#pragma unroll 1
  for (int byte = 4 * column.start; byte < bytes; byte += 4 * column.lanes)
    int_in(column, result + byte) = word(byte);
}

__device__ __forceinline__ int run_control(int code, CudaColumn& column, const std::byte* arguments) {
  if (code == set_guard) {
    const auto& guard = *reinterpret_cast<const GuardArguments*>(arguments);
    const bool active =
        column.lane != CudaColumn::idle && (guard.slot == none || int_in(column, guard.slot) != 0);
    column.start = active ? column.lane : CudaColumn::idle;
    if (guard.target != none && !column.for_any(active)) return guard.target;
  } else if (code == choose_value) {
    const auto& choice = *reinterpret_cast<const ChooseArguments*>(arguments);
    set_words(column, choice.result, choice.bytes, [&](int byte) {
      const bool taken = choice.condition == none || int_in(column, choice.condition) != 0;
      return int_in(column, (taken ? choice.taken : choice.otherwise) + byte);
    });
  } else if (code == merge_rows) {
    const auto& merge = *reinterpret_cast<const MergeArguments*>(arguments);
    const CellRange rows = rows_of(merge.range, column);
    const int row_bytes = merge.range.width * size_of(merge.range.type);
    set_words(column, merge.result, merge.range.rows * row_bytes, [&](int byte) {
      const int source =
          byte >= rows.begin * row_bytes && byte < rows.end * row_bytes ? merge.inside : merge.outside;
      return source == none ? missing_bits(merge.range.type) : int_in(column, source + byte);
    });
  } else if (code == test_loop || code == repeat_loop) {
    const auto& loop = *reinterpret_cast<const LoopArguments*>(arguments);
    if (code == repeat_loop || !any_column_proceeds(loop, column)) return loop.target;
  }
  return none;
}

/// Returns the position to jump to, or `none`.
template <class Form>
__device__ __forceinline__ int run_built_in(const StepHeader& step, const LaunchHeader& header,
                                            CudaColumn& column, const std::byte* plan, int position) {
  const std::byte* arguments = plan + position;
  if (step.code == check_value) {
    run_check<Form>(*reinterpret_cast<const CheckArguments*>(arguments), header.ticket, column);
  } else if ((Form::control || Form::groups || Form::width > 1) &&
             (step.code == fetch_arrays || step.code == store_chunks)) {
    unsigned index = column.index;
    if (Form::width > 1 && reinterpret_cast<const MoveArguments*>(arguments)->chunked != 0)
      index = index * ((column.shape.points - 1) / Form::width + 1) + column.shape.first_point / Form::width;
    const int transfers = position + static_cast<int>(sizeof(MoveArguments));
    if (step.code == fetch_arrays) {
      fetch_column<Form::on_chip>(plan, transfers, step.stores, index, column);
    } else if (Form::width > 1) {
      store_column(plan, transfers, step.stores, index, column);
    }
  } else if (Form::width > 1 && step.code == next_chunk) {
    const auto& axis = *reinterpret_cast<const AxisArguments*>(arguments);
    column.shape.first_point = axis.target == none ? 0 : column.shape.first_point + Form::width;
    column.shape.points = axis.points;
    if (column.shape.first_point < axis.points) return axis.target;
  } else if (Form::views && (step.code == read_views || step.code == write_views)) {
    const int transfers = position + static_cast<int>(sizeof(MoveArguments));
    const bool across = reinterpret_cast<const MoveArguments*>(arguments)->across != 0;
    if (step.code == read_views) {
      move_views<Form::on_chip, false>(plan, transfers, step.stores, across, column);
    } else {
      move_views<Form::on_chip, true>(plan, transfers, step.stores, across, column);
    }
  } else if (Form::other_levels && step.code == set_levels) {
    const auto& shape = *reinterpret_cast<const ColumnShape*>(arguments);
    column.shape.centers = shape.centers;
    column.shape.faces = shape.faces;
  } else if (Form::scatters && step.code == scatter_rows) {
    const auto& scatter = *reinterpret_cast<const ScatterArguments*>(arguments);
    const CellRange rows = rows_of(scatter.range, column);
#pragma unroll 1
    for (int k = rows.begin + column.start; k < rows.end; k += column.lanes)
      scatter.target.put(column.index, int_in(column, scatter.point), column.scratch + scatter.value, k);
  } else if (Form::control) {
    return run_control(step.code, column, arguments);
  }
  return none;
}

}  // namespace fuse::detail
