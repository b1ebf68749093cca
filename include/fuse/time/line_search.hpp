// Shortens a step of Newton's method that makes the residual worse, or lands on NaN.
//
// Residuals have physical units of their own, so each is divided by the *weight* of its equation before it is
// compared. The weight is the most that the residual would change if every unknown changed by its largest
// value.
#pragma once

#include <fuse/expr/loops.hpp>
#include <fuse/kernel/time/line_search.hpp>
#include <fuse/time/state_algebra.hpp>
#include <fuse/time/step_matrix.hpp>

namespace fuse::detail {

/// The local variables of one iteration, which goes from `base` to `base - step`, or part of the way.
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
  /// The entries of `after` that no nudge has accounted for (see residual_tests.hpp). The others are zero.
  S unexplained;
};

template <class Residual, class Weight>
auto member_residual(const Residual& residual, const Residual& earlier, const Weight& weight) {
  return staged(over_column(apply_at_points<WeightedResidual>(lift(residual), lift(earlier), weight)),
                StageReason::helper, "size of a residual");
}

/// The statement that moves the unknowns by a share of the step that is no worse than no step. `sizes` has
/// each member's weighted residual before the step, and `before` is the highest of them. Only the members
/// that are furthest from solved are compared, since a residual that starts from zero gets worse by any step.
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
