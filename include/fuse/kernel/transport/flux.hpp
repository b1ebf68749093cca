// What the rules of the advective fluxes share. In all of them, `v` is the flow's contravariant third
// component at a face, and `x` is a window of the scalar that it carries.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/kernel/vertical/biased.hpp>
#include <fuse/kernel/vertical/window.hpp>
#include <fuse/values/nan_rules.hpp>

namespace fuse::detail {

/// Three cells in the order in which the flow passes them. The face lies between `near` and `opposite`.
template <class T>
struct Upstream {
  T far;
  T near;
  T opposite;
};

template <class T>
FUSE_HD Upstream<T> upstream_of(T v, const Neighbours<T, -2, 1>& x) {
  const bool rising = v >= 0;
  const T lowest = x[-2], below = x[-1], above = x[0], highest = x[1];
  return {rising ? lowest : highest, rising ? below : above, rising ? above : below};
}

/// The closure of a wide flux at the face next to an end face. It interpolates to third order from the inner
/// side. With `FirstOrder`, a flow that comes from the end carries the value of the end cell instead.
template <bool FirstOrder>
struct NextToEnd {
  static constexpr int row = 1;
  template <class Datum, class T, class X, class... Others>
  FUSE_HD T operator()(int inward, Datum /*none*/, T v, const X& x, const Others&... /*others*/) const {
    return times_weight(v, FirstOrder && T(inward) * v >= 0 ? x[0] : third_order_value(x[2], x[1], x[0]));
  }
};

}  // namespace fuse::detail
