// Builds `remap`, which takes values from one set of levels to another along a coordinate.
#pragma once

#include <type_traits>
#include <vector>

#include <fuse/kernel/remap/conservative.hpp>
#include <fuse/kernel/remap/interpolation.hpp>
#include <fuse/ops/geometry/pressure.hpp>
#include <fuse/ops/remap/options.hpp>
#include <fuse/ops/remap/source.hpp>

namespace fuse {
namespace detail {

template <bool InLogarithm, class X>
auto positive_if(const X& x, [[maybe_unused]] const char* failure) {
  if constexpr (InLogarithm) {
    return sound_values(apply_at_points<CheckPositive>(x), "positive coordinate", failure);
  } else {
    return x;
  }
}

template <bool InLogarithm, Outside Rule, class X, class From, class To>
auto interpolate_state(const X& x, const From& from, const To& to) {
  const auto source = from.grid();
  const auto target = to.grid();
  const auto points = seen_from(
      target, positive_if<InLogarithm>(source_coordinate(from),
                                       "remap: log_linear takes the logarithm of the source's coordinate, "
                                       "which is not positive"));
  const auto wanted = positive_if<InLogarithm>(
      to, "remap: log_linear takes the logarithm of the target's coordinate, which is not positive");
  const auto cells = source_cells(target, source);
  using Search = FindBracket<InLogarithm, Rule, typename decltype(points)::Tree,
                             typename decltype(cells)::Tree, typename decltype(wanted)::Tree>;
  const auto brackets =
      stored_search<Rule>(assemble<Search>(points, cells, wanted),
                          "remap: a target lies outside the range of the source's coordinate");
  const auto interpolate = [&]<class Scalar>(const Scalar& scalar) {
    using Tree = Interpolated<typename Scalar::Tree, typename decltype(brackets)::Tree>;
    return staged(assemble<Tree>(seen_from(target, scalar), brackets), StageReason::helper, "remap");
  };
  return map_leaves(
      x, [&](const auto& leaf) { return remap_components<From::Tree::place>(source, leaf, interpolate); });
}

/// What the parabolas of all fields share, or `zero` if the cells are flat.
template <bool Parabolic, class Faces>
auto cell_weights([[maybe_unused]] const Faces& from) {
  if constexpr (Parabolic) {
    return staged(assemble<FindCellWeights<typename Faces::Tree>>(from), StageReason::helper,
                  "weights of parabolas");
  } else {
    return zero;
  }
}

template <class Means, class Weights>
auto cell_edges(const Means& means, [[maybe_unused]] const Weights& weights) {
  if constexpr (Absent<Weights>) {
    return zero_on<int, Place::anywhere, typename Means::Grid>(means.capture->grid);
  } else {
    using Changes = LimitedChange<typename Means::Tree, typename Weights::Tree>;
    const auto changes =
        staged(assemble<Changes>(means, weights), StageReason::helper, "slopes of parabolas");
    using Edges =
        FindCellEdges<typename Means::Tree, typename Weights::Tree, typename decltype(changes)::Tree>;
    return staged(assemble<Edges>(means, weights, changes), StageReason::helper, "edges of parabolas");
  }
}

template <bool Parabolic, Outside Rule, class X, class From, class To>
auto conserve_state(const X& x, const From& from, const To& to) {
  const auto source = from.grid();
  const auto target = to.grid();
  const auto stored = source_coordinate(from);
  const auto weights = cell_weights<Parabolic>(stored);
  const auto old_faces = seen_from(target, stored);
  const auto new_faces =
      monotone_coordinate(to, "target of remap",
                          "remap: the target's coordinate must be finite, and either rise or "
                          "fall all the way up the column; it does not");
  const auto cells = source_cells(target, source);
  using OldFaces = typename decltype(old_faces)::Tree;
  using Cells = typename decltype(cells)::Tree;
  const auto overlaps = stored_search<Rule>(
      assemble<FindOverlap<Rule, OldFaces, Cells, typename decltype(new_faces)::Tree>>(old_faces, cells,
                                                                                       new_faces),
      "remap: the target's faces do not span the same range as the source's, so the integral would change");
  const auto average = [&]<class Means>(const Means& means) {
    const auto edges = seen_from(target, cell_edges(means, weights));
    using Tree = MeanOverOverlap<OldFaces, Cells, typename Means::Tree, typename decltype(edges)::Tree,
                                 typename decltype(overlaps)::Tree>;
    return staged(assemble<Tree>(old_faces, cells, seen_from(target, means), edges, overlaps),
                  StageReason::helper, "remap");
  };
  return map_leaves(
      x, [&](const auto& leaf) { return remap_components<Place::centers>(source, leaf, average); });
}

/// The target's coordinate as an expression. A number is a surface value on the source's grid.
template <class G, class To>
auto target_coordinate([[maybe_unused]] const G& source, const To& to) {
  if constexpr (Expression<To>) {
    static_assert(std::is_same_v<typename To::Grid::Real, typename G::Real>,
                  "fuse::remap: the two grids have different precisions; make both float or both double");
    return coordinate_operand<typename To::Grid>(to);
  } else {
    static_assert(Number<To>, "fuse::remap: the target's coordinate is an expression or a number");
    return broadcast(source, surface, to);
  }
}

}  // namespace detail

/// Takes `x` from the levels at which a coordinate has the values `from` to those at which it has the values
/// `to`. `x` is a scalar or a physical vector on the grid of `from`, or a state of them. The result has its
/// shape, and lies on the grid of `to`, which must have the same columns. `from` may rise or fall.
///
/// The options are a method from `remapping::`, by default `linear`, and a rule from `beyond::`, by default
/// `nearest`. To interpolate, `from` lies at the points of `x`, and `to` is any expression or a number. To
/// conserve, `x` lies on centres and both coordinates on faces.
template <class X, Expression From, Operand To, class... Options>
  requires Expression<X> || State<X>
[[nodiscard]] auto remap(const X& x, const From& from, const To& to, const Options&... /*options*/) {
  using detail::Place, detail::Remapping;
  constexpr detail::RemapOptions chosen = detail::remap_options<Options...>();
  static_assert(detail::has_levels<detail::place_of<From>>,
                "fuse::remap(x, from, to): `from` is the coordinate of x, on centres or faces");
  const auto source = detail::coordinate_operand<typename From::Grid>(from);
  const auto target = detail::target_coordinate(from.grid(), to);
  detail::connect_for_remap(*source.capture->grid, *target.capture->grid);
  if constexpr (chosen.method == Remapping::linear || chosen.method == Remapping::log_linear) {
    return detail::interpolate_state < chosen.method == Remapping::log_linear,
           chosen.rule > (x, source, target);
  } else {
    static_assert(
        detail::place_of<From> == Place::faces && decltype(target)::Tree::place == Place::faces,
        "fuse::remap: a conservative method needs the bounds of the cells, so give both coordinates on "
        "faces, as in pressure(grid, faces)");
    static_assert(chosen.rule != detail::Outside::linear,
                  "fuse::remap: beyond::linear would make new extremes; a conservative method takes "
                  "beyond::nearest, missing or fail");
    return detail::conserve_state < chosen.method == Remapping::parabolic, chosen.rule > (x, source, target);
  }
}

/// Refuses a list of numbers as the target, since the result would have no grid.
template <class X, Expression From, detail::Number T, class... Options>
void remap(const X& /*x*/, const From& /*from*/, const std::vector<T>& /*to*/,
           const Options&... /*options*/) {
  static_assert(detail::never<X>,
                "fuse::remap: the result needs a grid; make one with that many levels, and pass "
                "make_profile(grid, centers).from_host(values)");
}

/// Interpolates `x` to the pressure `p`, which is a number or a surface value. It is `remap` from the grid's
/// own pressure, and takes its options for interpolating.
template <Expression X, Operand P, class... Options>
[[nodiscard]] auto at_pressure(const X& x, const P& p, const Options&... options) {
  using G = typename X::Grid;
  static_assert(detail::has_levels<detail::place_of<X>>,
                "fuse::at_pressure takes an expression on centres or faces");
  static_assert(
      detail::remap_options<Options...>().method <= detail::Remapping::log_linear,
      "fuse::at_pressure interpolates, so its method is remapping::linear or remapping::log_linear");
  const auto own = pressure(x.grid(), detail::LocationAt<detail::place_of<X>>{});
  if constexpr (Expression<P>) {
    const auto wanted = detail::placed<detail::Place::surface, G>(p);
    detail::common_grid(own.capture->grid, wanted.capture->grid);
    return remap(x, own, wanted, options...);
  } else {
    return remap(x, own, p, options...);
  }
}

}  // namespace fuse
