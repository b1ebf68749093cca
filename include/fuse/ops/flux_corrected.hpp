// Flux-corrected transport: limits an antidiffusive flux, the high-order flux less the low-order one.
#pragma once

#include <fuse/ops/flux.hpp>

namespace fuse {
namespace detail {

struct BorisBook {
  static constexpr const char* name = "boris_book";
  static constexpr int cost = 16;

  template <class T>
  FUSE_HD T operator()(T flux, const Neighbours<T, -2, 1>& x) const {
    const T s = fuse::sign(flux);
    return s * fuse::max(fuse::min(fuse::abs(flux), fuse::min(s * (x[1] - x[0]), s * (x[-1] - x[-2]))), 0);
  }
};

struct Zalesak {
  static constexpr const char* name = "zalesak";
  static constexpr int cost = 90;

  template <class T>
  FUSE_HD T operator()(const Neighbours<T, -1, 1>& A, const Neighbours<T, -2, 1>& x,
                       const Neighbours<T, -2, 1>& y) const {
    const T s = fuse::sign(A[0]);
    const T across = s * (y[0] - y[-1]);
    const T beside = fuse::min(s * (y[1] - y[0]), s * (y[-1] - y[-2]));
    const T flux = fuse::max(across, beside) < 0 ? 0 : A[0];

    // A rising flux drains the cell below and fills the one above.
    const bool rising = flux >= 0;
    const T below =
        allowed(!rising, A[-1], flux, y[-1], extreme(!rising, x[-2], x[-1], x[0], y[-2], y[-1], y[0]));
    const T above = allowed(rising, flux, A[1], y[0], extreme(rising, x[-1], x[0], x[1], y[-1], y[0], y[1]));
    return flux * fuse::min(below, above);
  }

 private:
  template <class T, class... Rest>
  FUSE_HD static T extreme(bool highest, T first, Rest... rest) {
    T high = first;
    T low = first;
    ((high = fuse::max(high, rest), low = fuse::min(low, rest)), ...);
    return highest ? high : low;
  }

  /// The share of what flows into a cell (or out of it) that keeps its value within `bound`.
  template <class T>
  FUSE_HD static T allowed(bool gaining, T lower_flux, T upper_flux, T value, T bound) {
    const T direction = gaining ? 1 : -1;
    const T total = fuse::max(direction * lower_flux, 0) + fuse::max(-direction * upper_flux, 0);
    const T share = fuse::min(direction * (bound - value) / (total > 0 ? total : 1), 1);
    return total > 0 ? share : 0;
  }
};

}  // namespace detail

/// s max(0, min(|A|, s (x[k+1] - x[k]), s (x[k-1] - x[k-2]))), where s is the sign of the flux A and `x` is
/// the low-order update over the time step. It has no value at the end faces; `first_order` makes it 0 next
/// to them.
template <Expression A, Expression X, BoundaryCondition... Conditions>
[[nodiscard]] auto boris_book(const A& flux, const X& x, const Conditions&... conditions) {
  using detail::BorisBook;
  using G = typename X::Grid;
  return detail::close_correction<BorisBook>(
      detail::make_stencil<detail::Place::faces>(BorisBook::name, BorisBook{}, detail::flow_on_faces<G>(flux),
                                                 detail::cells_around_face<2, G>(x)),
      conditions...);
}

/// The share of the flux that keeps each cell within the extremes of its neighbours in the old field and in
/// the low-order update, both over the time step (Zalesak 1979). Its ends are those of `boris_book`.
template <Expression A, Expression X, Expression Y, BoundaryCondition... Conditions>
[[nodiscard]] auto zalesak(const A& flux, const X& old_field, const Y& update,
                           const Conditions&... conditions) {
  using detail::Zalesak;
  using G = typename X::Grid;
  return detail::close_correction<Zalesak>(
      detail::make_stencil<detail::Place::faces>(
          Zalesak::name, Zalesak{}, window<-1, 1>(detail::flow_on_faces<G>(flux)),
          detail::cells_around_face<2, G>(old_field), detail::cells_around_face<2, G>(update)),
      conditions...);
}

}  // namespace fuse
