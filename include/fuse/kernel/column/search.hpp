// The trees, rules and stages that count levels, search a column and find its extremes.
#pragma once

#include <limits>

#include <fuse/kernel/stage.hpp>
#include <fuse/kernel/vertical/stencil_tree.hpp>
#include <fuse/values/nan_rules.hpp>
#include <fuse/values/whole_sum.hpp>

namespace fuse::detail {

template <Place P>
struct LevelIndex : Pointwise<> {
  using Value = int;
  static constexpr Place place = P;

  template <class C>
  FUSE_HD static int at(C /*cursor*/, int k) {
    return k;
  }
};

struct OnlyNeighbour {
  static constexpr int cost = 0;
  template <class V, int Offset>
  FUSE_HD V operator()(const Neighbours<V, Offset, Offset>& x) const {
    return x[Offset];
  }
};

/// Keeps the first level that is not -1.
struct FirstFound {
  FUSE_HD int operator()(int /*found*/, int level) const { return level; }
  FUSE_HD static bool done(int found) { return found >= 0; }
};

template <class T>
inline constexpr T lowest_value =
    std::numeric_limits<T>::has_infinity ? T(-std::numeric_limits<T>::infinity())
                                         : std::numeric_limits<T>::lowest();

struct HighestOrNan {
  template <class T>
  FUSE_HD T operator()(T highest, T value) const {
    return max_or_nan(highest, value);
  }
};

/// The order in which the levels are compared does not show in the result, so all lanes take part.
template <class Tree>
struct ColumnMaxStage : StageOver<Tree, 1> {
  using Value = typename Tree::Value;
  static constexpr int cost = Tree::cost + 10;

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    const Cursor<Frame, false> cursor{frame};
    frame.reduce_levels(
        frame.first(), frame.template end<Tree::place>(), lowest_value<Value>,
        [&](int k) FUSE_DETAIL_FORCE_INLINE { return Tree::at(cursor, k); }, HighestOrNan{},
        // Adding zero makes -0 and +0 one value.
        [&](Value highest) FUSE_DETAIL_FORCE_INLINE {
          write_value<1>(cursor, Tree::slots, 0, static_cast<Value>(highest + 0));
        });
  }
};

struct CheckedInt {
  int value;
  bool fits;
};

struct NarrowToInt {
  static constexpr int cost = 4;
  FUSE_HD CheckedInt operator()(WholeSum sum) const {
    const long long total = sum.total();
    return {static_cast<int>(total), static_cast<int>(total) == total};
  }
};

/// The value at the height `z` between two points, which beyond the outermost are the same one.
struct BetweenPoints {
  static constexpr int cost = 20;
  template <class T>
  FUSE_HD T operator()(T z, T lower_z, T upper_z, T lower, T upper) const {
    if (z != z) return z;  // NOLINT(misc-redundant-expression): tests for NaN
    if (z <= lower_z || lower_z == upper_z) return lower;
    return part_way(lower, upper, (z - lower_z) / (upper_z - lower_z));
  }
};

}  // namespace fuse::detail
