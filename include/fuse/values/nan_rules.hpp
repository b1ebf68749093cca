// Arithmetic in which a NaN reaches the result if its operand counts, and never if that operand has no
// weight.
#pragma once

#include <type_traits>

#include <fuse/values/dual_math.hpp>
#include <fuse/values/scalars.hpp>

namespace fuse::detail {

/// `weight * x`, except that a weight of zero gives zero even if `x` is NaN or infinite.
template <class W, class V>
FUSE_HD auto times_weight(const W& weight, V x) {
  const bool weightless = weight == 0;
  for_each_scalar(x, [&]<class T>(T& scalar, int /*index*/) FUSE_DETAIL_FORCE_INLINE {
    // A weight with slopes keeps a finite x, which is the product's derivative by that weight.
    const bool dropped = is_dual<W> ? weightless && !fuse::is_finite(scalar) : weightless;
    scalar = dropped ? T(0) : scalar;
  });
  return weight * x;
}

/// `a * b`, except that a zero in either place gives zero.
template <class T>
FUSE_HD T product_of_weights(T a, T b) {
  // A finite a is the product's derivative by b.
  return times_weight(fuse::where(b == 0 && !(is_dual<T> && fuse::is_finite(a)), T(0), a), b);
}

/// Clamps a value that only rounding can have taken past its bounds. It therefore keeps its own slopes.
template <class T>
FUSE_HD T trimmed(T value, const T& low, const T& high) {
  if constexpr (is_dual<T>) {
    value[0] = trimmed(value[0], low[0], high[0]);
    return value;
  } else {
    return fuse::clamp(value, low, high);
  }
}

/// The value that lies `share` of the way from `lower` to `upper`. An end whose weight is zero does not
/// count, even if it is not finite.
template <class T>
FUSE_HD T part_way(T lower, T upper, T share) {
  const T change = upper - lower;
  return fuse::is_finite(change) ? lower + share * change
                                 : times_weight(1 - share, lower) + times_weight(share, upper);
}

// NOLINTBEGIN(misc-redundant-expression): only a NaN differs from itself

/// The lower of two values, or NaN if either is NaN. Plain `min` would drop a NaN in second place.
template <class T>
FUSE_HD T min_or_nan(const T& a, const std::type_identity_t<T>& b) {
  return b < a || b != b ? b : a;
}

template <class T>
FUSE_HD T max_or_nan(const T& a, const std::type_identity_t<T>& b) {
  return a < b || b != b ? b : a;
}

// NOLINTEND(misc-redundant-expression)

}  // namespace fuse::detail
