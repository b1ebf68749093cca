// Centred advection, and the diffusion that turns it into an upwind scheme.
#pragma once

#include <fuse/ops/boundary.hpp>
#include <fuse/values/math.hpp>

namespace fuse {
namespace detail {

struct Advection {
  static constexpr const char* name = "advection";
  static constexpr int cost = 5;

  template <class T, class V>
  FUSE_HD V operator()(const Neighbours<T, 0, 1>& v, const Neighbours<V, -1, 1>& x) const {
    return (v[1] * (x[1] - x[0]) + v[0] * (x[0] - x[-1])) / 2;
  }

  template <Number T, class V>
  FUSE_HD V operator()(T v, const Neighbours<V, -1, 1>& x) const {
    return v * (x[1] - x[-1]) / 2;
  }

  struct ToBoundaryValue {
    static constexpr int row = 0;
    template <class V, class Flow, class X>
    FUSE_HD V operator()(int inward, const V& value, const Flow& v, const X& x) const {
      return inward * (v[1] * (x[1] - x[0]) / 2 + v[0] * (x[0] - value));
    }
  };

  struct OneSided {
    static constexpr int row = 0;
    template <class Flow, class X>
    FUSE_HD auto operator()(int inward, Zero /*none*/, const Flow& v, const X& x) const {
      return inward * v[1] * (x[1] - x[0]);
    }
  };

  template <Side S, class X, class C>
  static auto close(const X& x, const C& condition) {
    if constexpr (C::kind == Kind::value) {
      return with_closure<S, ToBoundaryValue>(name, x, datum_as<typename X::Value, typename X::Grid>(condition.datum));
    } else if constexpr (C::kind == Kind::extrapolate) {
      return with_closure<S, OneSided>(name, x, zero);
    } else {
      return x;
    }
  }
};

struct FluxCorrection {
  static constexpr const char* name = "flux_correction";
  static constexpr int cost = 4;

  template <class T, int First, class V>
  FUSE_HD V operator()(const Neighbours<T, First, First + 1>& v, const Neighbours<V, -1, 1>& x) const {
    return fuse::abs(v[First + 1]) * (x[1] - x[0]) - fuse::abs(v[First]) * (x[0] - x[-1]);
  }

  struct InnerTermOnly {
    static constexpr int row = 0;
    template <class T, int First, class X>
    FUSE_HD auto operator()(int /*inward*/, Zero /*none*/, const Neighbours<T, First, First + 1>& v, const X& x) const {
      return fuse::abs(v[First + 1]) * (x[1] - x[0]);
    }
  };

  template <Side S, class X, class C>
  static auto close(const X& x, const C& /*condition*/) {
    if constexpr (C::kind == Kind::extrapolate) {
      return with_closure<S, InnerTermOnly>(name, x, zero);
    } else {
      return x;
    }
  }
};

/// An operator on `x` with the flow at the points between those of `x`.
template <class Operator, class V, class X, class... Conditions>
auto with_staggered_flow(const V& v, const X& x, const Conditions&... conditions) {
  using G = typename X::Grid;
  constexpr Place place = place_of<X>;
  const auto flow = flow_across_levels(placed<staggered_from<X>(), G>(v));
  const auto build = [&](const auto& used_flow) {
    return close_ends<Operator>(
        make_stencil<place>(Operator::name, Operator{}, pair_around<place, G>(used_flow), window<-1, 1>(lift_real<G>(x))),
        conditions...);
  };
  if constexpr (place == Place::centers) {
    // Extrapolation does not read the flow at the end face, so it need have no value there.
    return build(close_ends<ValueCloser<Operator, Kind::extrapolate>>(flow, conditions...));
  } else {
    return build(flow);
  }
}

}  // namespace detail

/// v . grad x by centred differences, with the vector `v` on faces.
///
/// For `x` on centres, (v[k+1] (x[k+1] - x[k]) + v[k] (x[k] - x[k-1])) / 2. At the bottom, `set_value(b)` makes the
/// lower difference 2 (x[0] - b), and `extrapolate` gives v[1] (x[1] - x[0]).
/// For `x` on faces, v[k] (x[k+1] - x[k-1]) / 2, which has no value at the end faces.
template <Expression V, Expression X, BoundaryCondition... Conditions>
[[nodiscard]] auto advection(const V& v, const X& x, const Conditions&... conditions) {
  using detail::Kind;
  using G = typename X::Grid;
  if constexpr (detail::place_of<X> == detail::Place::faces) {
    static_assert(sizeof...(Conditions) == 0, "fuse::advection of a value on faces takes no condition; use set_boundary");
    return detail::make_stencil<detail::Place::faces>(detail::Advection::name, detail::Advection{},
                                                      detail::flow_across_levels(detail::placed<detail::Place::faces, G>(v)),
                                                      window<-1, 1>(detail::lift_real<G>(x)));
  } else {
    static_assert(detail::Kinds<Kind::value, Kind::extrapolate>::cover<Conditions...>,
                  "fuse::advection takes set_value(b) or extrapolate");
    return detail::with_staggered_flow<detail::Advection>(v, x, conditions...);
  }
}

/// |v above| (x[k+1] - x[k]) - |v below| (x[k] - x[k-1]), with `v` on faces for `x` on centres and the other way
/// round. `extrapolate` drops the term that reaches outside the column.
template <Expression V, Expression X, BoundaryCondition... Conditions>
[[nodiscard]] auto flux_correction(const V& v, const X& x, const Conditions&... conditions) {
  static_assert(detail::Kinds<detail::Kind::extrapolate>::cover<Conditions...>, "fuse::flux_correction takes extrapolate");
  return detail::with_staggered_flow<detail::FluxCorrection>(v, x, conditions...);
}

}  // namespace fuse
