// Builders of centred advection, and of the diffusion that turns it into an upwind scheme.
//
// Both combine one term from each side of a point. Boundary conditions act on those terms and not on the
// result, so that a column of one cell can take a condition at each end.
#pragma once

#include <fuse/expr/functions.hpp>
#include <fuse/kernel/transport/advection.hpp>
#include <fuse/ops/vertical/difference.hpp>
#include <fuse/ops/vertical/interpolate.hpp>

namespace fuse {
namespace detail {

/// Describes `advection` to `difference`.
struct Advection : DifferencesItsOperand {
  static constexpr const char* name = "advection";
  static constexpr Place to = Place::faces;
};

/// Describes `flux_correction` to `difference`, and is its closer for a result on faces.
template <Place To>
struct FluxCorrection {
  static constexpr const char* name = "flux_correction";
  static constexpr Place to = To;

  template <Side S, class X, class C>
  static auto close(const X& x, const C& /*condition*/) {
    if constexpr (C::kind == Kind::extrapolate) {
      return with_closure<S, InnerTermOnly>(name, x, zero);
    } else {
      return x;
    }
  }
};

}  // namespace detail

/// The advection v . grad x by centred differences, with the vector `v` on faces.
///
/// For `x` on centres it is (v[k+1] (x[k+1] - x[k]) + v[k] (x[k] - x[k-1])) / 2. At the bottom,
/// `set_value(b)` makes the lower difference 2 (x[0] - b), and `extrapolate` gives v[1] (x[1] - x[0]).
///
/// For `x` on faces it is v[k] (x[k+1] - x[k-1]) / 2, which has no value at the end faces.
template <Expression V, Expression X, BoundaryCondition... Conditions>
[[nodiscard]] auto advection(const V& v, const X& x, const Conditions&... conditions) {
  using detail::Advection;
  using detail::Kind;
  using detail::Place;
  using G = typename X::Grid;
  const auto flow = detail::flow_across_levels(detail::placed<Place::faces, G>(v));
  const auto operand = detail::lift_real<G>(x);
  if constexpr (detail::staggered_from<X>() == Place::centers) {
    static_assert(sizeof...(Conditions) == 0,
                  "fuse::advection of a value on faces takes no condition; use set_boundary");
    return detail::make_stencil<Place::faces>(Advection::name, detail::AdvectionOnFaces{}, flow,
                                              window<-1, 1>(operand));
  } else {
    static_assert(detail::Kinds<Kind::value, Kind::extrapolate>::cover<Conditions...>,
                  "fuse::advection takes set_value(b) or extrapolate");
    const auto terms = flow * detail::difference<Advection>(operand, conditions...);
    return detail::mean_at<Place::centers>(
        Advection::name, detail::close_result<Advection, Kind::extrapolate>(terms, conditions...));
  }
}

/// The diffusive term |v above| (x[k+1] - x[k]) - |v below| (x[k] - x[k-1]). `v` lies on faces if `x` lies on
/// centres, and the other way round. `extrapolate` drops the term that reaches outside the column.
template <Expression V, Expression X, BoundaryCondition... Conditions>
[[nodiscard]] auto flux_correction(const V& v, const X& x, const Conditions&... conditions) {
  using detail::Kind;
  using G = typename X::Grid;
  constexpr detail::Place between = detail::staggered_from<X>();
  using Inner = detail::FluxCorrection<between>;
  using Outer = detail::FluxCorrection<detail::place_of<X>>;
  static_assert(detail::Kinds<Kind::extrapolate>::cover<Conditions...>,
                "fuse::flux_correction takes extrapolate");
  const auto terms = abs(detail::flow_across_levels(detail::placed<between, G>(v))) *
                     detail::difference<Inner>(detail::lift_real<G>(x));
  if constexpr (between == detail::Place::faces) {
    return detail::difference<Outer>(
        detail::close_ends<detail::ValueCloser<Outer, Kind::extrapolate>>(terms, conditions...));
  } else {
    return detail::close_ends<Outer>(detail::difference<Outer>(terms), conditions...);
  }
}

}  // namespace fuse
