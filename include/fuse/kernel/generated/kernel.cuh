// All that the source of a generated kernel uses, apart from its stages.
#pragma once

#include <fuse/kernel/control/steps.hpp>
#include <fuse/kernel/generated/frames.cuh>

namespace fuse::detail {

/// This stays out of line, so that a check adds little code to its kernel.
__noinline__ __device__ inline void report_failure(FailureTicket ticket, int check, unsigned column,
                                                   int level) {
  ticket.report(check, column, level);
}

/// Whether a check fails on this value.
template <class T>
__device__ __forceinline__ bool fails_check(T value) {
  return fails_check(scalar_type<T>, &value, 0);
}

/// Gives a loop's `turn`, and tells the compiler no more of it than that it lies between zero and `end`. The
/// compiler would otherwise keep several counters in registers, and yet not see which tests always hold.
__device__ __forceinline__ int turn_below(int end, int turn) {
#ifdef __CUDA_ARCH__
  asm("" : "+r"(turn));
#endif
  __builtin_assume(turn >= 0);
  __builtin_assume(turn < end);
  return turn;
}

__device__ __forceinline__ bool lies_in(CellRange rows, int k) { return k >= rows.begin && k < rows.end; }

}  // namespace fuse::detail
