// The rules that form and judge the Schur complement of an arrowhead matrix. ops/linear/arrowhead_solve.hpp
// explains the method, and the terms hub and spoke.
#pragma once

#include <fuse/kernel/linear/cancellation_stage.hpp>
#include <fuse/values/band_row.hpp>
#include <fuse/values/math.hpp>

namespace fuse::detail {

/// A row of the hub's Schur complement.
template <class Row>
struct ComplementRow {
  Row entries;
  /// The summed magnitudes of the terms that were subtracted from the hub's own block. To save a slot, the
  /// sign is a flag: it is negative if the rounding errors of those terms swamp the block. If they do not,
  /// the spokes' errors are too small to show in the hub's equation.
  typename Row::Part taken_off;
};

/// Subtracts the row `taken` from a row of the hub's `own` block. `taken_off` sums the magnitudes of the
/// terms in `taken`.
struct FormComplement {
  static constexpr int cost = 4;
  template <class Own, class Taken, class T>
  FUSE_HD auto operator()(const Own& own, const Taken& taken, T taken_off) const {
    T diagonal = 0;
    if constexpr (Own::first <= 0 && Own::last >= 0) diagonal = own[-Own::first];
    return ComplementRow<decltype(own - taken)>{
        own - taken, fuse::where(is_swamped(fuse::abs(diagonal), taken_off), -taken_off, taken_off)};
  }
};

/// Measures the cancellation in a spoke, which is `(side - product) / multiple`. The division changes no
/// ratio, and is left out. `share_of_side` is 1 if the right side also counts as a size of the spoke, and
/// otherwise 0.
struct FormDifference {
  static constexpr int cost = 4;
  template <class T>
  FUSE_HD Cancellation<T> operator()(T side, T product, T product_terms, T share_of_side) const {
    return {fuse::max(fuse::abs(side - product), share_of_side * fuse::abs(side)),
            fuse::abs(side) + product_terms};
  }
};

}  // namespace fuse::detail
