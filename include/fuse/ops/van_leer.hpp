// The van Leer flux, with the slopes of Lin, Chao, Sud and Walker (1994).
#pragma once

#include <cmath>
#include <concepts>

#include <fuse/ops/flux.hpp>

namespace fuse {
namespace detail {

// A slope is the change of x across the middle one of three cells.

struct MeanSlope {
  template <class T>
  FUSE_HD T operator()(T before, T /*middle*/, T after) const {
    return (after - before) / 2;
  }
};

template <class T>
FUSE_HD T no_steeper_than(T slope, T bound) {
  const T size = fuse::min(fuse::abs(slope), bound);
  if constexpr (is_dual<T>) {
    return fuse::where(slope < 0, -size, size);
  } else {
    return std::copysign(size, slope);
  }
}

struct PositiveSlope {
  template <class T>
  FUSE_HD T operator()(T before, T middle, T after) const {
    return no_steeper_than((after - before) / 2, 2 * fuse::max(middle, 0));
  }
};

struct HarmonicSlope {
  template <class T>
  FUSE_HD T operator()(T before, T middle, T after) const {
    const T first = middle - before;
    const T second = after - middle;
    const T sum = first + second;
    // Dividing first keeps the product of two tiny differences from vanishing.
    const T mean = 2 * first * (second / (sum == 0 ? 1 : sum));
    return (first > 0) == (second > 0) ? mean : 0;
  }
};

struct ExtremaSlope {
  template <class T>
  FUSE_HD T operator()(T before, T middle, T after) const {
    const T first = middle - before;
    const T second = after - middle;
    const T limited =
        no_steeper_than((first + second) / 2, 2 * fuse::min(fuse::abs(first), fuse::abs(second)));
    return (first > 0) == (second > 0) ? limited : 0;
  }
};

template <class Slope>
struct VanLeer {
  static constexpr const char* name = "van_leer";
  static constexpr int cost = 30;
  Slope slope;

  template <class T>
  FUSE_HD T operator()(T v, const Neighbours<T, -2, 1>& x, T dt) const {
    const Upstream<T> cells = upstream_of(v, x);
    return v * (cells.near + (1 - fuse::abs(v) * dt) * slope(cells.far, cells.near, cells.opposite) / 2);
  }
};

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

/// v^3 (x + (1 - |v^3| dt) S / 2), with x and its slope S taken in the cell upstream, along the flow. Its
/// ends are those of `upwind3`.
template <Expression V, Expression X, Operand Step, class Slope, BoundaryCondition... Conditions>
  requires std::invocable<const Slope&, typename X::Grid::Real, typename X::Grid::Real,
                          typename X::Grid::Real>
[[nodiscard]] auto van_leer(const V& v, const X& x, const Step& dt, const Slope& limited_slope,
                            const Conditions&... conditions) {
  using Rule = detail::VanLeer<Slope>;
  using G = typename X::Grid;
  return detail::close_wide_flux<Rule>(detail::make_stencil<detail::Place::faces>(
                                           Rule::name, Rule{limited_slope}, detail::flow_on_faces<G>(v),
                                           detail::cells_around_face<2, G>(x), detail::lift_real<G>(dt)),
                                       conditions...);
}

}  // namespace fuse
