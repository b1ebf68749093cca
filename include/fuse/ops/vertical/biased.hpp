// Builders of interpolation that leans to one side, from centres to faces or from faces to centres.
#pragma once

#include <fuse/kernel/vertical/biased.hpp>
#include <fuse/ops/vertical/boundary.hpp>

namespace fuse {
namespace detail {

/// Builds the four operators below. The window is centred on the nearest point on the side `From`, and takes
/// `Reach` more points each way: 0 for first order, and 1 for third order.
template <Side From, int Reach, class X, class... Conditions>
auto biased(const char* name, const X& x, const Conditions&... conditions) {
  using G = typename X::Grid;
  constexpr Place to = staggered_from<X>();
  constexpr int near = (to == Place::faces ? -1 : 0) + (From == Side::top ? 1 : 0);
  static_assert(Kinds<Kind::value>::cover<Conditions...> && (Conditions::template acts_at<From> && ...),
                "fuse: from_below takes set_value(b) for the bottom, and from_above takes it for the top");
  static_assert(
      Reach == 0 || to == Place::centers || sizeof...(Conditions) == 0,
      "fuse: from centres to faces, from_below3 and from_above3 take no condition; use set_boundary");
  const auto inner =
      make_stencil<to>(name, Biased<From>{}, window<near - Reach, near + Reach>(lift_real<G>(x)));
  if constexpr (sizeof...(Conditions) == 0 || is_periodic<G>) {
    return inner;
  } else {
    return set_end<From>(name, inner, condition_at<From>(conditions...).datum);
  }
}

}  // namespace detail

/// The value just below each point. `set_value(b)` gives the lowest result.
template <Expression X, BoundaryCondition... Conditions>
[[nodiscard]] auto from_below(const X& x, const Conditions&... conditions) {
  return detail::biased<detail::Side::bottom, 0>("from_below", x, conditions...);
}

/// The value just above each point. `set_value(b)` gives the highest result.
template <Expression X, BoundaryCondition... Conditions>
[[nodiscard]] auto from_above(const X& x, const Conditions&... conditions) {
  return detail::biased<detail::Side::top, 0>("from_above", x, conditions...);
}

/// The third-order value (-2 a + 10 b + 4 c) / 12, where a and b lie below the point and c lies above it.
/// From faces to centres, `set_value` gives the lowest result. From centres to faces, the result has values
/// at faces 2 to n - 1.
template <Expression X, BoundaryCondition... Conditions>
[[nodiscard]] auto from_below3(const X& x, const Conditions&... conditions) {
  return detail::biased<detail::Side::bottom, 1>("from_below3", x, conditions...);
}

/// The mirror image of `from_below3`.
template <Expression X, BoundaryCondition... Conditions>
[[nodiscard]] auto from_above3(const X& x, const Conditions&... conditions) {
  return detail::biased<detail::Side::top, 1>("from_above3", x, conditions...);
}

}  // namespace fuse
