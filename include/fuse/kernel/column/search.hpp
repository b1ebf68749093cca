// The trees, rules and stages that count levels, search a column and find its extremes.
#pragma once

#include <limits>

#include <fuse/kernel/per_point.hpp>
#include <fuse/kernel/stage.hpp>
#include <fuse/kernel/vertical/window.hpp>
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

/// The rule of `shift`, whose window holds a single value.
struct OnlyNeighbour {
  static constexpr int cost = 0;
  template <class V, int Offset>
  FUSE_HD V operator()(const Neighbours<V, Offset, Offset>& x) const {
    return x[Offset];
  }
};

/// The function of a fold that stops at the first level which is not -1.
struct FirstFound {
  FUSE_HD int operator()(int /*found*/, int level) const { return level; }
  FUSE_HD static bool done(int found) { return found >= 0; }
};

/// Minus infinity, or the lowest number of a type that has no infinity.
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

/// Finds a column's highest value. The order of the comparisons does not show in the result, so the lanes can
/// share the levels.
template <class Tree>
struct ColumnMaxStage : StageOver<Tree, 1> {
  using Value = typename Tree::Value;
  static constexpr int cost = Tree::cost + 10;
  static constexpr bool takes_batches = Tree::width == 1;

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    using C = Cursor<Frame, false>;
    const int end = frame.template end<Tree::place>();
    if constexpr (C::in_batch) {
      ScalarsPerPoint<Value, Frame::most_lanes> highest;
      frame.template serially<1>(
          [&](int lane) FUSE_DETAIL_FORCE_INLINE { highest.set(lane, Value{lowest_value<Value>}); });
      for (int k = frame.first(); k < end; ++k) {
        frame.template serially<1>([&](int lane) FUSE_DETAIL_FORCE_INLINE {
          highest.set(lane, HighestOrNan{}(highest.get(lane), Tree::at(C{frame, lane}, k)));
        });
      }
      frame.template serially<1>([&](int lane)
                                     FUSE_DETAIL_FORCE_INLINE { write(C{frame, lane}, highest.get(lane)); });
    } else {
      const C cursor{frame};
      frame.reduce_levels(
          frame.first(), end, lowest_value<Value>,
          [&](int k) FUSE_DETAIL_FORCE_INLINE { return Tree::at(cursor, k); }, HighestOrNan{},
          [&](Value highest) FUSE_DETAIL_FORCE_INLINE { write(cursor, highest); });
    }
  }

 private:
  /// Adding zero makes -0 and +0 one value.
  template <class C>
  FUSE_HD static void write(C cursor, Value highest) {
    write_value<1>(cursor, Tree::slots, 0, static_cast<Value>(highest + 0));
  }
};

/// An int, and whether the number that it was made from fits one. The stage that writes it fails if not.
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

/// Interpolates linearly to the height `z` between two points. Beyond the outermost point of a column, both
/// of them are that point.
struct BetweenPoints {
  static constexpr int cost = 20;
  template <class T>
  FUSE_HD T operator()(T z, T lower_z, T upper_z, T lower, T upper) const {
    if (z != z) return z;  // NOLINT(misc-redundant-expression): tests for NaN
    // At the lower point itself, a gradient needs the slope of the line.
    if ((is_dual<T> ? z < lower_z : z <= lower_z) || lower_z == upper_z) return lower;
    return part_way(lower, upper, (z - lower_z) / (upper_z - lower_z));
  }
};

}  // namespace fuse::detail
