// The builder of the total-variation-diminishing (TVD) flux, which limits an antidiffusive flux.
#pragma once

#include <concepts>

#include <fuse/kernel/transport/tvd.hpp>
#include <fuse/ops/transport/flux.hpp>

namespace fuse {
namespace detail {

struct TvdName {
  static constexpr const char* name = "tvd";
};

}  // namespace detail

/// A limiter gives the share C(r) of an antidiffusive flux that is kept. r is the ratio of the difference
/// upstream of a face to the difference across it.
namespace limiter {
/// C = 0, 1/2 and 1, whatever r is.
inline constexpr detail::FixedShare<0> none_kept;
inline constexpr detail::FixedShare<1> half_kept;
inline constexpr detail::FixedShare<2> all_kept;
/// C = max(0, min(1, r)).
inline constexpr detail::Minmod minmod;
/// C = max(0, min(2 r, (1 + 2 r) / 3, 2)).
inline constexpr detail::Koren koren;
/// C = max(0, min(2 r, (1 + r) / 2, 2)).
inline constexpr detail::MonotonizedCentral monotonized_central;
/// C = max(0, min(1, 2 r), min(2, r)).
inline constexpr detail::Superbee superbee;
}  // namespace limiter

/// Limits an antidiffusive flux to C(r) times its value, where r compares differences of `x` on the side that
/// `v` comes from. `v` is the flow from which the flux was made. `minmod`, `koren`, `monotonized_central` and
/// `superbee` also hold the result between 0 and |v^3| times the lesser of those differences. The result has
/// no value at the end faces, and `first_order` makes it 0 next to them.
template <Expression A, Expression X, Expression V, class Limiter, BoundaryCondition... Conditions>
  requires std::invocable<const Limiter&, typename X::Grid::Real>
[[nodiscard]] auto tvd(const A& flux, const X& x, const V& v, const Limiter& kept_share,
                       const Conditions&... conditions) {
  using Name = detail::TvdName;
  using Rule = detail::Tvd<Limiter>;
  using G = typename X::Grid;
  return detail::close_correction<Name>(detail::make_stencil<detail::Place::faces>(
                                            Name::name, Rule{kept_share}, detail::flow_on_faces<G>(flux),
                                            detail::cells_around_face<2, G>(x), detail::flow_on_faces<G>(v)),
                                        conditions...);
}

}  // namespace fuse
