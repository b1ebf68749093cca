// The rules of the upwind fluxes of first and third order.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/kernel/transport/flux.hpp>
#include <fuse/kernel/vertical/biased.hpp>
#include <fuse/kernel/vertical/window.hpp>
#include <fuse/values/nan_rules.hpp>

namespace fuse::detail {

/// The flow times the value in the cell upstream. x[-1] is the cell below the face, and x[0] the cell above.
struct Upwind1 {
  static constexpr int cost = 4;

  template <class T>
  FUSE_HD T operator()(T v, const Neighbours<T, -1, 0>& x) const {
    const T below = x[-1], above = x[0];
    return times_weight(v, v >= 0 ? below : above);
  }

  /// The closure at an end face. A flow into the column carries the given `value`, and a flow out of it
  /// carries the value of the end cell, x[0].
  struct Inflow {
    static constexpr int row = 0;
    template <class T, class X>
    FUSE_HD T operator()(int inward, T value, T v, const X& x) const {
      return times_weight(v, T(inward) * v > 0 ? value : x[0]);
    }
  };
};

/// The flow times a third-order value, which is taken from two cells upstream and one downstream.
struct Upwind3 {
  static constexpr int cost = 20;

  template <class T>
  FUSE_HD T operator()(T v, const Neighbours<T, -2, 1>& x) const {
    const Upstream<T> cells = upstream_of(v, x);
    return times_weight(v, third_order_value(cells.far, cells.near, cells.opposite));
  }
};

}  // namespace fuse::detail
