// Builders of flux-corrected transport. They limit an antidiffusive flux, which is a high-order flux minus a
// low-order one.
#pragma once

#include <fuse/kernel/transport/flux_corrected.hpp>
#include <fuse/ops/transport/flux.hpp>
#include <fuse/ops/vertical/interpolate.hpp>

namespace fuse {
namespace detail {

struct BorisBookName {
  static constexpr const char* name = "boris_book";
};

struct ZalesakName {
  static constexpr const char* name = "zalesak";
};

/// The mass of air in each cell, up to a factor that the whole column shares.
template <class G, class Q>
auto capacity_of_cells(const G& grid, const Weight<Q>& density) {
  return volume_at<Place::centers>(grid) * placed<Place::centers, G>(density.weight);
}

template <class Capacity, class A, class X, class... Conditions>
auto boris_book_in(const Capacity& cells, const A& flux, const X& x, const Conditions&... conditions) {
  using G = typename X::Grid;
  return close_correction<BorisBookName>(
      make_stencil<Place::faces>(BorisBookName::name, BorisBook{}, flow_on_faces<G>(flux),
                                 cells_around_face<2, G>(x), volume_at<Place::faces>(x.grid()),
                                 window<-1, 0>(cells)),
      conditions...);
}

template <class Capacity, class A, class X, class Y, class... Conditions>
auto zalesak_in(const Capacity& cells, const A& flux, const X& x, const Y& y,
                const Conditions&... conditions) {
  using G = typename X::Grid;
  return close_correction<ZalesakName>(
      make_stencil<Place::faces>(ZalesakName::name, Zalesak{}, window<-1, 1>(flow_on_faces<G>(flux)),
                                 cells_around_face<2, G>(x), cells_around_face<2, G>(y),
                                 window<-1, 1>(volume_at<Place::faces>(x.grid())), window<-1, 0>(cells)),
      conditions...);
}

}  // namespace detail

/// Keeps as much of the flux as takes neither cell beside the face past its outer neighbour in `x` (Boris and
/// Book 1973). `x` is the low-order update, divided by the time step. The result has no value at the end
/// faces, and `first_order` makes it 0 next to them.
template <Expression A, Expression X, BoundaryCondition... Conditions>
[[nodiscard]] auto boris_book(const A& flux, const X& x, const Conditions&... conditions) {
  return detail::boris_book_in(detail::volume_at<detail::Place::centers>(x.grid()), flux, x, conditions...);
}

/// As above, for a flux of mass and a mixing ratio `x`. `density` is that of the air after the time step.
template <Expression A, Expression X, Expression Q, BoundaryCondition... Conditions>
[[nodiscard]] auto boris_book(const A& flux, const X& x, const detail::Weight<Q>& density,
                              const Conditions&... conditions) {
  return detail::boris_book_in(detail::capacity_of_cells(x.grid(), density), flux, x, conditions...);
}

/// Keeps the share of the flux that leaves each cell within the extremes of its neighbours, in the old field
/// and in the low-order update (Zalesak 1979). Both of those are given divided by the time step. The ends are
/// treated as in `boris_book`.
template <Expression A, Expression X, Expression Y, BoundaryCondition... Conditions>
[[nodiscard]] auto zalesak(const A& flux, const X& old_field, const Y& update,
                           const Conditions&... conditions) {
  return detail::zalesak_in(detail::volume_at<detail::Place::centers>(old_field.grid()), flux, old_field,
                            update, conditions...);
}

/// As above, for a flux of mass and mixing ratios. `density` is that of the air after the time step.
template <Expression A, Expression X, Expression Y, Expression Q, BoundaryCondition... Conditions>
[[nodiscard]] auto zalesak(const A& flux, const X& old_field, const Y& update,
                           const detail::Weight<Q>& density, const Conditions&... conditions) {
  return detail::zalesak_in(detail::capacity_of_cells(old_field.grid(), density), flux, old_field, update,
                            conditions...);
}

}  // namespace fuse
