// What the advective fluxes share. Each carries a scalar on centres, and is a contravariant vector on faces.
#pragma once

#include <fuse/ops/vertical/biased.hpp>
#include <fuse/ops/vertical/boundary.hpp>
#include <fuse/values/nan_rules.hpp>

namespace fuse::detail {

template <class G, class V>
auto flow_on_faces(const V& v) {
  return flow_across_levels(placed<Place::faces, G>(v));
}

/// The cells within `Reach` of each face: x[-Reach] to x[Reach - 1].
template <int Reach, class G, class X>
auto cells_around_face(const X& x) {
  static_assert(!is_vector<typename X::Value>,
                "fuse: a flux carries a scalar; take one with component<1>(u)");
  return window_at<Place::centers, -Reach, Reach - 1, G>(lift_real<G>(x));
}

/// `div_z` weighs a flux with its face's Jacobian, and spreads it over its cell's. A scheme that keeps bounds
/// needs both, up to a factor that the whole column shares.
template <Place P, class G>
auto volume_at(const G& grid) {
  return metric_at<P>(grid).relative_jacobian();
}

/// The two cells upstream of a face and the one downstream.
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

/// At the face next to an end: third order from the inner side, except that with `FirstOrder` a flow that
/// comes from the end takes the end cell's value.
template <bool FirstOrder>
struct NextToEnd {
  static constexpr int row = 1;
  template <class T, class X, class... Others>
  FUSE_HD T operator()(int inward, Zero /*none*/, T v, const X& x, const Others&... /*others*/) const {
    return times_weight(v, FirstOrder && T(inward) * v >= 0 ? x[0] : third_order_value(x[2], x[1], x[0]));
  }
};

template <class Name>
struct WideFluxCloser {
  template <Side S, class X, class C>
  static auto close(const X& x, const C& /*condition*/) {
    if constexpr (C::kind == Kind::first_order || C::kind == Kind::third_order) {
      return with_closure<S, NextToEnd<C::kind == Kind::first_order>>(Name::name, x, zero);
    } else {
      return x;
    }
  }
};

/// Closes a flux whose operands start with the flow and a window of four cells.
template <class X, class Closer, class... Conditions>
auto close_wide_flux(const X& flux, [[maybe_unused]] const Closer& closer, const Conditions&... conditions) {
  static_assert(Kinds<Kind::first_order, Kind::third_order>::cover<Conditions...>,
                "fuse: upwind3 and van_leer take first_order or third_order; the end faces are left to "
                "div_z(flux, zero_flux) or set_boundary");
  if constexpr (is_periodic<typename X::Grid>) {
    return make_vector<Contravariant3>(flux);
  } else {
    const auto lower = closer.template close<Side::bottom>(flux, condition_at<Side::bottom>(conditions...));
    return make_vector<Contravariant3>(
        closer.template close<Side::top>(lower, condition_at<Side::top>(conditions...)));
  }
}

/// Closes a limited correction to a flux: `first_order` makes it zero next to the ends.
template <class Name, class X, class... Conditions>
auto close_correction(const X& correction, const Conditions&... conditions) {
  static_assert(Kinds<Kind::first_order>::cover<Conditions...>,
                "fuse: boris_book, zalesak and tvd take first_order; the end faces are left to "
                "div_z(flux, zero_flux) or set_boundary");
  return make_vector<Contravariant3>(close_result<Name, Kind::first_order, 1>(correction, conditions...));
}

}  // namespace fuse::detail
