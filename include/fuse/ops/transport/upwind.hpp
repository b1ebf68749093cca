// Upwind fluxes of first and third order.
#pragma once

#include <fuse/ops/transport/flux.hpp>

namespace fuse {
namespace detail {

struct Upwind1 {
  static constexpr const char* name = "upwind1";
  static constexpr int cost = 4;

  template <class T>
  FUSE_HD T operator()(T v, const Neighbours<T, -1, 0>& x) const {
    const T below = x[-1], above = x[0];
    return times_weight(v, v >= 0 ? below : above);
  }

  struct Inflow {
    static constexpr int row = 0;
    template <class T, class X>
    FUSE_HD T operator()(int inward, T value, T v, const X& x) const {
      return times_weight(v, T(inward) * v > 0 ? value : x[0]);
    }
  };

  template <Side S, class X, class C>
  static auto close(const X& x, const C& condition) {
    if constexpr (C::kind == Kind::value) {
      return with_closure<S, Inflow>(name, x, datum_as<typename X::Value, typename X::Grid>(condition.datum));
    } else {
      return x;
    }
  }
};

struct Upwind3 {
  static constexpr const char* name = "upwind3";
  static constexpr int cost = 20;

  template <class T>
  FUSE_HD T operator()(T v, const Neighbours<T, -2, 1>& x) const {
    const Upstream<T> cells = upstream_of(v, x);
    return times_weight(v, third_order_value(cells.far, cells.near, cells.opposite));
  }
};

}  // namespace detail

/// v^3 times the value of `x` in the cell upstream. At an end face, `set_value(b)` is the value that flows
/// in, and `extrapolate` repeats the flux through the next face.
template <Expression V, Expression X, BoundaryCondition... Conditions>
[[nodiscard]] auto upwind1(const V& v, const X& x, const Conditions&... conditions) {
  using detail::Kind;
  using detail::Upwind1;
  using G = typename X::Grid;
  static_assert(detail::Kinds<Kind::value, Kind::extrapolate>::cover<Conditions...>,
                "fuse::upwind1 takes set_value(b) or extrapolate");
  const auto inner = detail::make_stencil<detail::Place::faces>(
      Upwind1::name, Upwind1{}, detail::flow_on_faces<G>(v), detail::cells_around_face<1, G>(x));
  return make_vector<Contravariant3>(detail::close_result<Upwind1, Kind::extrapolate>(
      detail::close_ends<Upwind1>(inner, conditions...), conditions...));
}

/// v^3 times `from_below3(x)` where v^3 >= 0, and `from_above3(x)` elsewhere. It has no value at the end
/// faces. At the faces next to them, `third_order` leans inward always, and `first_order` only when the flow
/// comes from there.
template <Expression V, Expression X, BoundaryCondition... Conditions>
[[nodiscard]] auto upwind3(const V& v, const X& x, const Conditions&... conditions) {
  using detail::Upwind3;
  using G = typename X::Grid;
  return detail::close_wide_flux(
      detail::make_stencil<detail::Place::faces>(Upwind3::name, Upwind3{}, detail::flow_on_faces<G>(v),
                                                 detail::cells_around_face<2, G>(x)),
      detail::WideFluxCloser<Upwind3>{}, conditions...);
}

}  // namespace fuse
