// The trees that check a coordinate, and the search along one.
//
// A remapping reads a *source* column and computes on a *target* column, which may have other levels. Its
// stages run on the target's grid, so the cells of the source come to them as a `CellRange`.
#pragma once

#include <cmath>

#include <fuse/core/macros.hpp>
#include <fuse/kernel/active_range.hpp>
#include <fuse/kernel/geometry/derived_grids.hpp>

namespace fuse::detail {

/// What a remapping does where the target lies outside the range of the source.
enum class Outside : unsigned char { nearest, linear, missing, fail };

/// The properties of a tree with values at the points of `P`, which reads its children at any level.
template <Place P, class... Children>
struct ReadsAnyLevel : Pointwise<Children...> {
  static constexpr Place place = P;
  static constexpr SlotReach reach = join_reach<AtAnyLevel<Children>...>();
};

/// Checks the coordinate that `Child` reads. It must never turn back from the way that leads from its first
/// point to its last. It must be finite, and leave room for sums of a few distances along it.
template <class Child>
struct SoundCoordinate : ReadsAnyLevel<Child::place, Child> {
  using Real = typename Child::Value;
  using Value = Checked<Real>;
  static constexpr int cost = 12;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    const Real value = Child::at(cursor, k);
    const Real under = Child::at(cursor, k > cursor.first() ? k - 1 : k);
    const Real first = Child::at(cursor, cursor.first());
    const Real last = Child::at(cursor, cursor.template last<Child::place>());
    // A NaN at the top gives the column no direction, and is reported at its own level.
    const bool turns = ((last < first) & (value > under)) | ((last >= first) & (value < under));
    const bool sound = is_finite(4 * (value - first)) & !turns;
    return {fuse::where(sound, value, Real(NAN)), sound};
  }
};

/// Checks a coordinate whose logarithm is wanted. A NaN passes, since it is not this check's concern.
struct CheckPositive {
  static constexpr int cost = 2;
  template <class T>
  FUSE_HD Checked<T> operator()(T value) const {
    const bool sound = !(value <= 0);
    return {fuse::where(sound, value, T(NAN)), sound};
  }
};

/// The coordinate of a source column at its points `first` to `last`. It is multiplied by `sign`, so that it
/// never falls with the level. The column must have a point.
template <class Coordinate, class C>
struct RisingCoordinate {
  using Real = typename Coordinate::Value;
  C cursor;
  int first;
  int last;
  Real sign;

  FUSE_HD Real operator[](int k) const { return sign * Coordinate::at(cursor, k); }

  /// The first point that lies past `value`, or `last + 1` if there is none.
  [[nodiscard]] FUSE_HD int first_past(Real value) const { return bisect<false>(value); }

  /// The first point that lies at `value` or past it, or `last + 1` if there is none.
  [[nodiscard]] FUSE_HD int first_from(Real value) const { return bisect<true>(value); }

 private:
  template <bool OrAt>
  [[nodiscard]] FUSE_HD int bisect(Real value) const {
    int begin = first, end = last + 1;
    while (begin < end) {
      const int middle = begin + (end - begin) / 2;
      const Real here = (*this)[middle];
      const bool found = OrAt ? here >= value : here > value;
      end = found ? middle : end;
      begin = found ? begin : middle + 1;
    }
    return begin;
  }
};

template <class Coordinate, class C>
FUSE_HD RisingCoordinate<Coordinate, C> rising_coordinate(C cursor, CellRange cells) {
  using Real = typename Coordinate::Value;
  const int last = cells.end_at(Coordinate::place) - 1;
  const bool falls = Coordinate::at(cursor, last) < Coordinate::at(cursor, cells.begin);
  return {cursor, cells.begin, last, falls ? Real(-1) : Real(1)};
}

}  // namespace fuse::detail
