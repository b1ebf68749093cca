// Builders of the upwind fluxes of first and third order.
#pragma once

#include <fuse/kernel/transport/upwind.hpp>
#include <fuse/ops/transport/flux.hpp>

namespace fuse {
namespace detail {

/// A closer for `set_value`, whose datum is the value that flows in.
struct Upwind1Closer {
  static constexpr const char* name = "upwind1";

  template <Side S, class X, class C>
  static auto close(const X& x, const C& condition) {
    if constexpr (C::kind == Kind::value) {
      return with_closure<S, Upwind1::Inflow>(name, x,
                                              datum_as<typename X::Value, typename X::Grid>(condition.datum));
    } else {
      return x;
    }
  }
};

struct Upwind3Name {
  static constexpr const char* name = "upwind3";
};

}  // namespace detail

/// The first-order upwind flux: v^3 times the value of `x` in the cell upstream. At an end face,
/// `set_value(b)` gives the value that flows in, and `extrapolate` repeats the flux through the next face.
template <Expression V, Expression X, BoundaryCondition... Conditions>
[[nodiscard]] auto upwind1(const V& v, const X& x, const Conditions&... conditions) {
  using detail::Kind;
  using Closer = detail::Upwind1Closer;
  using G = typename X::Grid;
  static_assert(detail::Kinds<Kind::value, Kind::extrapolate>::cover<Conditions...>,
                "fuse::upwind1 takes set_value(b) or extrapolate");
  const auto inner = detail::make_stencil<detail::Place::faces>(
      Closer::name, detail::Upwind1{}, detail::flow_on_faces<G>(v), detail::cells_around_face<1, G>(x));
  return make_vector<Contravariant3>(detail::close_result<Closer, Kind::extrapolate>(
      detail::close_ends<Closer>(inner, conditions...), conditions...));
}

/// The third-order upwind flux: v^3 times `from_below3(x)` where v^3 >= 0, and times `from_above3(x)`
/// elsewhere. It has no value at the end faces. At the faces next to them, `third_order` always interpolates
/// from the inner side. `first_order` does so when the flow comes from that side, and otherwise takes the
/// value of the end cell.
template <Expression V, Expression X, BoundaryCondition... Conditions>
[[nodiscard]] auto upwind3(const V& v, const X& x, const Conditions&... conditions) {
  using Name = detail::Upwind3Name;
  using G = typename X::Grid;
  return detail::close_wide_flux(
      detail::make_stencil<detail::Place::faces>(Name::name, detail::Upwind3{}, detail::flow_on_faces<G>(v),
                                                 detail::cells_around_face<2, G>(x)),
      detail::WideFluxCloser<Name>{}, conditions...);
}

}  // namespace fuse
