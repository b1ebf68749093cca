// Total-variation-diminishing limiters for an antidiffusive flux.
#pragma once

#include <concepts>

#include <fuse/ops/transport/flux.hpp>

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

/// The limiters that promise to make no new extreme.
template <class Limiter>
concept Monotone = std::same_as<Limiter, Minmod> || std::same_as<Limiter, Koren> ||
                   std::same_as<Limiter, MonotonizedCentral> || std::same_as<Limiter, Superbee>;

/// `upstream / across`, held to a size whose square is finite in float. It is 0 on a plateau.
template <class T>
FUSE_HD T smoothness(T upstream, T across) {
  constexpr RealOf<T> steepest = 0x1p60F;
  const bool steep = fuse::abs(across) * steepest <= fuse::abs(upstream);
  const T ratio = upstream / (steep ? 1 : across);
  return steep ? T(fuse::sign(upstream) * (across < 0 ? -steepest : steepest)) : ratio;
}

template <class Limiter>
struct Tvd {
  static constexpr const char* name = "tvd";
  static constexpr int cost = 40;
  Limiter limiter;

  template <class T>
  FUSE_HD T operator()(T flux, const Neighbours<T, -2, 1>& x, T v) const {
    const T below = x[-1] - x[-2];
    const T above = x[1] - x[0];
    const T upstream = v >= 0 ? below : above;
    const T across = x[0] - x[-1];
    const T kept = times_weight(flux, T(limiter(smoothness(upstream, across))));
    if constexpr (Monotone<Limiter>) {
      // The limiter's formula assumes a flux of at most |v| across / 2. Whatever the flux, the value at the
      // face may only move toward the cell downstream, and by no more than either difference.
      const RealOf<T> direction = across < 0 ? -1 : 1;
      const T most = fuse::abs(v) * fuse::min(fuse::abs(across), fuse::abs(upstream));
      return direction * fuse::clamp(direction * kept, 0, most);
    } else {
      return kept;
    }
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

/// C(r) times the flux, where r compares differences of `x` on the side that `v` comes from. `v` is the flow
/// from which the flux was made. `minmod`, `koren`, `monotonized_central` and `superbee` also hold the result
/// between 0 and |v^3| times the lesser of those differences. It has no value at the end faces; `first_order`
/// makes it 0 next to them.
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
