// The tree that transposes a band matrix, for reverse mode through a solve.
#pragma once

#include <fuse/kernel/tree.hpp>
#include <fuse/kernel/vertical/window.hpp>
#include <fuse/values/band_row.hpp>
#include <fuse/values/math.hpp>

namespace fuse::detail {

/// `Matrix` has its rows at `Rows`.
template <class Matrix, Place Rows>
struct TransposedBand : Pointwise<Matrix> {
  using Row = typename Matrix::Value;
  using Value = BandRow<typename Row::Part, -Row::last, -Row::first, LocationAt<Rows>>;
  static constexpr Place place = Row::From::place;
  static constexpr int extra = extra_rows(Rows, place, false);
  static constexpr SlotReach reach =
      reach_around<Matrix>(-largest(Row::last, -extra, 0), largest(-Row::first, 0));
  static constexpr int margin_bottom = largest(0, Row::last) + Matrix::margin_bottom;
  static constexpr int margin_top = largest(0, -Row::first - extra) + Matrix::margin_top;

  /// An entry outside the matrix is never used, and takes its value from the nearest row.
  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    Value row{};
    unrolled<Row::size>([&](int index) FUSE_DETAIL_FORCE_INLINE {
      const int level = k + Value::first + index;
      row[index] =
          Matrix::at(cursor, C::interior ? level
                                         : fuse::clamp(level, cursor.first(),
                                                       cursor.template last<Rows>()))[Row::size - 1 - index];
    });
    return row;
  }
};

}  // namespace fuse::detail
