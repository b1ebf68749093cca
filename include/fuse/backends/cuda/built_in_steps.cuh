// The steps of a plan that are not stages: masks, copies, checks and loops.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

#include <fuse/backends/check.hpp>
#include <fuse/backends/cuda/frame.cuh>
#include <fuse/backends/cuda/packed_plan.hpp>

namespace fuse::detail {

__device__ __forceinline__ bool slot_is_true(const CudaColumn& column, int slot) {
  return *reinterpret_cast<const int*>(column.scratch + slot) != 0;
}

/// Whether any column that shares a barrier with this one makes another pass. The others wait under a mask.
__device__ __forceinline__ bool any_column_proceeds(const LoopArguments& loop, const CudaColumn& column) {
  int* counter = reinterpret_cast<int*>(column.scratch + loop.counter);
  const bool leads = column.lane == 0;
  const bool active =
      leads && slot_is_true(column, loop.enclosing) && *counter > 0 && slot_is_true(column, loop.proceed);
  if (active) --*counter;
  if (leads) *reinterpret_cast<int*>(column.scratch + loop.active) = active ? 1 : 0;
  return (column.lanes > 32 ? __syncthreads_or(active) : __any_sync(~0U, active)) != 0;
}

/// Returns the position to jump to, or `none`.
__device__ __forceinline__ int run_built_in(int code, const LaunchHeader& header, CudaColumn& column,
                                            const std::byte* arguments) {
  if (code == set_guard) {
    const int slot = reinterpret_cast<const GuardArguments*>(arguments)->slot;
    const bool active = column.lane != CudaColumn::idle && (slot == none || slot_is_true(column, slot));
    column.start = active ? column.lane : CudaColumn::idle;
  } else if (code == choose_value) {
    const auto& choice = *reinterpret_cast<const ChooseArguments*>(arguments);
#pragma unroll 1
    for (int byte = 4 * column.start; byte < choice.bytes; byte += 4 * column.lanes) {
      const int source = choice.condition == none || slot_is_true(column, choice.condition)
                             ? choice.taken
                             : choice.otherwise;
      *reinterpret_cast<int*>(column.scratch + choice.result + byte) =
          *reinterpret_cast<const int*>(column.scratch + source + byte);
    }
  } else if (code == check_value) {
    const auto& check = *reinterpret_cast<const CheckArguments*>(arguments);
#pragma unroll 1
    for (int k = check.begin + column.start; k < check.end; k += column.lanes) {
      if (!fails_check(check.type, column.scratch + check.slot, k)) continue;
      header.ticket.record->report(
          header.ticket.launch, FailureRecord::rank_of(check.message, column.index, check.surface ? -1 : k));
      break;
    }
  } else if (code == test_loop || code == repeat_loop) {
    const auto& loop = *reinterpret_cast<const LoopArguments*>(arguments);
    if (code == repeat_loop || !any_column_proceeds(loop, column)) return loop.target;
  }
  return none;
}

}  // namespace fuse::detail
