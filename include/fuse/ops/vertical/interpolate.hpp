// Interpolation between centres and faces: a plain mean, whatever the stretching, or a weighted one.
#pragma once

#include <fuse/ops/vertical/boundary.hpp>
#include <fuse/values/nan_rules.hpp>

namespace fuse {
namespace detail {

template <class Q>
struct Weight {
  Q weight;
};

struct Mean {
  static constexpr int cost = 2;
  template <class V, int First>
  FUSE_HD auto operator()(const Neighbours<V, First, First + 1>& x) const {
    return (x[First] + x[First + 1]) * 0.5F;
  }
};

struct WeightedMean {
  static constexpr int cost = 16;
  static constexpr bool mixes_types = true;
  template <class V, class Q, int First>
  FUSE_HD auto operator()(const Neighbours<V, First, First + 1>& x,
                          const Neighbours<Q, First, First + 1>& q) const {
    return (times_weight(q[First], x[First]) + times_weight(q[First + 1], x[First + 1])) /
           (q[First] + q[First + 1]);
  }
};

struct NearestCell {
  static constexpr int row = 0;
  template <class Datum, class X, class... Weights>
  FUSE_HD auto operator()(int /*inward*/, Datum /*none*/, const X& x, const Weights&... /*weights*/) const {
    return x[0];
  }
};

struct HalfCellAlongGradient {
  static constexpr int row = 0;
  template <class T, class X, class... Weights>
  FUSE_HD auto operator()(int inward, T gradient, const X& x, const Weights&... /*weights*/) const {
    return x[0] - gradient * inward / 2;
  }
};

/// Closures of the stencil itself; `set_value` follows once both are in place.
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
  return zero_if < is_zero<X> &&
         homogeneous < Conditions... >> (close_ends<ValueCloser<InterpolationCloser>>(closed, conditions...));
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

/// Makes `to_faces` or `to_centers` a mean weighted by `q`, which lives where the operand does. A point
/// whose weight is zero plays no part, whatever it holds. `boris_book` and `zalesak` take a density in this
/// form.
template <Expression Q>
[[nodiscard]] detail::Weight<Q> weight(const Q& q) {
  static_assert(detail::RealScalar<typename Q::Value>, "fuse::weight takes a scalar");
  return {q};
}

/// (x[k-1] + x[k]) / 2. At the bottom face, `set_value(b)` gives b, `extrapolate` gives x[0], and
/// `set_gradient(b)` gives x[0] - b_3 / 2; the top is the mirror image.
template <Expression X, BoundaryCondition... Conditions>
[[nodiscard]] auto to_faces(const X& x, const Conditions&... conditions) {
  return detail::close_interpolation<X>(detail::mean_at<detail::Place::faces>("to_faces", x), conditions...);
}

/// (q[k-1] x[k-1] + q[k] x[k]) / (q[k-1] + q[k]). The weight plays no part at the ends.
template <Expression X, Expression Q, BoundaryCondition... Conditions>
[[nodiscard]] auto to_faces(const X& x, const detail::Weight<Q>& q, const Conditions&... conditions) {
  return detail::close_interpolation<X>(
      detail::weighted_mean_at<detail::Place::faces>("to_faces", x, q.weight), conditions...);
}

/// (x[k] + x[k+1]) / 2.
template <Expression X>
[[nodiscard]] auto to_centers(const X& x) {
  return detail::zero_if<detail::is_zero<X>>(detail::mean_at<detail::Place::centers>("to_centers", x));
}

/// (q[k] x[k] + q[k+1] x[k+1]) / (q[k] + q[k+1]).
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
