// The builder of the vertical divergence.
#pragma once

#include <fuse/ops/vertical/difference.hpp>

namespace fuse {
namespace detail {

/// Describes `div_z` to `difference`. The quantity that is differenced is J v^3.
template <Place To>
struct Divergence {
  static constexpr const char* name = "div_z";
  static constexpr Place to = To;

  template <Side S, class G, class Datum>
  static auto boundary_value(const G& grid, const Datum& datum) {
    return metric_at<Place::faces>(grid).relative_jacobian() *
           component<3>(vector_datum<S, Basis::contravariant, Axes::vertical>(grid, datum));
  }
};

}  // namespace detail

/// The vertical divergence (J v^3 above - J v^3 below) / J, from centres to faces or from faces to centres.
///
/// `set_value(b)` gives the vector at the boundary, and `zero_flux` lets nothing through. `set_divergence(b)`
/// gives the result at the end point. From faces to centres no condition is needed, and `extrapolate` repeats
/// the result in cell 1.
template <Expression V, BoundaryCondition... Conditions>
[[nodiscard]] auto div_z(const V& v, const Conditions&... conditions) {
  using detail::Kind;
  constexpr detail::Place to = detail::staggered_from<V>();
  using Operator = detail::Divergence<to>;
  if constexpr (to == detail::Place::faces) {
    static_assert(detail::Kinds<Kind::value, Kind::divergence>::cover<Conditions...>,
                  "fuse::div_z from centres to faces takes set_value(b), zero_flux or set_divergence(b)");
  } else {
    static_assert(
        detail::Kinds<Kind::value, Kind::divergence, Kind::extrapolate>::cover<Conditions...>,
        "fuse::div_z from faces to centres takes set_value(b), zero_flux, set_divergence(b) or extrapolate");
  }
  const auto grid = v.grid();
  const auto flux =
      detail::metric_at<detail::other_place<to>>(grid).relative_jacobian() * detail::flow_across_levels(v);
  const auto inner =
      detail::metric_at<to>(grid).over_relative_jacobian(detail::difference<Operator>(flux, conditions...));
  return detail::close_result<Operator, Kind::divergence>(inner, conditions...);
}

template <BoundaryCondition... Conditions>
[[nodiscard]] constexpr Zero div_z(Zero /*absent*/, const Conditions&... /*conditions*/) {
  return detail::absent_result<Conditions...>();
}

}  // namespace fuse
