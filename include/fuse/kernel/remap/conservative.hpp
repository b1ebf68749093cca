// The trees that remap the means of cells. One finds where each cell of the target starts in the source, once
// for all fields, and the other averages a field over the source's cells that it overlaps.
//
// The overlaps are summed directly. A difference of two running integrals would need no loop, but would lose
// the digits of a thin cell or of a small value.
#pragma once

#include <cmath>
#include <limits>

#include <fuse/core/macros.hpp>
#include <fuse/kernel/remap/coordinate.hpp>
#include <fuse/kernel/remap/parabolas.hpp>

namespace fuse::detail {

/// A target cell reaches from `low` to `high` in the source's rising coordinate. It overlaps the source's
/// cells `first` to `last`, both of which have thickness if any cell does. `first` is -1 if it has no value.
template <class T>
struct Overlap {
  T low;
  T high;
  int first;
  int last;
  bool sound;
};

/// Finds the overlap of each cell between the faces `To` with the cells `Cells` between the faces `From`.
template <Outside Rule, class From, class Cells, class To>
struct FindOverlap : ReadsAnyLevel<Place::centers, From, Cells, To> {
  using Real = typename From::Value;
  using Value = Overlap<Real>;
  static constexpr int cost = 130;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    const CellRange cells = Cells::at(cursor.template child<1, From>(), 0);
    if (cells.end <= cells.begin) return {0, 0, -1, -1, Rule != Outside::fail};
    const auto from = rising_coordinate<From>(cursor, cells);
    const auto target = [&](int face) FUSE_DETAIL_FORCE_INLINE {
      return from.sign * To::at(cursor.template child<2, From, Cells>(), face);
    };
    const Real lower = target(k), upper = target(k + 1), start = from[from.first], finish = from[from.last];
    // A NaN has failed the check of its coordinate, whose message says more.
    if (!(fuse::is_finite(upper - lower) && start <= finish)) return {0, 0, -1, -1, true};
    // One test picks both, so that the faces of a cell without thickness each keep their own slopes.
    const Real low = fuse::where(upper < lower, upper, lower),
               high = fuse::where(upper < lower, lower, upper);

    const auto slack = end_slack * plain(fuse::max(fuse::abs(start), fuse::abs(finish)));
    if constexpr (Rule == Outside::missing) {
      if (low < start - slack || high > finish + slack) return {0, 0, -1, -1, true};
    } else if constexpr (Rule == Outside::fail) {
      const Real bottom = target(cursor.first()), top = target(cursor.template last<Place::faces>());
      if (fuse::abs(fuse::min(bottom, top) - start) > slack ||
          fuse::abs(fuse::max(bottom, top) - finish) > slack)
        return {0, 0, -1, -1, false};
    }

    // Past its ends, the source is continued by its outermost cells that have thickness.
    const int first = start == finish ? from.last - 1
                      : low < finish  ? from.first_past(fuse::max(low, start)) - 1
                                      : from.first_from(finish) - 1;
    const int last = from.first_from(fuse::min(high, finish)) - 1;
    const int first_cell = fuse::clamp(first, from.first, from.last - 1);
    return {low, high, first_cell, fuse::clamp(last, first_cell, from.last - 1), true};
  }

 private:
  /// Two columns of one depth may sum their thicknesses to ends that differ by about this share.
  static constexpr RealOf<Real> end_slack = 32 * std::numeric_limits<RealOf<Real>>::epsilon();
};

/// The mean over each of the `Overlaps` of the source's profile. That is the parabola through `Edges` in each
/// cell, or constant at `Means` if `Edges` is a zero. The outermost cells are flat in either case.
template <class From, class Cells, class Means, class Edges, class Overlaps>
struct MeanOverOverlap : Pointwise<From, Cells, Means, Edges, Overlaps> {
  using Value = typename Means::Value;
  static constexpr bool flat = is_zero_tree<Edges>;
  static constexpr Place place = Place::centers;
  static constexpr SlotReach reach =
      join_reach<AtAnyLevel<From>, Cells, AtAnyLevel<Means>, AtAnyLevel<Edges>, Overlaps>();
  static constexpr int cost = flat ? 70 : 160;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    const Overlap<Value> overlap = Overlaps::at(cursor.template child<4, From, Cells, Means, Edges>(), k);
    if (overlap.first < 0) return Value(NAN);
    const auto from = rising_coordinate<From>(cursor, Cells::at(cursor.template child<1, From>(), 0));
    if constexpr (is_dual<Value>) {
      if (fuse::max(overlap.low, from[from.first]) < fuse::min(overlap.high, from[from.last]))
        return mean_with_slivers(from, overlap);
    }
    if (overlap.first == overlap.last) return mean_within(from, overlap.first, overlap.low, overlap.high);

    Value sum = 0, least = Value(INFINITY), most = -Value(INFINITY), low = overlap.low;
    for (int cell = overlap.first; cell <= overlap.last; ++cell) {
      const Value high = cell == overlap.last ? overlap.high : from[cell + 1];
      if (high == low) continue;
      const Value part = mean_within(from, cell, low, high);
      sum += (high - low) / (overlap.high - overlap.low) * part;
      least = fuse::min(least, part);
      most = fuse::max(most, part);
      low = high;
    }
    // The weights add up to 1 only to rounding, which must not make a new extreme or change a constant.
    return trimmed(sum, least, most);
  }

 private:
  /// The same mean for a gradient, in which the overlaps of no thickness count, since they may grow. A face
  /// of the target that meets one of the source is taken to lie just past it, by both the cells beside it.
  template <class Coordinate>
  FUSE_HD static Value mean_with_slivers(const Coordinate& from, const Overlap<Value>& overlap) {
    const Value start = from[from.first], finish = from[from.last];
    const bool from_start = overlap.low <= start, to_finish = overlap.high >= finish;
    const int first = from_start ? from.first : overlap.first;
    const int last = (to_finish ? from.last : from.first_past(overlap.high)) - 1;
    Value sum = 0, low = overlap.low;
    // The first and the last turn are for what lies beyond the source, where its outermost cells continue.
    FUSE_DETAIL_KEEP_LOOP
    for (int cell = first - (from_start ? 1 : 0); cell <= last + (to_finish ? 1 : 0); ++cell) {
      const Value high = cell > last || (cell == last && !to_finish) ? overlap.high : from[cell + 1];
      const int source = cell < first ? overlap.first : (cell > last ? overlap.last : cell);
      sum += times_weight((high - low) / (overlap.high - overlap.low), mean_within(from, source, low, high));
      low = high;
    }
    return sum;
  }

  template <class Coordinate>
  FUSE_HD static Value mean_within(const Coordinate& from, int cell, [[maybe_unused]] Value low,
                                   [[maybe_unused]] Value high) {
    const Value mean = Means::at(from.cursor.template child<2, From, Cells>(), cell);
    if constexpr (flat) {
      return mean;
    } else {
      const CellEdges<Value> edges = Edges::at(from.cursor.template child<3, From, Cells, Means>(), cell);
      if (edges.lower == edges.upper) return mean;
      const Value base = from[cell], width = from[cell + 1] - base;
      return mean_of_part(mean, edges, (low - base) / width, (high - base) / width);
    }
  }
};

}  // namespace fuse::detail
