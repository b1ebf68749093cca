// CUDA's built-in names, with which the host's compiler takes the source of a generated kernel as it is.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "emulation/thread.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are CUDA's
#define __device__
#define __global__
#define __shared__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __align__(bytes)
#define __launch_bounds__(threads, blocks)
#define __builtin_assume(condition)
#define threadIdx (running_thread->thread)
#define blockIdx (running_thread->block)
#define gridDim (running_thread->blocks)
#define shared_memory (*shared_memory_of_block)

inline const fuse::testing::EmulatedThread* running_thread;

namespace fuse::detail {
// The kernel declares this as its shared memory.
extern "C" {
inline std::byte (*shared_memory_of_block)[];
}
}  // namespace fuse::detail

[[noreturn]] inline void __trap() { std::abort(); }
inline void __syncwarp() { running_thread->meet(~0U, 0, 0); }
inline void __syncthreads() { running_thread->meet(0, 0, 0); }
inline int __any_sync(unsigned lanes, bool condition) {
  return static_cast<int>(running_thread->meet(lanes, condition ? 1 : 0, -1));
}
inline int __syncthreads_or(bool condition) { return __any_sync(0, condition); }

template <class T>
T __ldg(const T* address) {
  return *address;
}

template <class T>
T __shfl_xor_sync(unsigned lanes, T value, int partner) {
  std::uint64_t word = 0;
  std::memcpy(&word, &value, sizeof value);
  word = running_thread->meet(lanes, word, partner);
  std::memcpy(&value, &word, sizeof value);
  return value;
}

template <class T>
T __shfl_sync(unsigned lanes, T value, int lane) {
  return __shfl_xor_sync(lanes, value, static_cast<int>(threadIdx.x % 32) ^ lane);
}

template <class T>
T __shfl_down_sync(unsigned lanes, T value, int distance) {
  const int own = static_cast<int>(threadIdx.x % 32), other = own + distance;
  return __shfl_sync(lanes, value, other >= 0 && other < 32 ? other : own);
}

template <class T>
T __shfl_up_sync(unsigned lanes, T value, int distance) {
  return __shfl_down_sync(lanes, value, -distance);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

/// As CUDA does, this copies only as much of the argument as the kernel declares.
template <class Argument>
void run_emulated(void (*kernel)(Argument), const fuse::testing::EmulatedThread& thread,
                  const void* argument) {
  running_thread = &thread;
  fuse::detail::shared_memory_of_block = thread.shared;
  Argument copy;
  std::memcpy(static_cast<void*>(&copy), argument, sizeof copy);
  kernel(copy);
}
