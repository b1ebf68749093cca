// The stage that judges variables which are found from a solution by subtraction. If a difference is far
// smaller than its terms, their rounding errors *swamp* it, and too few of its digits are right.
#pragma once

#include <cmath>
#include <cstddef>
#include <utility>

#include <fuse/kernel/linear/solve_accuracy.hpp>
#include <fuse/kernel/stage.hpp>

namespace fuse::detail {

/// The magnitude of a variable at one point, and the summed magnitudes of the terms that it is made of.
template <class T>
struct Cancellation {
  T size;
  T terms;
};

/// Whether the rounding errors of `terms` are more than a value of `size` is allowed. A NaN does not count as
/// swamped.
template <class T>
FUSE_HD bool is_swamped(T size, T terms) {
  using Real = RealOf<T>;
  return 4 * rounding<Real> / solve_tolerance<Real> * terms >
         size + negligible_error<Real> / solve_tolerance<Real>;
}

/// Each of the `Differences` is a tree of `Cancellation`s. A column fails if the tree `Matters` is true at
/// some level, and the largest terms of one difference swamp its largest size. The stage has two outputs: a
/// factor that is 1, or NaN where the column fails, and a flag that is true if there is nothing to report.
template <class Real, class Matters, class... Differences>
struct CancellationStage : StageOver<Pointwise<Matters, Differences...>, 2> {
  static constexpr int width = CancellationStage::StageOver::width;
  /// Most columns stop after the first test.
  static constexpr int cost = Matters::cost + 2;
  static constexpr bool takes_batches = width == 1;
  using Result = Read<Real, Place::surface, 0, 0, false, width>;

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    run(frame, std::index_sequence_for<Differences...>{});
  }

 private:
  /// Two quick tests, which all lanes share, rule out a failure in nearly every column. Only the other
  /// columns get the exact test, in one lane.
  template <class Frame, std::size_t... I>
  FUSE_HD static void run(const Frame& frame, std::index_sequence<I...> /*differences*/) {
    using C = Cursor<Frame, false>;
    frame.template serially<width>([&](int point)
                                       FUSE_DETAIL_FORCE_INLINE { conclude(C{frame, point}, true); });
    int found = 0;
    for_each_point<Widen<width, Matters>>(
        frame, [&](auto cursor, int k) FUSE_DETAIL_FORCE_INLINE { found |= Matters::at(cursor, k) ? 1 : 0; });
    if (!frame.for_any(found != 0)) return;
    if (!frame.for_any((is_near_failing<I + 1, Differences>(frame) || ...))) return;
    frame.template serially<width>([&](int point) {
      const C cursor{frame, point};
      if (matters(cursor) &&
          (fails<Differences>(cursor.template child<I + 1, Matters, Differences...>()) || ...))
        conclude(cursor, false);
    });
  }

  template <class C>
  FUSE_HD static void conclude(C cursor, bool sound) {
    write_value<width>(cursor, CancellationStage::inputs, 0, sound ? Real(1) : Real(NAN));
    write_value<width>(cursor, CancellationStage::inputs + 1, 0, sound);
  }

  /// Compares the terms at each level with the size at that level. That size is no more than the largest, so
  /// a column that passes here cannot fail.
  template <std::size_t Index, class Tree, class Frame>
  FUSE_HD static bool is_near_failing(const Frame& frame) {
    int found = 0;
    for_each_point<Widen<width, Tree>>(frame, [&](auto cursor, int k) FUSE_DETAIL_FORCE_INLINE {
      const Cancellation<Real> here = Tree::at(cursor.template child<Index, Matters, Differences...>(), k);
      found |= is_swamped(here.size, 2 * here.terms) ? 1 : 0;
    });
    return found != 0;
  }

  template <class C>
  FUSE_HD static bool matters(C cursor) {
    bool found = false;
    FUSE_DETAIL_KEEP_LOOP
    for (int k = cursor.first(); k <= cursor.template last<Matters::place>(); ++k)
      found |= Matters::at(cursor, k);
    return found;
  }

  template <class Tree, class C>
  FUSE_HD static bool fails(C cursor) {
    Cancellation<Real> highest{};
    FUSE_DETAIL_KEEP_LOOP
    for (int k = cursor.first(); k <= cursor.template last<Tree::place>(); ++k) {
      const Cancellation<Real> here = Tree::at(cursor, k);
      highest = {fuse::max(highest.size, here.size), fuse::max(highest.terms, here.terms)};
    }
    return is_swamped(highest.size, highest.terms);
  }
};

}  // namespace fuse::detail
