// The van Leer flux, with the slopes of Lin, Chao, Sud and Walker (1994).
#pragma once

#include <concepts>
#include <type_traits>

#include <fuse/ops/transport/flux.hpp>

namespace fuse {
namespace detail {

// A slope is the change of x across the middle one of three cells.

struct MeanSlope {
  template <class T>
  FUSE_HD T operator()(T before, T /*middle*/, T after) const {
    return (after - before) / 2;
  }
};

struct PositiveSlope {
  template <class T>
  FUSE_HD T operator()(T before, T middle, T after) const {
    const T steepest = 2 * fuse::max(middle, 0);
    return fuse::clamp((after - before) / 2, -steepest, steepest);
  }
};

/// `x`, or zero if the two differences disagree in sign. A NaN stays one.
template <class T>
FUSE_HD T unless_extremum(T first, T second, T x) {
  return x * RealOf<T>((first > 0) == (second > 0) ? 1 : 0);
}

struct HarmonicSlope {
  template <class T>
  FUSE_HD T operator()(T before, T middle, T after) const {
    const T first = middle - before;
    const T second = after - middle;
    const T sum = first + second;
    // Dividing first keeps the product of two tiny differences from vanishing.
    return first * (2 * (unless_extremum(first, second, second) / (sum == 0 ? 1 : sum)));
  }
};

struct ExtremaSlope {
  template <class T>
  FUSE_HD T operator()(T before, T middle, T after) const {
    const T first = middle - before;
    const T second = after - middle;
    // At an extremum both limits are zero.
    const T lowest = 2 * fuse::min(fuse::max(first, second), 0);
    const T highest = 2 * fuse::max(fuse::min(first, second), 0);
    const T limited = fuse::clamp((first + second) / 2, lowest, highest);
    // At a symmetric one the mean is zero too, and would pass on its derivatives.
    return is_dual<T> ? unless_extremum(first, second, limited) : limited;
  }
};

inline constexpr const char* van_leer_name = "van_leer";

/// The flux of the part of the upstream cell that crosses the face. That part is `courant` of the cell.
template <class Slope, class T>
FUSE_HD T sloped_flux(const Slope& slope, T v, const Upstream<T>& cells, T courant) {
  return times_weight(v, cells.near + (1 - courant) * slope(cells.far, cells.near, cells.opposite) / 2);
}

/// It promises no bounds, and so makes do with the Courant number of the face.
struct UnlimitedVanLeer {
  static constexpr const char* name = van_leer_name;
  static constexpr int cost = 30;

  template <class T>
  FUSE_HD T operator()(T v, const Neighbours<T, -2, 1>& x, T dt) const {
    return sloped_flux(MeanSlope{}, v, upstream_of(v, x), fuse::abs(v) * dt);
  }
};

/// `step` is the time step times the face's volume. `sizes` are the volumes of the cells beside the face, or
/// with `Inverse` their inverses, which save a division where the grid stores them.
template <class Slope, bool Inverse>
struct VanLeer {
  static constexpr const char* name = van_leer_name;
  static constexpr int cost = 34;
  Slope slope;

  template <class T>
  FUSE_HD T operator()(T v, const Neighbours<T, -2, 1>& x, T step, const Neighbours<T, -1, 0>& sizes) const {
    const T below = sizes[-1], above = sizes[0];
    return sloped_flux(slope, v, upstream_of(v, x), courant(v, step, v >= 0 ? below : above));
  }

  /// At the face next to an end, a flow that heads for the end has all three cells of the interior formula.
  struct FirstOrder {
    static constexpr int row = 1;
    template <class T, class X, class Sizes>
    FUSE_HD T operator()(int inward, const VanLeer& rule, T v, const X& x, T step, const Sizes& sizes) const {
      if (T(inward) * v >= 0) return times_weight(v, x[0]);
      return sloped_flux(rule.slope, v, Upstream<T>{x[2], x[1], x[0]}, courant(v, step, sizes[1]));
    }
  };

  template <Side S, class X, class C>
  [[nodiscard]] auto close(const X& x, const C& condition) const {
    if constexpr (C::kind == Kind::first_order) {
      return with_closure<S, FirstOrder>(name, x, *this);
    } else {
      return WideFluxCloser<VanLeer>::template close<S>(x, condition);
    }
  }

 private:
  template <class T>
  FUSE_HD static T courant(T v, T step, T size) {
    if constexpr (Inverse) {
      return fuse::abs(v) * step * size;
    } else {
      // A layer of no thickness passes on its own value.
      return size == 0 ? 1 : fuse::abs(v) * step / size;
    }
  }
};

/// Unlike the number 1, it costs no multiplication.
template <class Real>
struct UnitFactor : Pointwise<> {
  using Value = Real;
  static constexpr Place place = Place::centers;

  template <class C>
  FUSE_HD static Real at(C /*cursor*/, int /*k*/) {
    return 1;
  }
};

template <bool Inverse, class G>
auto cell_sizes(const G& grid) {
  if constexpr (Inverse) {
    const Expr<G, UnitFactor<typename G::Real>> one(capture_nothing(Access::inside(grid)));
    return metric_at<Place::centers>(grid).over_relative_jacobian(one);
  } else {
    return volume_at<Place::centers>(grid);
  }
}

}  // namespace detail

/// With d the mean of the two differences beside a cell:
namespace slope {
/// d, unlimited.
inline constexpr detail::MeanSlope mean;
/// d, no steeper than twice the cell's value, so that a positive field stays so.
inline constexpr detail::PositiveSlope positive;
/// The harmonic mean of the two differences, and 0 at an extremum. Monotone.
inline constexpr detail::HarmonicSlope harmonic;
/// d, no steeper than twice either difference, and 0 at an extremum. Monotone.
inline constexpr detail::ExtremaSlope extrema;
}  // namespace slope

/// v^3 (x + (1 - c) S / 2), with x, its slope S along the flow and the Courant number c all taken in the cell
/// upstream. It has no value at the end faces. At the faces next to them, `third_order` is that of `upwind3`
/// and is not limited. `first_order` takes the end cell's value if the flow comes from there, and keeps the
/// slope's bounds.
template <Expression V, Expression X, Operand Step, class Slope, BoundaryCondition... Conditions>
  requires std::invocable<const Slope&, typename X::Grid::Real, typename X::Grid::Real,
                          typename X::Grid::Real>
[[nodiscard]] auto van_leer(const V& v, const X& x, const Step& dt, const Slope& limited_slope,
                            const Conditions&... conditions) {
  using detail::Place;
  using G = typename X::Grid;
  const auto flow = detail::flow_on_faces<G>(v);
  const auto cells = detail::cells_around_face<2, G>(x);
  if constexpr (std::is_same_v<Slope, detail::MeanSlope>) {
    using Rule = detail::UnlimitedVanLeer;
    return detail::close_wide_flux(
        detail::make_stencil<Place::faces>(Rule::name, Rule{}, flow, cells, detail::lift_real<G>(dt)),
        detail::WideFluxCloser<Rule>{}, conditions...);
  } else {
    constexpr bool inverse = !detail::is_stored_as<G, PerPoint> && !detail::TraitsOf<G>::layered;
    const detail::VanLeer<Slope, inverse> rule{limited_slope};
    const G grid = x.grid();
    return detail::close_wide_flux(
        detail::make_stencil<Place::faces>(rule.name, rule, flow, cells,
                                           detail::lift_real<G>(dt) * detail::volume_at<Place::faces>(grid),
                                           window<-1, 0>(detail::cell_sizes<inverse>(grid))),
        rule, conditions...);
  }
}

}  // namespace fuse
