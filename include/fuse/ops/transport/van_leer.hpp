// The builder of the van Leer flux, with the slopes of Lin, Chao, Sud and Walker (1994).
#pragma once

#include <concepts>
#include <type_traits>

#include <fuse/kernel/transport/van_leer.hpp>
#include <fuse/ops/transport/flux.hpp>

namespace fuse {
namespace detail {

struct VanLeerName {
  static constexpr const char* name = "van_leer";
};

/// A closer whose `first_order` keeps the limited slope. `third_order` is that of any wide flux.
struct VanLeerCloser {
  template <Side S, class X, class C>
  static auto close(const X& x, const C& condition) {
    if constexpr (C::kind == Kind::first_order) {
      return with_closure<S, FirstOrderFromEnd>(VanLeerName::name, x, zero);
    } else {
      return WideFluxCloser<VanLeerName>::close<S>(x, condition);
    }
  }
};

/// The volumes of the cells, or with `Inverse` their inverses.
template <bool Inverse, class G>
auto cell_sizes(const G& grid) {
  if constexpr (Inverse) {
    const Expr<G, OneOnCenters<typename G::Real>> one(capture_nothing(Access::inside(grid)));
    return metric_at<Place::centers>(grid).over_relative_jacobian(one);
  } else {
    return volume_at<Place::centers>(grid);
  }
}

}  // namespace detail

/// A slope estimates the change of a value across a cell. Below, d is the mean of the two differences between
/// the cell and its neighbours.
namespace slope {
/// The slope is d, without a limit.
inline constexpr detail::MeanSlope mean;
/// The slope is d, but no steeper than twice the cell's value, so that a positive field stays positive.
inline constexpr detail::PositiveSlope positive;
/// The slope is the harmonic mean of the two differences, and 0 at an extremum. It is monotone.
inline constexpr detail::HarmonicSlope harmonic;
/// The slope is d, but no steeper than twice either difference, and 0 at an extremum. It is monotone.
inline constexpr detail::ExtremaSlope extrema;
}  // namespace slope

/// The van Leer flux v^3 (x + (1 - c) S / 2). The value x, its slope S along the flow and the Courant number
/// c are all taken in the cell upstream. The flux has no value at the end faces. At the faces next to them,
/// `third_order` uses the formula of `upwind3`, which is not limited. `first_order` takes the end cell's
/// value if the flow comes from there, and keeps the bounds that the slope promises.
template <Expression V, Expression X, Operand Step, class Slope, BoundaryCondition... Conditions>
  requires std::invocable<const Slope&, typename X::Grid::Real, typename X::Grid::Real,
                          typename X::Grid::Real>
[[nodiscard]] auto van_leer(const V& v, const X& x, const Step& dt, const Slope& limited_slope,
                            const Conditions&... conditions) {
  using detail::Place;
  using Name = detail::VanLeerName;
  using G = typename X::Grid;
  const auto flow = detail::flow_on_faces<G>(v);
  const auto cells = detail::cells_around_face<2, G>(x);
  if constexpr (std::is_same_v<Slope, detail::MeanSlope>) {
    using Rule = detail::UnlimitedVanLeer;
    return detail::close_wide_flux(
        detail::make_stencil<Place::faces>(Name::name, Rule{}, flow, cells, detail::lift_real<G>(dt)),
        detail::WideFluxCloser<Name>{}, conditions...);
  } else {
    constexpr bool inverse = !detail::has_widening<G> && !detail::TraitsOf<G>::layered;
    using Rule = detail::VanLeer<Slope, inverse>;
    const Rule rule{limited_slope};
    const G grid = x.grid();
    return detail::close_wide_flux(
        detail::make_stencil<Place::faces>(Name::name, rule, flow, cells,
                                           detail::lift_real<G>(dt) * detail::volume_at<Place::faces>(grid),
                                           window<-1, 0>(detail::cell_sizes<inverse>(grid))),
        detail::VanLeerCloser{}, conditions...);
  }
}

}  // namespace fuse
