// Builders of interpolation between centres and faces. The result is a plain mean, whatever the stretching,
// or a weighted mean.
#pragma once

#include <fuse/kernel/vertical/interpolate.hpp>
#include <fuse/ops/vertical/boundary.hpp>

namespace fuse {
namespace detail {

template <class Q>
struct Weight {
  Q weight;
};

/// A closer for `extrapolate` and `set_gradient`, which become closures of the stencil. `set_value` wraps the
/// stencil in another tree, so it is applied only after both ends have their closures.
struct InterpolationCloser {
  static constexpr const char* name = "to_faces";
  template <Side S, class X, class C>
  static auto close(const X& x, const C& condition) {
    if constexpr (C::kind == Kind::extrapolate ||
                  (C::kind == Kind::gradient && is_zero<decltype(C::datum)>)) {
      return with_closure<S, NearestCell>(name, x, zero);
    } else if constexpr (C::kind == Kind::gradient) {
      static_assert(!is_vector<typename X::Value>, "fuse::to_faces: set_gradient(b) needs a scalar operand");
      return with_closure<S, HalfCellAlongGradient>(
          name, x,
          component<3>(vector_datum<S, Basis::covariant, Axes::vertical>(x.grid(), condition.datum)));
    } else {
      return x;
    }
  }
};

template <class X, class Stencil, class... Conditions>
auto close_interpolation(const Stencil& interior, const Conditions&... conditions) {
  static_assert(Kinds<Kind::value, Kind::gradient, Kind::extrapolate>::cover<Conditions...>,
                "fuse::to_faces takes set_value(b), set_gradient(b) or extrapolate");
  const auto closed = close_ends<InterpolationCloser>(interior, conditions...);
  constexpr bool vanishes = is_zero<X> && homogeneous<Conditions...>;
  return zero_if<vanishes>(close_ends<ValueCloser<InterpolationCloser>>(closed, conditions...));
}

template <Place To, class X>
auto mean_at(const char* name, const X& x) {
  using G = typename X::Grid;
  return make_stencil<To>(name, Mean{}, pair_around<To, G>(borrow_real<G>(x)));
}

template <Place To, class X, class Q>
auto weighted_mean_at(const char* name, const X& x, const Q& q) {
  using G = typename X::Grid;
  return make_stencil<To>(name, WeightedMean{}, pair_around<To, G>(borrow_real<G>(x)),
                          pair_around<To, G>(borrow_real<G>(q)));
}

}  // namespace detail

/// Makes `to_faces` or `to_centers` a mean weighted by `q`, which lies at the same points as the operand. A
/// point whose weight is zero plays no part, whatever it holds. `boris_book` and `zalesak` take a density in
/// this form.
template <Expression Q>
[[nodiscard]] detail::Weight<Q> weight(const Q& q) {
  static_assert(detail::RealScalar<typename Q::Value>, "fuse::weight takes a scalar");
  return {q};
}

/// Interpolates to faces by the mean (x[k-1] + x[k]) / 2. At the bottom face, `set_value(b)` gives b,
/// `extrapolate` gives x[0], and `set_gradient(b)` gives x[0] - b_3 / 2. The top is the mirror image.
template <Expression X, BoundaryCondition... Conditions>
[[nodiscard]] auto to_faces(const X& x, const Conditions&... conditions) {
  return detail::close_interpolation<X>(detail::mean_at<detail::Place::faces>("to_faces", x), conditions...);
}

/// Interpolates to faces by the weighted mean (q[k-1] x[k-1] + q[k] x[k]) / (q[k-1] + q[k]). The weight plays
/// no part at the ends.
template <Expression X, Expression Q, BoundaryCondition... Conditions>
[[nodiscard]] auto to_faces(const X& x, const detail::Weight<Q>& q, const Conditions&... conditions) {
  return detail::close_interpolation<X>(
      detail::weighted_mean_at<detail::Place::faces>("to_faces", x, q.weight), conditions...);
}

/// Interpolates to centres by the mean (x[k] + x[k+1]) / 2.
template <Expression X>
[[nodiscard]] auto to_centers(const X& x) {
  return detail::zero_if<detail::is_zero<X>>(detail::mean_at<detail::Place::centers>("to_centers", x));
}

/// Interpolates to centres by the weighted mean (q[k] x[k] + q[k+1] x[k+1]) / (q[k] + q[k+1]).
template <Expression X, Expression Q>
[[nodiscard]] auto to_centers(const X& x, const detail::Weight<Q>& q) {
  return detail::zero_if<detail::is_zero<X>>(
      detail::weighted_mean_at<detail::Place::centers>("to_centers", x, q.weight));
}

template <BoundaryCondition... Conditions>
[[nodiscard]] constexpr Zero to_faces(Zero /*absent*/, const Conditions&... /*conditions*/) {
  return detail::absent_result<Conditions...>();
}

[[nodiscard]] constexpr Zero to_centers(Zero /*absent*/) { return zero; }

}  // namespace fuse
