// Shortens a step of Newton's method that makes the residual worse, or lands on NaN.
#pragma once

#include <fuse/expr/loops.hpp>
#include <fuse/time/state_algebra.hpp>
#include <fuse/time/step_matrix.hpp>

namespace fuse::detail {

/// The variables of one iteration, which goes from `base` to `base - step` or part of the way.
template <class S>
struct Iterate {
  explicit Iterate(const S& state)
      : unknowns(state),
        base(scratch_like(state, " (last iterate)")),
        step(scratch_like(state, " (correction)")),
        before(scratch_like(state, " (last residual)")),
        after(scratch_like(state, " (residual)")),
        unexplained(scratch_like(state, " (unexplained)")) {}

  /// The point that lies `share` of the way along the step.
  template <class Share>
  [[nodiscard]] auto along(const Share& share) const {
    return map_leaves(base, [&](const auto& x, const auto& change) { return x - share * change; }, step);
  }

  S unknowns;
  S base;
  S step;
  /// The residuals at `base` and at `unknowns`.
  S before;
  S after;
  /// What is left of `after` where nudging the unknowns has hardly changed it.
  S unexplained;
};

/// A residual that is below this share of its equation's weight may be nothing but rounding.
template <class T>
inline constexpr T rounding_level = 64 * rounding_unit<T>;

/// The size of a residual over the weight of its equation. An equation without weight counts only if its
/// residual is not finite. A step that overshoots counts double, which breaks cycles around a root.
struct WeightedResidual {
  static constexpr int cost = 20;
  template <class V, class T>
  FUSE_HD T operator()(const V& residual, const V& earlier, T weight) const {
    const T size = size_at_point(residual);
    const T factor = size_at_point(residual - earlier) > size_at_point(earlier) ? T(2) : T(1);
    return fuse::where(weight > 0, factor, T(0)) * (size / fuse::where(weight > 0, weight, T(1)));
  }
};

template <class Residual, class Weight>
auto member_residual(const Residual& residual, const Residual& earlier, const Weight& weight) {
  return staged(over_column(apply_at_points<WeightedResidual>(lift(residual), lift(earlier), weight)),
                StageReason::helper, "size of a residual");
}

template <class T>
struct Search {
  /// The share of the step to try, or the one that was taken.
  T share;
  /// The largest share with a finite residual so far, or 0.
  T longest;
  int tries;
  /// Whether the last try was hardly worse than no step.
  bool close;
  bool over;
};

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
    // With an approximate Jacobian, no part of a step may be better, and yet the iteration converge.
    if ((close && search.close) || search.tries + 1 == most_tries)
      return {longest, longest, most_tries, false, false};
    // Not quite a half: the step for a square root mirrors its argument, and half of it would land on 0.
    const T factor = search.tries >= 14 ? T(1) / 256 : (finite && after > 16 * before ? T(0.24) : T(0.49));
    return {search.share * factor, longest, search.tries + 1, close, false};
  }
};

/// Leaves the unknowns at a part of the step that is no worse than none. `sizes` has each member's weighted
/// residual before the step, and `before` the highest. Only the members that are furthest from solved are
/// compared, since one that starts from zero gets worse by any step.
template <class S, class Residual, class Weights, class Sizes, class Before, class Error, class Record>
auto search_line(const Iterate<S>& now, const Residual& residual, const Weights& weights, const Sizes& sizes,
                 const Before& before, const Error& error, const Record& search) {
  using T = typename Record::Grid::Real;
  const auto after = worst_member(
      weights,
      [&](const auto& weight, const auto& earlier, const auto& later, const auto& size) {
        return where(16 * size >= before, 1.0, 0.0) * member_residual(later, earlier, weight);
      },
      now.before, now.after, sizes);
  return in_order(
      into(search) = constant<typename Record::Grid>(Search<T>{1, 0, 0, false, false}),
      repeat_until(member(search, &Search<T>::over), Shorten::most_tries + 1,
                   in_order(into(now.unknowns) = now.along(member(search, &Search<T>::share)),
                            into(now.after) = residual,
                            into(search) = apply_at_points<Shorten>(lift(search), before, after, error))));
}

}  // namespace fuse::detail
