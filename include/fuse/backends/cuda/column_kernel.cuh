// The kernel: it stages a tile's inputs, then walks the plan with a uniform branch on each step's type.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

#include <fuse/backends/check.hpp>
#include <fuse/backends/cuda/frame.cuh>
#include <fuse/backends/cuda/packed_plan.hpp>
#include <fuse/backends/cuda/tile_shape.hpp>
#include <fuse/backends/cuda/transfers.cuh>

namespace fuse::detail {

template <class... Stages>
__device__ __forceinline__ bool run_stage([[maybe_unused]] int code, [[maybe_unused]] const CudaColumn& column,
                                          [[maybe_unused]] const std::byte* arguments) {
  [[maybe_unused]] int index = 0;
  return ((code == index++ && (Stages::run(CudaFrame<Stages::slots>{column, arguments}), true)) || ...);
}

__device__ __forceinline__ bool slot_is_true(const CudaColumn& column, int slot) {
  return *reinterpret_cast<const int*>(column.scratch + slot) != 0;
}

__device__ __forceinline__ void run_built_in(int code, const LaunchHeader& header, CudaColumn& column, const std::byte* arguments) {
  if (code == set_guard) {
    const int slot = reinterpret_cast<const GuardArguments*>(arguments)->slot;
    const bool active = column.index < header.columns && (slot == none || slot_is_true(column, slot));
    column.start = active ? column.lane : CudaColumn::idle;
  } else if (code == choose_value) {
    const auto& choice = *reinterpret_cast<const ChooseArguments*>(arguments);
#pragma unroll 1
    for (int byte = 4 * column.start; byte < choice.bytes; byte += 4 * column.lanes) {
      const int source = slot_is_true(column, choice.condition) ? choice.taken : choice.otherwise;
      *reinterpret_cast<int*>(column.scratch + choice.result + byte) = *reinterpret_cast<const int*>(column.scratch + source + byte);
    }
  } else if (code == check_value) {
    const auto& check = *reinterpret_cast<const CheckArguments*>(arguments);
#pragma unroll 1
    for (int k = check.begin + column.start; k < check.end; k += column.lanes) {
      if (!fails_check(check.type, column.scratch + check.slot, k)) continue;
      header.ticket.record->report(header.ticket.launch, FailureRecord::rank_of(check.message, column.index, check.surface ? -1 : k));
      break;
    }
  }
}

/// With an `InlinePlan` the compiler knows which memory everything is in. With a `PlanInMemory` the plan and the
/// scratch can be of any size.
template <class Packed, class... Stages>
__global__ void __launch_bounds__(max_block_threads) column_kernel(const __grid_constant__ Packed packed) {
  extern __shared__ __align__(16) std::byte shared_scratch[];
  const LaunchHeader& header = packed.header;
  const std::byte* plan = packed.bytes;

  CudaColumn column;
  column.profiles = shared_scratch;
  if constexpr (!Packed::on_chip) {
    const std::size_t block_bytes = header.profile_bytes + std::size_t{blockDim.y} * header.column_stride;
    if (packed.scratch != nullptr) column.profiles = packed.scratch + blockIdx.x * block_bytes;
  }
  column.scratch = column.profiles + (header.profile_bytes + threadIdx.y * header.column_stride);
  column.lane = threadIdx.x;
  column.lanes = blockDim.x;
  column.rows = header.rows;
  load_profiles<Packed::on_chip>(plan, header, column.profiles);

  // Every thread of a block takes the same path through these loops; one with nothing to do has empty ranges.
#pragma unroll 1
  for (unsigned first = blockIdx.x * blockDim.y; first < header.columns; first += gridDim.x * blockDim.y) {
    column.index = first + threadIdx.y;
    column.start = column.index < header.columns ? column.lane : CudaColumn::idle;
    load_column<Packed::on_chip>(plan, header, column);
    column.barrier();
#pragma unroll 1
    for (int position = header.steps; position < header.end;) {
      const StepHeader step = *reinterpret_cast<const StepHeader*>(plan + position);
      const std::byte* arguments = plan + position + sizeof(StepHeader);
      if (!run_stage<Stages...>(step.code, column, arguments)) run_built_in(step.code, header, column, arguments);
      column.barrier();
      position = step.next;
      if (step.stores == step.next) continue;
#pragma unroll 1
      for (int store = step.stores; store < step.next; store += sizeof(Transfer)) store_column(transfer_at(plan, store), column);
      column.barrier();
    }
  }
}

}  // namespace fuse::detail
