// The builder of the part of the curl that comes from vertical differences.
#pragma once

#include <fuse/kernel/vertical/curl.hpp>
#include <fuse/ops/vertical/difference.hpp>

namespace fuse {
namespace detail {

/// Describes `curl_z` to `difference`.
struct Curl {
  static constexpr const char* name = "curl_z";
  static constexpr Place to = Place::faces;

  template <Side S, class G, class Datum>
  static auto boundary_value(const G& grid, const Datum& datum) {
    return vector_datum<S, Basis::covariant, Axes::horizontal>(grid, datum);
  }
};

}  // namespace detail

/// The curl of `u`, from centres to faces. It is the contravariant vector
///   (-(u_2[k] - u_2[k-1]), u_1[k] - u_1[k-1]) / J.
/// At the bottom, `set_value(b)` makes each difference 2 (u[0] - b), and `set_curl(b)` gives b.
template <Expression U, BoundaryCondition... Conditions>
[[nodiscard]] auto curl_z(const U& u, const Conditions&... conditions) {
  using detail::Kind;
  static_assert(detail::Kinds<Kind::value, Kind::curl>::cover<Conditions...>,
                "fuse::curl_z takes set_value(b) or set_curl(b)");
  const auto wind = covariant12(detail::placed<detail::Place::centers, typename U::Grid>(u));
  const auto turned =
      detail::apply_at_points<detail::QuarterTurn>(detail::difference<detail::Curl>(wind, conditions...));
  return detail::close_result<detail::Curl, Kind::curl>(turned / jacobian(u.grid(), faces), conditions...);
}

template <BoundaryCondition... Conditions>
[[nodiscard]] constexpr Zero curl_z(Zero /*absent*/, const Conditions&... /*conditions*/) {
  return detail::absent_result<Conditions...>();
}

}  // namespace fuse
