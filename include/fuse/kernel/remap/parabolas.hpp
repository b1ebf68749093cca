// The trees that fit a monotone parabola to each cell of a source column, by the piecewise parabolic method
// of Colella and Woodward (1984, J. Comput. Phys. 54, 174-201).
//
// Cells without thickness are passed over, so a cell's *neighbours* are the nearest cells that have some. The
// formulas are arranged so that they divide a thickness only by a larger one, and only once for all fields.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/kernel/remap/coordinate.hpp>
#include <fuse/values/nan_rules.hpp>

namespace fuse::detail {

/// A cell's neighbours and weights. A cell stands in for a neighbour that it lacks, and a cell without
/// thickness lacks both.
template <class T>
struct CellWeights {
  int below;
  int above;
  /// The change across the cell is the sum of these times the steps from the neighbour below and to the one
  /// above.
  T by_step_below;
  T by_step_above;
  /// The upper edge exceeds the cell's mean by the sum of these times the step to the neighbour above, the
  /// change across the cell, and the change across that neighbour.
  T edge_by_step;
  T edge_by_own;
  T edge_by_next;
};

/// Finds the weights from the coordinate that `Faces` reads. It runs on the source's grid.
template <class Faces>
struct FindCellWeights : ReadsAnyLevel<Place::centers, Faces> {
  using Real = typename Faces::Value;
  using Value = CellWeights<Real>;
  static constexpr int cost = 160;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    const auto faces =
        rising_coordinate<Faces>(cursor, {cursor.first(), cursor.template last<Place::centers>() + 1});
    const auto width = [&](int cell) FUSE_DETAIL_FORCE_INLINE { return faces[cell + 1] - faces[cell]; };
    Value weights{k, k, 0, 0, 0, 0, 0};
    const Real own = width(k);
    if (!(own > 0)) return weights;
    weights.below = neighbour_below(faces, k);
    weights.above = neighbour_above(faces, k);
    if (weights.above == k) return weights;

    const int far_cell = neighbour_above(faces, weights.above);
    const bool has_below = weights.below != k, has_far = far_cell != weights.above;
    const Real below = width(weights.below), above = width(weights.above), far = width(far_cell);
    const Real share = own / (own + above);
    if (has_below) {
      const Real three = below + own + above;
      weights.by_step_below = own / (below + own) * ((own + 2 * above) / three);
      weights.by_step_above = share * ((2 * below + own) / three);
    }
    // The edge comes from the cubic through four cells. Where one of the outer two is lacking, it comes from
    // the parabola through the other three, which is the limit for an outer cell of infinite thickness.
    const Real four = below + own + above + far;
    const Real lower_pair = !has_far ? Real(0) : (has_below ? (below + own) / four : Real(1));
    const Real upper_pair = !has_below ? Real(0) : (has_far ? (above + far) / four : Real(1));
    const Real next = own / (2 * own + above) * lower_pair;
    weights.edge_by_next = -next;
    weights.edge_by_own = above / (2 * above + own) * upper_pair;
    weights.edge_by_step = share + 2 * (1 - share) * next - 2 * share * weights.edge_by_own;
    return weights;
  }

 private:
  template <class Coordinate>
  FUSE_HD static int neighbour_below(const Coordinate& faces, int cell) {
    if (cell == faces.first) return cell;
    const int found = faces[cell - 1] < faces[cell] ? cell - 1 : faces.first_from(faces[cell]) - 1;
    return found >= faces.first && found < cell ? found : cell;
  }

  template <class Coordinate>
  FUSE_HD static int neighbour_above(const Coordinate& faces, int cell) {
    if (cell + 1 == faces.last) return cell;
    const int found = faces[cell + 2] > faces[cell + 1] ? cell + 1 : faces.first_past(faces[cell + 1]) - 1;
    return found > cell && found < faces.last ? found : cell;
  }
};

/// Whether both are positive or both negative. Their product could underflow.
template <class T>
FUSE_HD bool have_one_sign(T a, T b) {
  return ((a > 0) & (b > 0)) | ((a < 0) & (b < 0));
}

template <class T>
FUSE_HD T clamp_between(T value, T a, T b) {
  return fuse::clamp(value, fuse::min(a, b), fuse::max(a, b));
}

/// The change of `Means` across each cell. It is at most twice the step to either neighbour, and is zero at
/// an extreme.
template <class Means, class Weights>
struct LimitedChange : ReadsAnyLevel<Place::centers, Means, Weights> {
  using Value = typename Means::Value;
  static constexpr int cost = 24;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    const CellWeights<Value> weights = Weights::at(cursor.template child<1, Means>(), k);
    const Value mean = Means::at(cursor, k);
    const Value below = mean - Means::at(cursor, weights.below),
                above = Means::at(cursor, weights.above) - mean;
    const Value change = weights.by_step_below * below + weights.by_step_above * above;
    const Value limit = 2 * fuse::min(fuse::abs(below), fuse::abs(above));
    return have_one_sign(below, above) ? fuse::clamp(change, -limit, limit) : Value(0);
  }
};

/// The values of a cell's parabola at its two faces. With the cell's mean, they define it.
template <class T>
struct CellEdges {
  T lower;
  T upper;
};

/// Finds edges that lie between the neighbours' means, and between which the parabola is monotone. A cell
/// that is an extreme, or lacks a neighbour, is flat.
template <class Means, class Weights, class Changes>
struct FindCellEdges : ReadsAnyLevel<Place::centers, Means, Weights, Changes> {
  using Real = typename Means::Value;
  using Value = CellEdges<Real>;
  static constexpr int cost = 60;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    const Real mean = Means::at(cursor, k);
    const int below = Weights::at(cursor.template child<1, Means>(), k).below;
    const Real lower = below == k ? mean : upper_edge(cursor, below), upper = upper_edge(cursor, k);
    const Real fall = mean - lower, rise = upper - mean;
    if (!have_one_sign(fall, rise) || !is_finite(fall + rise)) return {mean, mean};
    // An edge more than twice as far from the mean as the other would make the parabola turn within the cell.
    return {clamp_between(mean - 2 * rise, lower, mean), clamp_between(mean + 2 * fall, mean, upper)};
  }

 private:
  template <class C>
  FUSE_HD static Real upper_edge(C cursor, int cell) {
    const CellWeights<Real> weights = Weights::at(cursor.template child<1, Means>(), cell);
    const C changes = cursor.template child<2, Means, Weights>();
    const Real mean = Means::at(cursor, cell), next = Means::at(cursor, weights.above);
    const Real excess = weights.edge_by_step * (next - mean) +
                        weights.edge_by_own * Changes::at(changes, cell) +
                        weights.edge_by_next * Changes::at(changes, weights.above);
    return clamp_between(mean + excess, mean, next);
  }
};

/// The mean of a cell's parabola from `start` to `finish`, which count from 0 at its lower face to 1 at its
/// upper. Over the whole cell it is exactly the cell's mean.
template <class T>
FUSE_HD T mean_of_part(T mean, CellEdges<T> edges, T start, T finish) {
  const T sum = start + finish, squares = start * sum + finish * finish;
  const T excess = (mean - edges.lower) * (2 * sum - 1 - squares) + (edges.upper - mean) * (squares - sum);
  return trimmed(mean + excess, fuse::min(edges.lower, edges.upper), fuse::max(edges.lower, edges.upper));
}

}  // namespace fuse::detail
