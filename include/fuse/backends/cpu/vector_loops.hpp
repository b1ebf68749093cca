// What the CPU's two frames share of their loops.
#pragma once

#include <cstddef>
#include <cstring>

#include <fuse/core/macros.hpp>
#include <fuse/kernel/tree.hpp>

// These tell the compiler that a loop can be vectorised, which holds because a stage's outputs never overlap
// its inputs. The second also keeps a loop over a chunk from being unrolled before the vectoriser sees it.
#if defined(__CUDA_ARCH__)
#define FUSE_DETAIL_INDEPENDENT_ITERATIONS
#define FUSE_DETAIL_INDEPENDENT_POINTS
#elif defined(__clang__)
#define FUSE_DETAIL_INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#define FUSE_DETAIL_INDEPENDENT_POINTS FUSE_DETAIL_INDEPENDENT_ITERATIONS
#else
#define FUSE_DETAIL_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#define FUSE_DETAIL_INDEPENDENT_POINTS _Pragma("GCC ivdep") FUSE_DETAIL_GCC_UNROLL(1)
#endif

namespace fuse::detail {

/// How many of the levels at which the tree is defined need its code for boundaries.
template <class Tree>
inline constexpr int bottom_margin = largest(Tree::margin_bottom - Tree::undefined_bottom, 0);
template <class Tree>
inline constexpr int top_margin = largest(Tree::margin_top - Tree::undefined_top, 0);
template <class Tree>
inline constexpr bool has_ends = bottom_margin<Tree> + top_margin<Tree> > 0;

template <class Tree>
FUSE_HD bool is_in_margin(int k, int begin, int end) {
  return k < begin + bottom_margin<Tree> || k >= end - top_margin<Tree>;
}

/// A copy of a stage's constants on the stack, unless they are many. The compiler can see that no store
/// changes it, and so takes its loads out of the loops.
template <int Bytes>
struct HeldConstants {
  static constexpr bool fits = Bytes > 0 && Bytes <= 128;
  alignas(constant_alignment) std::byte copy[fits ? Bytes : 1];

  FUSE_DETAIL_FORCE_INLINE const std::byte* hold(const std::byte* constants) {
    if constexpr (fits) return static_cast<const std::byte*>(std::memcpy(copy, constants, Bytes));
    return constants;
  }
};

}  // namespace fuse::detail
