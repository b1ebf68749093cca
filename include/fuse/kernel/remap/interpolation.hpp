// The trees that interpolate values at points. One finds where each point of the target lies in the source,
// once for all fields, and the other reads a field there.
#pragma once

#include <cmath>

#include <fuse/core/macros.hpp>
#include <fuse/kernel/geometry/log_ratio.hpp>
#include <fuse/kernel/remap/coordinate.hpp>
#include <fuse/values/nan_rules.hpp>

namespace fuse::detail {

/// A target lies `share` of the way from the source's point `lower` to its point `upper`. `lower` is -1 if
/// the target has no value.
template <class T>
struct Bracket {
  T share;
  int lower;
  int upper;
  bool sound;
};

/// Finds the bracket of each value of `To` in the coordinate `From`, whose cells `Cells` gives.
template <bool InLogarithm, Outside Rule, class From, class Cells, class To>
struct FindBracket : Pointwise<From, Cells, To> {
  using Real = typename From::Value;
  using Value = Bracket<Real>;
  static constexpr Place place = largest(To::place, Place::surface);
  static constexpr SlotReach reach = join_reach<AtAnyLevel<From>, Cells, To>();
  static constexpr int cost = To::cost + (InLogarithm ? 140 : 70);

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    const Value none{0, -1, -1, Rule != Outside::fail};
    const CellRange cells = Cells::at(cursor.template child<1, From>(), 0);
    if (cells.end <= cells.begin) return none;
    const auto from = rising_coordinate<From>(cursor, cells);
    const Real target = from.sign * To::at(cursor.template child<2, From, Cells>(), k);
    const Real start = from[from.first], finish = from[from.last];
    // An end that is NaN has failed its own check, whose message says more.
    if (!(start <= finish)) return {0, -1, -1, true};
    if (target >= start && target <= finish) {
      const int lower = fuse::max(from.first_past(target) - 1, from.first);
      return between(from, target, lower, fuse::min(lower + 1, from.last));
    }
    const bool before = target < start;
    if (Rule == Outside::missing || Rule == Outside::fail || !(before || target > finish)) return none;
    if (Rule == Outside::nearest || start == finish) {
      const int end = before ? from.first : from.last;
      return {0, end, end, true};
    }
    // Points that coincide give no slope, so the line goes through the outermost two that differ.
    const int upper =
        fuse::clamp(before ? from.first_past(start) : from.first_from(finish), from.first + 1, from.last);
    return between(from, target, upper - 1, upper);
  }

 private:
  template <class Coordinate>
  FUSE_HD static Value between(const Coordinate& from, Real target, int lower, int upper) {
    if (lower == upper) return {0, lower, upper, true};
    const Real low = from[lower], high = from[upper];
    if constexpr (InLogarithm) {
      const Real base = fuse::abs(low);
      return {log_ratio(fuse::abs(target), base) / log_ratio(fuse::abs(high), base), lower, upper, true};
    } else {
      return {(target - low) / (high - low), lower, upper, true};
    }
  }
};

/// The source's `Values` within each of the `Brackets`, which lie on the target.
template <class Values, class Brackets>
struct Interpolated : Pointwise<Values, Brackets> {
  using Value = typename Values::Value;
  static constexpr Place place = Brackets::place;
  static constexpr SlotReach reach = join_reach<AtAnyLevel<Values>, Brackets>();
  static constexpr int cost = 20;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    const Bracket<Value> bracket = Brackets::at(cursor.template child<1, Values>(), k);
    if (bracket.lower < 0) return Value(NAN);
    const Value lower = Values::at(cursor, bracket.lower), upper = Values::at(cursor, bracket.upper);
    const Value value = part_way(lower, upper, bracket.share);
    // Rounding could carry the result just past the upper value.
    const bool within = bracket.share >= 0 && bracket.share <= 1;
    return within ? trimmed(value, fuse::min(lower, upper), fuse::max(lower, upper)) : value;
  }
};

}  // namespace fuse::detail
