// Moves columns between device memory and scratch.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

#include <fuse/backends/cuda/frame.cuh>
#include <fuse/backends/cuda/packed_plan.hpp>

namespace fuse::detail {

/// Into shared memory the copy is asynchronous, so all of a column's inputs are in flight at once.
template <bool OnChip, class Word>
__device__ __forceinline__ void start_copy(std::byte* to, const std::byte* from) {
#if __CUDA_ARCH__ >= 800
  if constexpr (OnChip) {
    const auto shared = static_cast<unsigned>(__cvta_generic_to_shared(to));
    if constexpr (sizeof(Word) == 16) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared), "l"(from) : "memory");
    } else {
      asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(shared), "l"(from), "n"(sizeof(Word)) : "memory");
    }
    return;
  }
#endif
  *reinterpret_cast<Word*>(to) = *reinterpret_cast<const Word*>(from);
}

__device__ __forceinline__ void finish_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

__device__ __forceinline__ const Transfer& transfer_at(const std::byte* plan, int position) {
  return *reinterpret_cast<const Transfer*>(plan + position);
}

__device__ __forceinline__ std::byte* column_in_memory(const Transfer& transfer, unsigned column) {
  std::byte* address = transfer.memory + std::size_t{column} * static_cast<unsigned>(transfer.column_bytes);
  __builtin_assume(__isGlobal(address));
  return address;
}

/// By the whole block, once.
template <bool OnChip>
__device__ __forceinline__ void load_profiles(const std::byte* plan, const LaunchHeader& header, std::byte* profiles) {
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
#pragma unroll 1
  for (int position = 0; position < header.level_loads; position += sizeof(Transfer)) {
    const Transfer& transfer = transfer_at(plan, position);
#pragma unroll 1
    for (int byte = 16 * thread; byte < transfer.column_bytes; byte += 16 * blockDim.x * blockDim.y) {
      start_copy<OnChip, int4>(profiles + transfer.slot + byte, transfer.memory + byte);
    }
  }
  finish_copies();
  __syncthreads();
}

template <bool OnChip>
__device__ __forceinline__ void load_column(const std::byte* plan, const LaunchHeader& header, const CudaColumn& column) {
#pragma unroll 1
  for (int position = header.level_loads; position < header.surface_loads; position += sizeof(Transfer)) {
    const Transfer& transfer = transfer_at(plan, position);
    const std::byte* from = column_in_memory(transfer, column.index);
#pragma unroll 1
    for (int byte = 16 * column.start; byte < transfer.column_bytes; byte += 16 * column.lanes) {
      start_copy<OnChip, int4>(column.scratch + transfer.slot + byte, from + byte);
    }
  }
  // Each lane fetches a different surface value.
  constexpr int size = sizeof(Transfer);
#pragma unroll 1
  for (int position = header.surface_loads + size * column.start; position < header.steps; position += size * column.lanes) {
    const Transfer& transfer = transfer_at(plan, position);
    if (transfer.column_bytes == 8) {
      start_copy<OnChip, int2>(column.scratch + transfer.slot, column_in_memory(transfer, column.index));
    } else {
      start_copy<OnChip, int>(column.scratch + transfer.slot, column_in_memory(transfer, column.index));
    }
  }
  finish_copies();
}

__device__ __forceinline__ void store_column(const Transfer& transfer, const CudaColumn& column) {
  std::byte* to = column_in_memory(transfer, column.index);
  const std::byte* from = column.scratch + transfer.slot;
  if (transfer.column_bytes < 16) {
    if (4 * column.start < transfer.column_bytes) reinterpret_cast<int*>(to)[column.start] = reinterpret_cast<const int*>(from)[column.start];
    return;
  }
#pragma unroll 1
  for (int byte = 16 * column.start; byte < transfer.column_bytes; byte += 16 * column.lanes) {
    *reinterpret_cast<int4*>(to + byte) = *reinterpret_cast<const int4*>(from + byte);
  }
}

}  // namespace fuse::detail
