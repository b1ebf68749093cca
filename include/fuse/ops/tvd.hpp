// Total-variation-diminishing limiters for an antidiffusive flux.
#pragma once

#include <cfloat>
#include <concepts>
#include <type_traits>

#include <fuse/ops/flux.hpp>

namespace fuse {
namespace detail {

template <int Halves>
struct FixedShare {
  template <class T>
  FUSE_HD T operator()(T /*r*/) const {
    return T(Halves) / 2;
  }
};

struct Minmod {
  template <class T>
  FUSE_HD T operator()(T r) const {
    return fuse::clamp(r, 0, 1);
  }
};

struct Koren {
  template <class T>
  FUSE_HD T operator()(T r) const {
    return fuse::clamp(fuse::min(2 * r, (1 + 2 * r) / 3), 0, 2);
  }
};

struct MonotonizedCentral {
  template <class T>
  FUSE_HD T operator()(T r) const {
    return fuse::clamp(fuse::min(2 * r, (1 + r) / 2), 0, 2);
  }
};

struct Superbee {
  template <class T>
  FUSE_HD T operator()(T r) const {
    return fuse::max(fuse::clamp(2 * r, 0, 1), fuse::min(r, 2));
  }
};

template <class Limiter>
struct Tvd {
  static constexpr const char* name = "tvd";
  static constexpr int cost = 30;
  Limiter limiter;

  template <class T>
  FUSE_HD T operator()(T flux, const Neighbours<T, -2, 1>& x, T v) const {
    constexpr auto epsilon =
        static_cast<RealOf<T>>(std::is_same_v<RealOf<T>, float> ? FLT_EPSILON : DBL_EPSILON);
    const T below = x[-1] - x[-2];
    const T above = x[1] - x[0];
    const T across = (x[0] - x[-1]) + epsilon;
    // A difference of exactly -epsilon would otherwise give 0/0 on a plateau.
    return limiter((v >= 0 ? below : above) / (across == 0 ? -epsilon : across)) * flux;
  }
};

}  // namespace detail

/// The share C(r) of an antidiffusive flux that is kept, r being the ratio of the upstream difference to the
/// local one.
namespace limiter {
/// 0, 1/2 and 1.
inline constexpr detail::FixedShare<0> none_kept;
inline constexpr detail::FixedShare<1> half_kept;
inline constexpr detail::FixedShare<2> all_kept;
/// max(0, min(1, r)).
inline constexpr detail::Minmod minmod;
/// max(0, min(2 r, (1 + 2 r) / 3, 2)).
inline constexpr detail::Koren koren;
/// max(0, min(2 r, (1 + r) / 2, 2)).
inline constexpr detail::MonotonizedCentral monotonized_central;
/// max(0, min(1, 2 r), min(2, r)).
inline constexpr detail::Superbee superbee;
}  // namespace limiter

/// C(r) times the flux, where r compares differences of `x` on the side that `v` comes from. It has no value
/// at the end faces; `first_order` makes it 0 next to them.
template <Expression A, Expression X, Expression V, class Limiter, BoundaryCondition... Conditions>
  requires std::invocable<const Limiter&, typename X::Grid::Real>
[[nodiscard]] auto tvd(const A& flux, const X& x, const V& v, const Limiter& kept_share,
                       const Conditions&... conditions) {
  using Rule = detail::Tvd<Limiter>;
  using G = typename X::Grid;
  return detail::close_correction<Rule>(detail::make_stencil<detail::Place::faces>(
                                            Rule::name, Rule{kept_share}, detail::flow_on_faces<G>(flux),
                                            detail::cells_around_face<2, G>(x), detail::flow_on_faces<G>(v)),
                                        conditions...);
}

}  // namespace fuse
