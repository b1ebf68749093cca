// The arithmetic of the weights in implicit diffusion, which run from zero to infinity.
//
// The slopes of a strong link overflow long before it does, and an infinite one has none, though a layer of
// no thickness gains resistance as it grows. So in a gradient, a link carries its own slopes only up to 1.
// Above that it carries those of its logarithm, and at infinity those of its inverse. Only these functions
// may combine links.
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

/// The shares that follow from two weights. If both are zero, the mean is `own`.
template <class T>
FUSE_HD MeanShares<T> shares_of(T own, T other) {
  const T lighter = fuse::min(other, own), both = own + other;
  return {lighter == T(INFINITY) ? T(0.5) : (both == 0 ? T(0) : lighter / both), other > own};
}

/// How much a finite link changes if what it carries does so by 1.
template <class T>
FUSE_HD T slope_unit(T link) {
  return fuse::where(link > 1, link, T(1));
}

/// Chooses among three factors, by the kind of slopes that `link` carries.
template <class T>
FUSE_HD Steep<T> factor_for(T link, T own, T logarithm, T inverse) {
  return {fuse::where(link > 1, fuse::where(link == T(INFINITY), inverse, logarithm), own)};
}

/// Makes a link of an ordinary number, whose slopes mean nothing if it is infinite.
template <class T>
FUSE_HD T as_weight(T number) {
  if constexpr (is_sloped<T>) number = chain(number[0], Steep{1 / slope_unit(number[0])}, number);
  return number;
}

/// Multiplies a link by a finite factor. Zero times infinity is zero.
template <class T>
FUSE_HD T scaled_weight(T factor, T link) {
  if constexpr (is_sloped<T>) {
    using Real = typename T::Part;
    const Real f = factor[0], w = link[0], product = times_weight(f, w), unit = slope_unit(w);
    const bool infinite = w == Real(INFINITY);
    return chain(
        product, factor_for(product, fuse::where(infinite, Real(0), w), 1 / f, Real(0)), factor,
        factor_for(product, times_weight(f, unit), unit / w, fuse::where(infinite, Real(1), -1 / w) / f),
        link);
  } else {
    return times_weight(factor, link);
  }
}

/// 1 / (1/a + 1/b): the conductance of two links in series.
template <class T>
FUSE_HD T in_series(T a, T b) {
  if constexpr (is_sloped<T>) {
    using Real = typename T::Part;
    const Real joined = in_series(a[0], b[0]), unit = slope_unit(joined);
    // Opening just one of two closed links lets nothing through.
    const auto by = [&](Real own, Real other) FUSE_DETAIL_FORCE_INLINE {
      const Real share = shares_of(own, other).of_other();
      const Real if_infinite = fuse::where(joined == Real(INFINITY), Real(1), -joined * (joined / unit));
      return Steep{fuse::where(own == Real(INFINITY), if_infinite, share * (share * slope_unit(own) / unit))};
    };
    return chain(joined, by(a[0], b[0]), a, by(b[0], a[0]), b);
  } else {
    return fuse::min(b, a) * (1 - shares_of(a, b).smaller);
  }
}

}  // namespace fuse::detail
