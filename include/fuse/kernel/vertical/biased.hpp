// The rules of interpolation that leans to one side.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/kernel/location.hpp>
#include <fuse/kernel/vertical/window.hpp>
#include <fuse/values/vector.hpp>

namespace fuse::detail {

/// Interpolates to third order at the point between `near` and `opposite`. `far` is the value beyond `near`.
template <class V>
FUSE_HD V third_order_value(const V& far, const V& near, const V& opposite) {
  return (5 * near + 2 * opposite - far) * (RealOf<V>(1) / 6);
}

/// Takes the value from the side `From`: to first order from a window of one point, and to third order from a
/// window of three.
template <Side From>
struct Biased {
  static constexpr int cost = 1;
  template <class V, int First, int Last>
  FUSE_HD V operator()(const Neighbours<V, First, Last>& x) const {
    if constexpr (First == Last) {
      return x[First];
    } else if constexpr (From == Side::bottom) {
      return third_order_value(x[First], x[First + 1], x[Last]);
    } else {
      return third_order_value(x[Last], x[First + 1], x[First]);
    }
  }
};

}  // namespace fuse::detail
