// The arithmetic of the weights in implicit diffusion, which run from zero to infinity.
//
// An infinite weight has no slopes of its own, but its inverse does: a layer of no thickness gains resistance
// as it grows. So in a gradient, an infinite weight carries the slopes of its inverse, and only these
// functions may combine weights.
#pragma once

#include <cmath>

#include <fuse/core/macros.hpp>
#include <fuse/values/math.hpp>
#include <fuse/values/nan_rules.hpp>

namespace fuse::detail {

/// The shares that two values, called `own` and `other`, have in their mean. Only the smaller share is kept,
/// since the larger could round to 1 and lose it. `other_leads` says that `other` has the larger.
template <class T>
struct MeanShares {
  T smaller;
  bool other_leads;

  [[nodiscard]] FUSE_HD T of_own() const { return other_leads ? smaller : 1 - smaller; }
  [[nodiscard]] FUSE_HD T of_other() const { return other_leads ? 1 - smaller : smaller; }
};

/// Gives `weight`, with the slopes of `inverse` where it is infinite.
template <class T>
  requires is_sloped<T>
FUSE_HD T with_slopes_of_inverse(const T& weight, T inverse) {
  inverse[0] = weight[0];
  return fuse::where(weight == T(INFINITY), inverse, weight);
}

/// Makes a weight of an ordinary number, whose slopes mean nothing if it is infinite.
template <class T>
FUSE_HD T as_weight(T number) {
  if constexpr (is_sloped<T>) number = with_slopes_of_inverse(number, T(0));
  return number;
}

/// Multiplies a weight by a finite factor. Zero times infinity is zero.
template <class T>
FUSE_HD T scaled_weight(T factor, T weight) {
  if constexpr (is_sloped<T>) {
    const bool infinite = weight == T(INFINITY);
    return with_slopes_of_inverse(times_weight(factor, weight),
                                  fuse::where(infinite, weight, T(0)) / factor[0]);
  } else {
    return times_weight(factor, weight);
  }
}

/// Divides by a weight that is not zero.
template <class T>
FUSE_HD T over_weight(T amount, T weight) {
  T quotient = amount / weight;
  if constexpr (is_sloped<T>) add_slopes(quotient, fuse::where(weight == T(INFINITY), amount[0], 0), weight);
  return quotient;
}

/// The shares that follow from two weights. If both are zero, the mean is `own`.
template <class T>
FUSE_HD MeanShares<T> shares_of(T own, T other) {
  const T lighter = fuse::min(other, own);
  T both = own + other;
  if constexpr (is_sloped<T>) both = with_slopes_of_inverse(both, fuse::where(own > other, own, other));
  return {lighter == T(INFINITY) ? T(0.5) : (both == 0 ? T(0) : over_weight(lighter, both)), other > own};
}

/// 1 / (1/a + 1/b): the conductance of two links in series.
template <class T>
FUSE_HD T in_series(T a, T b) {
  const T joined = fuse::min(b, a) * (1 - shares_of(a, b).smaller);
  if constexpr (is_sloped<T>) {
    // Opening just one of two closed links lets nothing through.
    return fuse::where(a + b == 0, T(0), with_slopes_of_inverse(joined, a + b));
  } else {
    return joined;
  }
}

}  // namespace fuse::detail
