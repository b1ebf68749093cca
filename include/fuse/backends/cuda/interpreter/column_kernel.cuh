// The kernel that interprets a plan. It loads a tile's inputs into their slots and then walks the steps. All
// its threads take the same branch on each step's type.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <utility>

#include <fuse/backends/cuda/interpreter/built_in_steps.cuh>
#include <fuse/backends/cuda/interpreter/frame.cuh>
#include <fuse/backends/cuda/interpreter/plan_format.hpp>
#include <fuse/backends/cuda/interpreter/transfers.cuh>
#include <fuse/core/pack.hpp>

namespace fuse::detail {

template <std::size_t Index, class Stage>
Stage stage_at(const PackItem<Index, Stage>& /*item*/);

/// Finds the stage by bisection, since each branch costs a warp about twenty cycles when no other warp can
/// run.
template <class Stages, int Begin = 0, int End = Stages::size>
__device__ __forceinline__ void run_stage([[maybe_unused]] int code,
                                          [[maybe_unused]] const CudaColumn& column,
                                          [[maybe_unused]] const std::byte* arguments) {
  constexpr int middle = (Begin + End) / 2;
  if constexpr (End - Begin == 1) {
    using Stage = decltype(stage_at<Begin>(std::declval<Stages>()));
    Stage::run(CudaFrame<Stage>(column, arguments));
  } else if constexpr (End > Begin) {
    if (code < middle) {
      run_stage<Stages, Begin, middle>(code, column, arguments);
    } else {
      run_stage<Stages, middle, End>(code, column, arguments);
    }
  }
}

/// Hides how an address in shared memory came about, which the compiler would otherwise work out again in
/// each stage.
__device__ __forceinline__ std::byte* kept_in_register(std::byte* shared) {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  return static_cast<std::byte*>(__cvta_shared_to_generic(__shfl_sync(~0U, address, 0, 1)));
}

/// A kernel may start, and fetch its plan, while the one before it is ending. This waits for that kernel, and
/// must come before any field is touched.
__device__ __forceinline__ void follow_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// With `OnChip`, shared memory holds the plan, the profiles and the columns' slots. Otherwise they are all
/// in device memory.
template <bool OnChip, unsigned FeatureBits, class... Stages>
__global__ void __launch_bounds__(KernelForm<OnChip, FeatureBits, Stages...>::most_threads,
                                  KernelForm<OnChip, FeatureBits, Stages...>::least_blocks)
    column_kernel(const __grid_constant__ KernelArgument argument) {
  extern __shared__ __align__(16) std::byte shared_memory[];
  using Form = KernelForm<OnChip, FeatureBits, Stages...>;
  const LaunchHeader& header = argument.header;
  const std::byte* plan = argument.bytes;
  // nvcc 12.0 crashes if it can trace the plan's loads back to the argument.
  asm("" : "+l"(plan));
  if (argument.plan_in_memory != nullptr) plan = argument.plan_in_memory;

  CudaColumn column;
  const unsigned column_start = header.profile_bytes + threadIdx.y * header.column_stride;
  if constexpr (OnChip) {
    load_plan(plan, header.plan_bytes, shared_memory);
    plan = kept_in_register(shared_memory);
    column.profiles = kept_in_register(shared_memory + header.plan_bytes);
    column.scratch = kept_in_register(shared_memory + header.plan_bytes + column_start);
  } else {
    column.profiles = argument.scratch_in_memory +
                      blockIdx.x * (header.profile_bytes + std::size_t{blockDim.y} * header.column_stride);
    column.scratch = column.profiles + column_start;
  }
  column.on_chip = OnChip;
  column.lanes = blockDim.x;
  column.shape = header.shape;
  column.stride = header.column_stride;
  follow_earlier_kernel();
  load_profiles<OnChip>(plan, header, column.profiles);

  const unsigned places = Form::groups ? header.tile_places : blockDim.y;
  // Threads that share a barrier take the same path through these loops. A thread that has nothing to do
  // finds all its ranges of levels empty.
#pragma unroll 1
  for (unsigned first = blockIdx.x * places; first < header.places; first += gridDim.x * places) {
    column.index = first + threadIdx.y;
    bool exists = column.index < header.places && (!Form::groups || threadIdx.y < places);
    if (Form::groups && exists && header.order != nullptr) {
      column.index = header.order[column.index];
      exists = static_cast<int>(column.index) >= 0;
    }
    column.lane = column.start = exists ? threadIdx.x : CudaColumn::idle;
    if (header.poisoned_bytes != 0) {
      CudaControlFrame{column}.fill(0, missing_bits(ScalarType::float64), 0, header.poisoned_bytes);
      column.barrier();
    }
    load_column<OnChip>(plan, header, column);
    column.barrier();
    int position = header.steps;
    StepHeader coming = read_plan<StepHeader>(plan, position);
#pragma unroll 1
    do {
      const StepHeader step = coming;
      const int arguments = position + static_cast<int>(sizeof(StepHeader));
      position = step.next;
      if (step.code >= 0) {
        run_stage<Pack<Stages...>>(step.code, column, plan + arguments);
      } else if (const int target = run_built_in<Form>(step, header, column, plan, arguments);
                 target != none) {
        position = target;
      }
      // The barrier hides the wait for the next header.
      coming = read_plan<StepHeader>(plan, position);
      column.barrier();
      if (step.stores == step.next && step.loads == none) continue;
      store_column(plan, step.stores, step.loads == none ? step.next : step.loads, column.index, column);
      if (step.loads != none) finish_copies();
      column.barrier();
      if (step.loads != none)
        start_loads<OnChip, 1>(plan, step.loads, step.next, header.longest_load, column);
    } while (position < header.end);
  }
}

}  // namespace fuse::detail
