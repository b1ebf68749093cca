// The builder of the vertical gradient.
#pragma once

#include <fuse/ops/vertical/difference.hpp>

namespace fuse {
namespace detail {

/// Describes `grad_z` to `difference`.
template <Place To>
struct Gradient : DifferencesItsOperand {
  static constexpr const char* name = "grad_z";
  static constexpr Place to = To;
};

}  // namespace detail

/// The covariant component of a scalar's gradient, which is a plain difference; `physical3` makes it d/dz.
///
/// From centres to faces it is x[k] - x[k-1]. At the bottom, `set_value(b)` gives 2 (x[0] - b), and
/// `set_gradient(b)` gives the covariant component b_3.
///
/// From faces to centres it is x[k+1] - x[k]. At the bottom, `set_value(b)` replaces x[0], and `extrapolate`
/// repeats the result in cell 1.
template <Expression X, BoundaryCondition... Conditions>
[[nodiscard]] auto grad_z(const X& x, const Conditions&... conditions) {
  using detail::Kind;
  using Operator = detail::Gradient<detail::staggered_from<X>()>;
  static_assert(detail::RealScalar<typename X::Value>,
                "fuse::grad_z takes a scalar; take one with component<1>(u)");
  if constexpr (Operator::to == detail::Place::faces) {
    static_assert(detail::Kinds<Kind::value, Kind::gradient>::cover<Conditions...>,
                  "fuse::grad_z from centres to faces takes set_value(b), set_gradient(b) or zero_gradient");
  } else {
    static_assert(detail::Kinds<Kind::value, Kind::extrapolate>::cover<Conditions...>,
                  "fuse::grad_z from faces to centres takes set_value(b) or extrapolate");
  }
  const auto inner = make_vector<Covariant3>(
      detail::difference<Operator>(detail::lift_real<typename X::Grid>(x), conditions...));
  return detail::close_result<Operator, Kind::gradient>(inner, conditions...);
}

template <BoundaryCondition... Conditions>
[[nodiscard]] constexpr Zero grad_z(Zero /*absent*/, const Conditions&... /*conditions*/) {
  return detail::absent_result<Conditions...>();
}

}  // namespace fuse
