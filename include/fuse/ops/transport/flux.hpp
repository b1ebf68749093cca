// What the builders of the advective fluxes share. Each flux carries a scalar that lies on centres, and is
// itself a contravariant vector on faces. A wide flux is one that reads two cells on each side of a face.
#pragma once

#include <fuse/kernel/transport/flux.hpp>
#include <fuse/ops/vertical/biased.hpp>
#include <fuse/ops/vertical/boundary.hpp>

namespace fuse::detail {

template <class G, class V>
auto flow_on_faces(const V& v) {
  return flow_across_levels(placed<Place::faces, G>(v));
}

/// A window of the `Reach` cells on each side of a face, which a rule reads as x[-Reach] to x[Reach - 1].
template <int Reach, class G, class X>
auto cells_around_face(const X& x) {
  static_assert(!is_vector<typename X::Value>,
                "fuse: a flux carries a scalar; take one with component<1>(u)");
  return window_at<Place::centers, -Reach, Reach - 1, G>(lift_real<G>(x));
}

/// The volume of each cell or face, up to a factor that the whole column shares. `div_z` multiplies a flux by
/// its face's volume and divides by the cell's, so a scheme that keeps bounds needs both.
template <Place P, class G>
auto volume_at(const G& grid) {
  return metric_at<P>(grid).relative_jacobian();
}

/// A closer for `first_order` and `third_order`.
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

/// Applies the conditions of a wide flux, and makes it a vector. The stencil's first two operands must be the
/// flow and a window of four cells. The closer is an object, since it may hold a user's slope.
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

/// Applies the conditions of a limited correction to a flux, and makes it a vector. `first_order` makes it
/// zero at the faces next to the end faces.
template <class Name, class X, class... Conditions>
auto close_correction(const X& correction, const Conditions&... conditions) {
  static_assert(Kinds<Kind::first_order>::cover<Conditions...>,
                "fuse: boris_book, zalesak and tvd take first_order; the end faces are left to "
                "div_z(flux, zero_flux) or set_boundary");
  return make_vector<Contravariant3>(close_result<Name, Kind::first_order, 1>(correction, conditions...));
}

}  // namespace fuse::detail
