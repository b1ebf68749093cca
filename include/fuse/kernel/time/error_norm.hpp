// The rules that measure the size of a value, and compare a change with a tolerance.
#pragma once

#include <type_traits>

#include <fuse/core/macros.hpp>
#include <fuse/values/conversion.hpp>
#include <fuse/values/math.hpp>
#include <fuse/values/nan_rules.hpp>
#include <fuse/values/scalars.hpp>

namespace fuse::detail {

/// The smallest normal number. Those below it have fewer digits.
template <class T>
inline constexpr T least_normal = std::is_same_v<T, float> ? T(0x1p-126) : T(0x1p-1022);

/// The size of a value: the largest magnitude among its scalars, or NaN if one of them is NaN.
template <class V>
FUSE_HD ScalarOf<V> size_at_point(const V& value) {
  ScalarOf<V> size = 0;
  for_each_scalar(value, [&](auto part, int /*index*/)
                             FUSE_DETAIL_FORCE_INLINE { size = max_or_nan(size, fuse::abs(part)); });
  return size;
}

/// The largest size among several values.
struct LargestPart {
  static constexpr int cost = 3;
  template <class V, class... Rest>
  FUSE_HD auto operator()(const V& value, const Rest&... rest) const {
    ScalarOf<V> size = size_at_point(value);
    ((size = max_or_nan(size, size_at_point(rest))), ...);
    return size;
  }
};

/// Makes a value of the same type as its first operand, with `part` in each of its scalars.
struct Filled {
  static constexpr int cost = 0;
  template <class V>
  FUSE_HD V operator()(V value, ScalarOf<V> part) const {
    for_each_scalar(value, [&](auto& scalar, int /*index*/) FUSE_DETAIL_FORCE_INLINE { scalar = part; });
    return value;
  }
};

/// A size whose `+` takes the larger of two. A stage can only add along an extra axis, and with this type it
/// finds a maximum.
template <class T>
struct Peak {
  T size;
  FUSE_HD friend Peak operator+(Peak a, Peak b) { return {max_or_nan(a.size, b.size)}; }
};

/// Finds the change that is allowed at a point, from the size of the value there and a `largest` size to
/// compare it with.
template <class T>
struct Allowance {
  T relative;
  T absolute;
  /// A point that is smaller than this share of the largest is given the tolerance of one of that size.
  T share;
  /// No point is allowed less than this.
  T least;

  FUSE_HD T operator()(T size, T largest) const {
    const T allowed = absolute + relative * fuse::max(size, share * largest);
    return fuse::where(fuse::is_finite(size), fuse::max(allowed, least), T(NAN));
  }
};

/// The size of a change, divided by what is allowed.
struct Excess {
  static constexpr int cost = 14;
  template <class V, class T>
  FUSE_HD T operator()(const V& change, T allowed) const {
    const T size = size_at_point(change);
    // A change of zero passes even where nothing is allowed. It is kept out of the division, since a GPU
    // divides a zero slowly.
    return fuse::where(size == 0, T(0), fuse::where(size == 0, T(1), size) / allowed);
  }
};

/// The larger of two errors, or NaN if either is.
struct Worse {
  static constexpr int cost = 3;
  template <class T>
  FUSE_HD T operator()(T first, T second) const {
    return max_or_nan(first, second);
  }
};

}  // namespace fuse::detail
