// The rules of the line search in Newton's method. time/line_search.hpp defines the weight of an equation.
#pragma once

#include <fuse/kernel/time/error_norm.hpp>
#include <fuse/values/small_matrix.hpp>

namespace fuse::detail {

/// A residual that is below this share of its equation's weight may be nothing but rounding.
template <class T>
inline constexpr T rounding_level = 64 * rounding<T>;

/// The size of a residual over the weight of its equation. An equation without weight counts only if its
/// residual is not finite. A residual that has changed by more than its `earlier` size counts double, which
/// breaks cycles of steps that overshoot a root.
struct WeightedResidual {
  static constexpr int cost = 20;
  template <class V, class T>
  FUSE_HD T operator()(const V& residual, const V& earlier, T weight) const {
    const T size = size_at_point(residual);
    const T factor = size_at_point(residual - earlier) > size_at_point(earlier) ? T(2) : T(1);
    return fuse::where(weight > 0, factor, T(0)) * (size / fuse::where(weight > 0, weight, T(1)));
  }
};

/// The progress of one column's line search.
template <class T>
struct Search {
  /// The share of the step to try, or the one that was taken.
  T share;
  /// The largest share with a finite residual so far, or 0.
  T longest;
  int tries;
  /// Whether the last try was hardly worse than no step.
  bool close;
  /// Whether the search has ended.
  bool over;
};

/// Ends the search, or picks a shorter share to try. `before` and `after` are the weighted residuals before
/// the step and at the last try. `error` is the whole step over its tolerance, and is NaN if the solve has
/// failed.
struct Shorten {
  static constexpr int cost = 20;
  /// The try after this one is taken, whatever its residual.
  static constexpr int most_tries = 40;

  template <class T>
  FUSE_HD Search<T> operator()(Search<T> search, T before, T after, T error) const {
    const bool finite = fuse::is_finite(after), solve_failed = !(error >= 0);
    const bool good = finite && (after <= before || after <= rounding_level<T> || error <= 1);
    if (good || solve_failed || search.tries >= most_tries) return {search.share, 0, 0, false, true};
    const T longest = finite ? fuse::max(search.longest, search.share) : search.longest;
    const bool close = after <= T(1.001) * before;
    // With an approximate Jacobian it can happen that no part of a step is better, and yet the iteration
    // converges. So the search gives up, and takes the longest share whose residual was finite.
    if ((close && search.close) || search.tries + 1 == most_tries)
      return {longest, longest, most_tries, false, false};
    // The usual factor is not quite a half. The step for a square root mirrors its argument, and half of it
    // would land on 0.
    const T factor = search.tries >= 14 ? T(1) / 256 : (finite && after > 16 * before ? T(0.24) : T(0.49));
    return {search.share * factor, longest, search.tries + 1, close, false};
  }
};

}  // namespace fuse::detail
