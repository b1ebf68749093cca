// The builder of the cross product.
#pragma once

#include <type_traits>

#include <fuse/kernel/geometry/cross.hpp>
#include <fuse/ops/geometry/vectors.hpp>

namespace fuse {
namespace detail {

/// Converts a vector to the contravariant basis. Over level ground it keeps its axes; elsewhere it may gain
/// the others.
template <class G, class X>
auto as_contravariant(const X& x, const G& grid) {
  using V = typename X::Value;
  constexpr bool keeps_axes =
      V::basis == Basis::contravariant || is_stored_as<G, Flat> || is_stored_as<G, Periodic>;
  return in_basis<Basis::contravariant, keeps_axes ? V::axes : Axes::all>(x, grid);
}

}  // namespace detail

/// The cross product a x b. It is physical if both operands are, and otherwise it is the covariant vector J
/// e_ijk a^j b^k.
template <Operand A, Operand B>
  requires detail::AnySymbol<A, B>
[[nodiscard]] auto cross(const A& a, const B& b) {
  if constexpr (detail::Absent<A> || detail::Absent<B>) {
    return zero;
  } else {
    using G = detail::GridOf<A, B>;
    const auto left = detail::lift<G>(a);
    const auto right = detail::lift<G>(b);
    using Left = typename decltype(left)::Tree;
    using Right = typename decltype(right)::Tree;
    constexpr detail::Place place = detail::largest(Left::place, Right::place);
    if constexpr (!detail::check_vector<typename Left::Value>() ||
                  !detail::check_vector<typename Right::Value>() || !detail::check_places<Left, Right>()) {
      return left;
    } else if constexpr (Left::Value::basis == detail::Basis::physical &&
                         Right::Value::basis == detail::Basis::physical) {
      return detail::apply_at_points<detail::CrossProduct>(left, right);
    } else if constexpr (!detail::has_levels<place>) {
      const auto on_faces = [](const auto& x) { return detail::placed<detail::Place::faces, G>(x); };
      return detail::at_end<detail::Side::bottom>(cross(on_faces(left), on_faces(right)));
    } else {
      const G grid = detail::Access::make<G>(detail::common_grid(left.capture->grid, right.capture->grid));
      return detail::metric_at<place>(grid).jacobian() *
             detail::apply_at_points<detail::CrossProduct>(
                 detail::as_contravariant(detail::placed<place, G>(left), grid),
                 detail::as_contravariant(detail::placed<place, G>(right), grid));
    }
  }
}

}  // namespace fuse
