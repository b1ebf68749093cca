// Boundary conditions, and how an operator picks the one for each end of the column.
//
// A condition has a kind and a datum, such as the b of `set_value(b)`. An operator applies its conditions
// through a closer: a type whose `close<Side>(x, condition)` returns the expression `x` with that end
// treated. A closer returns `x` unchanged for a kind that it does not handle.
#pragma once

#include <cstdint>
#include <type_traits>

#include <fuse/ops/geometry/vectors.hpp>

namespace fuse {
namespace detail {

enum class Kind : std::uint8_t {
  none,
  value,
  gradient,
  divergence,
  curl,
  extrapolate,
  first_order,
  third_order
};

template <Kind R, class Datum = Zero, bool Bottom = true, bool Top = true>
struct Condition {
  static constexpr Kind kind = R;
  template <Side S>
  static constexpr bool acts_at = S == Side::bottom ? Bottom : Top;
  static constexpr int ends = int{Bottom} + int{Top};
  Datum datum;
};

template <class T>
inline constexpr bool is_condition = false;
template <Kind R, class Datum, bool Bottom, bool Top>
inline constexpr bool is_condition<Condition<R, Datum, Bottom, Top>> = true;

}  // namespace detail

/// Any of the conditions below. A condition acts at both ends unless it is wrapped in `bottom` or `top`.
template <class T>
concept BoundaryCondition = detail::is_condition<T>;

// A datum is a number, a surface value, or an expression with levels, which is read at its own end. Where a
// vector is needed, a scalar stands for the physical upward component.

/// Sets the operand's value at the boundary.
template <Operand Datum>
[[nodiscard]] constexpr detail::Condition<detail::Kind::value, Datum> set_value(const Datum& value) {
  return {value};
}
/// Sets the operand's gradient at the boundary.
template <Operand Datum>
[[nodiscard]] constexpr detail::Condition<detail::Kind::gradient, Datum> set_gradient(const Datum& gradient) {
  return {gradient};
}
/// Sets the result of `div_z` at its end point.
template <Operand Datum>
[[nodiscard]] constexpr detail::Condition<detail::Kind::divergence, Datum> set_divergence(
    const Datum& divergence) {
  return {divergence};
}
/// Sets the result of `curl_z` at the boundary.
template <Operand Datum>
[[nodiscard]] constexpr detail::Condition<detail::Kind::curl, Datum> set_curl(const Datum& curl) {
  return {curl};
}

inline constexpr auto zero_flux = set_value(zero);
inline constexpr auto zero_gradient = set_gradient(zero);
/// Takes the end point from its inner neighbour.
inline constexpr detail::Condition<detail::Kind::extrapolate> extrapolate{};
/// These two choose the formula of a flux with a wide stencil, at the faces next to the end faces.
inline constexpr detail::Condition<detail::Kind::first_order> first_order{};
inline constexpr detail::Condition<detail::Kind::third_order> third_order{};

template <detail::Kind R, class Datum>
[[nodiscard]] constexpr detail::Condition<R, Datum, true, false> bottom(
    const detail::Condition<R, Datum>& condition) {
  return {condition.datum};
}

template <detail::Kind R, class Datum>
[[nodiscard]] constexpr detail::Condition<R, Datum, false, true> top(
    const detail::Condition<R, Datum>& condition) {
  return {condition.datum};
}

namespace detail {

/// The kinds of condition that an operator accepts. `cover` says whether all the given conditions are of
/// those kinds.
template <Kind... Allowed>
struct Kinds {
  template <Kind R>
  static constexpr bool has = ((R == Allowed) || ...);
  template <class... Conditions>
  static constexpr bool cover = (has<Conditions::kind> && ...);
};

/// Picks the condition that acts at the end `S`. If there is none, the result has the kind `none`.
template <Side S>
constexpr Condition<Kind::none> condition_at() {
  return {};
}

template <Side S, class First, class... Rest>
constexpr auto condition_at(const First& first, const Rest&... rest) {
  if constexpr (First::template acts_at<S>) {
    static_assert(!(Rest::template acts_at<S> || ...),
                  "fuse: two boundary conditions act at the same end; write bottom(...) and top(...)");
    return first;
  } else {
    return condition_at<S>(rest...);
  }
}

/// Passes `x` through `Closer::close<Side>(x, condition)` for each end that has a condition, the bottom
/// first. A periodic grid has no ends, so conditions do nothing there.
template <class Closer, class X, class... Conditions>
auto close_ends(const X& x, const Conditions&... conditions) {
  if constexpr (is_periodic<typename X::Grid>) {
    return x;
  } else {
    return Closer::template close<Side::top>(
        Closer::template close<Side::bottom>(x, condition_at<Side::bottom>(conditions...)),
        condition_at<Side::top>(conditions...));
  }
}

/// Whether every datum is zero at compile time. A linear operator then gives zero for a zero operand.
template <class... Conditions>
inline constexpr bool homogeneous = (is_zero<decltype(Conditions::datum)> && ...);

/// The result of a linear operator whose operand is `zero`, the absent term.
template <class... Conditions>
constexpr Zero absent_result() {
  static_assert(
      homogeneous<Conditions...>,
      "fuse: the operand is zero, the absent term, but a boundary condition is not; write 0 * x for a "
      "field x, so that the operator knows its grid");
  return zero;
}

/// Converts a datum to a vector in the basis `B`, using the metric of the end face. A scalar datum stands for
/// the physical upward component.
template <Side S, Basis B, Axes A, class G, class Datum>
auto vector_datum(const G& grid, const Datum& datum) {
  if constexpr (is_zero<Datum>) {
    return zero_on<Vector<typename G::Real, B, A>, Place::faces, G>(Access::inside(grid));
  } else {
    const auto given = placed<Place::faces, G>(at_end<S>(lift_real<G>(datum)));
    if constexpr (is_vector<typename decltype(given)::Value>) {
      return in_basis<B, A>(given, grid);
    } else {
      static_assert(
          A == Axes::vertical,
          "fuse: this boundary value must be a horizontal vector, such as Covariant12<double>{1, 2}");
      return in_basis<B, A>(make_vector<Physical3>(given), grid);
    }
  }
}

}  // namespace detail
}  // namespace fuse
