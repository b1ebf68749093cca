// What a thread of a generated kernel knows of its column, and how it keeps in step with its team.
#pragma once

#include <cstddef>

#include <fuse/kernel/generated/places.cuh>
#include <fuse/kernel/generated/team_shape.hpp>
#include <fuse/kernel/launch_argument.hpp>

namespace fuse::detail {

template <TeamShape Shape>
struct Team {
  static constexpr int lanes = Shape.lanes;
  static constexpr int group = Shape.group;
  static constexpr int stride = Shape.stride;
  static constexpr bool sideways = Shape.sideways;
  static constexpr bool unrolled = Shape.unrolled;
  /// Whether all the threads of a warp come to every turn of a loop over the levels.
  static constexpr bool warp_keeps_together = Shape.unrolled && lanes >= warp_size && !sideways;

  /// `memory` is the block's shared memory. A block takes one tile, unless its scratch is in device memory.
  template <int Capacity>
  __device__ __forceinline__ Team(const ArgumentOfSize<Capacity>& argument, std::byte* memory, unsigned tile)
      : lane(static_cast<int>((sideways ? threadIdx.x / Shape.columns : threadIdx.x) % lanes)),
        place(sideways ? threadIdx.x % Shape.columns : of_warp(threadIdx.x / lanes)),
        column(tile * Shape.places + place),
        has_column(column < argument.header.places && place < Shape.places) {
    if constexpr (Shape.ordered) {
      column = has_column ? argument.header.order[column] : -1;
      has_column = static_cast<int>(column) >= 0;
    }
    if constexpr (Shape.on_chip) {
      memory += Shape.profile_bytes;
    } else {
      memory = argument.scratch_in_memory + std::size_t{blockIdx.x} * Shape.columns * stride;
    }
    memory += std::size_t{place / interleaved * interleaved} * stride;
    wide_scratch = own_part(memory + place % interleaved * sizeof(double));
    narrow_scratch = own_part(memory + place % interleaved * sizeof(float));
  }

  /// Tells the compiler that all the threads of a warp have this number, if they share a column. It can then
  /// keep what follows from it in the warp's own registers, and knows that they branch together.
  __device__ __forceinline__ static unsigned of_warp(unsigned number) {
    return lanes >= warp_size ? __shfl_sync(~0U, number, 0) : number;
  }

  /// Hides how an address in device memory came about. The compiler would otherwise merge its parts with each
  /// slot's offset, and hold all those sums in registers, where an instruction can add the offset for free.
  __device__ __forceinline__ static std::byte* own_part(std::byte* address) {
#ifdef __CUDA_ARCH__
    if constexpr (!Shape.on_chip) {
      asm("" : "+l"(address));
      __builtin_assume(__isGlobal(address));
    }
#endif
    return address;
  }

  /// With a thread for each column, the columns of a warp lie side by side at each level of a slot.
  static constexpr int interleaved = lanes == 1 ? warp_size : 1;

  int lane;
  unsigned place;
  unsigned column;
  bool has_column;
  /// Where the thread's first slot would start, for values of eight bytes and of four.
  std::byte* wide_scratch;
  std::byte* narrow_scratch;
  /// Within a loop over an extra axis: where the current chunk starts, and the length of the axis.
  int first_point = 0;
  int points = 0;

  /// A team that has no column at all leaves before its first step.
  [[nodiscard]] __device__ __forceinline__ bool exists() const { return !Shape.has_gaps() || has_column; }

  /// `offset` is that of the slot in a lone column.
  template <class T>
  [[nodiscard]] __device__ __forceinline__ ValuePlace slot(int offset) const {
    return {(sizeof(T) == 8 ? wide_scratch : narrow_scratch) + std::size_t{1} * offset * interleaved,
            interleaved * sizeof(T), Holder::memory};
  }

  __device__ __forceinline__ static void barrier() {
    if constexpr (Shape.is_block()) {
      __syncthreads();
    } else if constexpr (lanes > 1) {
      __syncwarp();
    }
  }

  __device__ __forceinline__ static void group_barrier() { __syncthreads(); }

  /// Whether the condition holds for any thread of the team.
  __device__ __forceinline__ static bool for_any(bool condition) {
    if constexpr (Shape.is_block()) return __syncthreads_or(condition) != 0;
    return lanes > 1 ? __any_sync(~0U, condition) != 0 : condition;
  }

  /// The same, for a condition on which all the lanes of a column agree.
  __device__ __forceinline__ static bool for_any_column(bool condition) {
    return Shape.has_one_column() ? condition : for_any(condition);
  }

  /// Whether this thread's column is among those that `for_any_column` has just let in.
  __device__ __forceinline__ static bool takes_part(bool condition) {
    return Shape.has_one_column() || condition;
  }

  template <class T>
  __device__ __forceinline__ void prefetch_slot(int offset, int index) const {
    if constexpr (!Shape.on_chip) prefetch(&slot<T>(offset).template at<T>(index));
  }

  /// `chunk` is the current one of an array, which has so many `bytes` and `width` points.
  __device__ __forceinline__ void prefetch_next_chunk(ValuePlace chunk, int bytes, int width) const {
    constexpr int line = 128;
    if (first_point + width >= points) return;
    for (int byte = lane * line; byte < bytes; byte += lanes * line) prefetch(chunk.start + bytes + byte);
  }

  /// Fills a slot with missing values, which only tests ask for.
  template <class T>
  __device__ __forceinline__ void poison(int offset, int count) const {
    for (int index = lane; index < count; index += lanes)
      slot<T>(offset).template at<T>(index) = missing_value<T>();
  }
};

}  // namespace fuse::detail
