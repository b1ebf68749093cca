// Flux-corrected transport: limits an antidiffusive flux, the high-order flux less the low-order one.
#pragma once

#include <fuse/ops/transport/flux.hpp>
#include <fuse/ops/vertical/interpolate.hpp>

namespace fuse {
namespace detail {

// Both rules compare amounts: a flux times its face's volume, with a change of value times its cell's
// capacity, which is its volume or its mass of air.

struct BorisBook {
  static constexpr const char* name = "boris_book";
  static constexpr int cost = 40;

  template <class T>
  FUSE_HD T operator()(T flux, const Neighbours<T, -2, 1>& y, T face,
                       const Neighbours<T, -1, 0>& cell) const {
    const T s = fuse::sign(flux);
    const T room =
        min_or_nan(cell[0] * times_weight(s, y[1] - y[0]), cell[-1] * times_weight(s, y[-1] - y[-2]));
    // A flux down the gradient has room only from a peak into a trough, and each of those has a second face.
    const T own_room = fuse::max(s * (y[0] - y[-1]) < 0 ? room / 2 : room, 0);
    const bool fits = fuse::abs(flux) * face <= own_room && own_room > 0;
    return fits ? flux : s * own_room / (face == 0 ? 1 : face);
  }
};

struct Zalesak {
  static constexpr const char* name = "zalesak";
  static constexpr int cost = 110;

  template <class T>
  FUSE_HD T operator()(const Neighbours<T, -1, 1>& A, const Neighbours<T, -2, 1>& x,
                       const Neighbours<T, -2, 1>& y, const Neighbours<T, -1, 1>& face,
                       const Neighbours<T, -1, 0>& cell) const {
    const T s = fuse::sign(A[0]);
    const T across = s * (y[0] - y[-1]);
    const T beside = min_or_nan(s * (y[1] - y[0]), s * (y[-1] - y[-2]));
    const T flux = max_or_nan(across, beside) < 0 ? 0 : A[0];

    // A rising flux drains the cell below and fills the one above.
    const bool rising = flux >= 0;
    const T room_below = cell[-1] * (extreme(!rising, x[-2], x[-1], x[0], y[-2], y[-1], y[0]) - y[-1]);
    const T room_above = cell[0] * (extreme(rising, x[-1], x[0], x[1], y[-1], y[0], y[1]) - y[0]);
    const T below = allowed(!rising, face[-1] * A[-1], face[0] * flux, room_below);
    const T above = allowed(rising, face[0] * flux, face[1] * A[1], room_above);
    return times_weight(flux, min_or_nan(below, above));
  }

 private:
  template <class T, class... Rest>
  FUSE_HD static T extreme(bool highest, T first, Rest... rest) {
    const RealOf<T> direction = highest ? 1 : -1;
    T farthest = direction * first;
    ((farthest = max_or_nan(farthest, direction * rest)), ...);
    return direction * farthest;
  }

  /// The share of what flows into a cell (or out of it) that changes its content by no more than `room`.
  template <class T>
  FUSE_HD static T allowed(bool gaining, T lower_amount, T upper_amount, T room) {
    const T direction = gaining ? 1 : -1;
    const T total = fuse::max(direction * lower_amount, 0) + fuse::max(-direction * upper_amount, 0);
    const T share = fuse::min(direction * room / (total == 0 ? 1 : total), 1);
    return total == 0 ? 0 : share;
  }
};

template <class G, class Q>
auto capacity_of_cells(const G& grid, const Weight<Q>& density) {
  return volume_at<Place::centers>(grid) * placed<Place::centers, G>(density.weight);
}

template <class Capacity, class A, class X, class... Conditions>
auto boris_book_in(const Capacity& cells, const A& flux, const X& x, const Conditions&... conditions) {
  using G = typename X::Grid;
  return close_correction<BorisBook>(
      make_stencil<Place::faces>(BorisBook::name, BorisBook{}, flow_on_faces<G>(flux),
                                 cells_around_face<2, G>(x), volume_at<Place::faces>(x.grid()),
                                 window<-1, 0>(cells)),
      conditions...);
}

template <class Capacity, class A, class X, class Y, class... Conditions>
auto zalesak_in(const Capacity& cells, const A& flux, const X& x, const Y& y,
                const Conditions&... conditions) {
  using G = typename X::Grid;
  return close_correction<Zalesak>(
      make_stencil<Place::faces>(Zalesak::name, Zalesak{}, window<-1, 1>(flow_on_faces<G>(flux)),
                                 cells_around_face<2, G>(x), cells_around_face<2, G>(y),
                                 window<-1, 1>(volume_at<Place::faces>(x.grid())), window<-1, 0>(cells)),
      conditions...);
}

}  // namespace detail

/// As much of the flux as takes neither cell beside the face past its outer neighbour in `x`, the low-order
/// update over the time step (Boris and Book 1973). It has no value at the end faces; `first_order` makes it
/// 0 next to them.
template <Expression A, Expression X, BoundaryCondition... Conditions>
[[nodiscard]] auto boris_book(const A& flux, const X& x, const Conditions&... conditions) {
  return detail::boris_book_in(detail::volume_at<detail::Place::centers>(x.grid()), flux, x, conditions...);
}

/// The same for a flux of mass and a mixing ratio `x`, in air that has this density after the step.
template <Expression A, Expression X, Expression Q, BoundaryCondition... Conditions>
[[nodiscard]] auto boris_book(const A& flux, const X& x, const detail::Weight<Q>& density,
                              const Conditions&... conditions) {
  return detail::boris_book_in(detail::capacity_of_cells(x.grid(), density), flux, x, conditions...);
}

/// The share of the flux that keeps each cell within the extremes of its neighbours in the old field and in
/// the low-order update, both over the time step (Zalesak 1979). Its ends are those of `boris_book`.
template <Expression A, Expression X, Expression Y, BoundaryCondition... Conditions>
[[nodiscard]] auto zalesak(const A& flux, const X& old_field, const Y& update,
                           const Conditions&... conditions) {
  return detail::zalesak_in(detail::volume_at<detail::Place::centers>(old_field.grid()), flux, old_field,
                            update, conditions...);
}

/// The same for a flux of mass and mixing ratios, in air that has this density after the step.
template <Expression A, Expression X, Expression Y, Expression Q, BoundaryCondition... Conditions>
[[nodiscard]] auto zalesak(const A& flux, const X& old_field, const Y& update,
                           const detail::Weight<Q>& density, const Conditions&... conditions) {
  return detail::zalesak_in(detail::capacity_of_cells(old_field.grid(), density), flux, old_field, update,
                            conditions...);
}

}  // namespace fuse
