// The trees that compute a derived grid's active levels, and that check its thicknesses or heights.
#pragma once

#include <cmath>

#include <fuse/core/macros.hpp>
#include <fuse/kernel/active_range.hpp>
#include <fuse/kernel/tree.hpp>
#include <fuse/values/dual_math.hpp>

namespace fuse::detail {

/// The range of those cells from `First` to `Last`, inclusive, that are already active in the parent grid.
template <class First, class Last>
struct NarrowedRange : Pointwise<First, Last> {
  using Value = CellRange;
  static constexpr Place place = Place::surface;

  template <class C>
  FUSE_HD static CellRange at(C cursor, int k) {
    const int first = fuse::max(First::at(cursor, k), cursor.first());
    const int last =
        fuse::min(Last::at(cursor.template child<1, First>(), k), cursor.template last<Place::centers>());
    return first <= last ? CellRange{first, last + 1} : CellRange{0, 0};
  }
};

/// A value, and whether it passed its check.
template <class Real>
struct Checked {
  Real value;
  bool sound;
};

/// Checks thicknesses on centres, or heights on faces. Both must be finite, a thickness must not be negative,
/// and a height must not lie below the one under it. A value that fails becomes NaN.
template <class Child>
struct SoundGeometry : Pointwise<Child> {
  using Real = typename Child::Value;
  using Value = Checked<Real>;
  static constexpr bool heights = Child::place == Place::faces;
  static constexpr SlotReach reach = reach_around<Child>(heights ? -1 : 0, 0);
  static constexpr int margin_bottom = Child::margin_bottom + (heights ? 1 : 0);
  static constexpr int cost = Child::cost + 4;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    const Real value = Child::at(cursor, k);
    const Real least = heights ? Child::at(cursor, C::interior || k > cursor.first() ? k - 1 : k) : 0;
    const bool sound = (value >= least) & is_finite(value);
    return {fuse::where(sound, value, Real(NAN)), sound};
  }
};

}  // namespace fuse::detail
