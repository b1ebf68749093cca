// Runs one stage in one column on the CPU: a vector loop over the interior, with the ends apart.
#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>

#include <fuse/backends/stage_table.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/expr/tree.hpp>

// A stage's outputs never overlap its inputs.
#if defined(__CUDA_ARCH__)
#define FUSE_DETAIL_INDEPENDENT_ITERATIONS
#elif defined(__clang__)
#define FUSE_DETAIL_INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define FUSE_DETAIL_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

namespace fuse::detail {

/// Its functions are host-device only because the stages that call them are.
template <int Slots>
struct CpuFrame {
  std::byte* slots[Slots];
  const std::byte* constants;
  ColumnRows column_rows;

  template <class T, bool Profile>
  [[nodiscard]] FUSE_HD T read(int slot, int k) const {
    return reinterpret_cast<const T*>(slots[slot])[k];
  }

  template <class T>
  FUSE_HD void write(int slot, int k, T value) const {
    reinterpret_cast<T*>(slots[slot])[k] = value;
  }

  template <class T>
  [[nodiscard]] FUSE_HD const T& constant(int byte) const {
    return *reinterpret_cast<const T*>(constants + byte);
  }

  template <Place P>
  [[nodiscard]] FUSE_HD int rows() const {
    return column_rows.at<P>();
  }

  template <class Body>
  FUSE_HD void serially(const Body& body) const {
    body();
  }

  template <class Tree, class Body>
  FUSE_HD void for_levels(int begin, int end, const Body& body) const {
    // Whole vectors only, so that no scalar remainder is compiled or run: the last one overlaps those before
    // it. Nobody can tell, except a user's function, which is therefore left to the compiler's own remainder
    // loops.
    constexpr int width =
        Tree::calls_user ? 1 : (std::is_same_v<RealOf<typename Tree::Value>, double> ? 4 : 8);
    int first = begin + largest(Tree::margin_bottom - Tree::undefined_bottom, 0);
    int last = end - largest(Tree::margin_top - Tree::undefined_top, 0);
    if (last - first < width) first = last = end;
    for (int start = first; start < last;) {
      if (last - start < width) start = last - width;
      const int count = (last - start) & -width;
      FUSE_DETAIL_INDEPENDENT_ITERATIONS
      for (int i = 0; i < count; ++i) body(std::true_type{}, start + i);
      start += count;
    }
    for (int k = begin == first ? last : begin; k < end; k = k + 1 == first ? last : k + 1)
      body(std::false_type{}, k);
  }
};

template <class Stage>
__attribute__((flatten)) void run_stage_on_cpu(std::byte* const* slots, const std::byte* constants,
                                               ColumnRows rows) {
  // In a local copy, the compiler can see that no store changes the addresses.
  CpuFrame<Stage::slots> frame;
  std::memcpy(static_cast<void*>(frame.slots), static_cast<const void*>(slots), sizeof frame.slots);
  frame.constants = constants;
  frame.column_rows = rows;
  Stage::run(frame);
}

}  // namespace fuse::detail
