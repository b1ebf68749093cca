// The rules of interpolation between centres and faces, and their closures.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/kernel/vertical/window.hpp>
#include <fuse/values/nan_rules.hpp>

namespace fuse::detail {

struct Mean {
  static constexpr int cost = 2;
  template <class V, int First>
  FUSE_HD auto operator()(const Neighbours<V, First, First + 1>& x) const {
    return (x[First] + x[First + 1]) * 0.5F;
  }
};

/// The mean of `x` with the weights `q`. A point whose weight is zero does not count, even if it is NaN.
struct WeightedMean {
  static constexpr int cost = 16;
  static constexpr bool mixes_types = true;
  template <class V, class Q, int First>
  FUSE_HD auto operator()(const Neighbours<V, First, First + 1>& x,
                          const Neighbours<Q, First, First + 1>& q) const {
    return (times_weight(q[First], x[First]) + times_weight(q[First + 1], x[First + 1])) /
           (q[First] + q[First + 1]);
  }
};

/// The closure that gives an end face the value of its cell.
struct NearestCell {
  static constexpr int row = 0;
  template <class Datum, class X, class... Weights>
  FUSE_HD auto operator()(int /*inward*/, Datum /*none*/, const X& x, const Weights&... /*weights*/) const {
    return x[0];
  }
};

/// The closure that follows a given gradient from the end cell to the end face. The gradient is covariant, so
/// it is the change across a whole cell.
struct HalfCellAlongGradient {
  static constexpr int row = 0;
  template <class T, class X, class... Weights>
  FUSE_HD auto operator()(int inward, T gradient, const X& x, const Weights&... /*weights*/) const {
    return x[0] - gradient * inward / 2;
  }
};

}  // namespace fuse::detail
