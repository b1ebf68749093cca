// Builders that take one level of a column as a surface value.
#pragma once

#include <concepts>

#include <fuse/core/error.hpp>
#include <fuse/expr/apply.hpp>
#include <fuse/expr/lazy.hpp>
#include <fuse/kernel/geometry/level.hpp>

namespace fuse {
namespace detail {

/// A surface value is evaluated again at each level that reads it, unless it is a stage. The choice between
/// the two assumes this many repeats.
inline constexpr int level_repeats = 2;

/// The value of `x` at an end of the column. Numbers and surface values pass through.
template <Side S, class G, class Tree, class Stages>
auto at_end(const Expr<G, Tree, Stages>& x) {
  if constexpr (!has_levels<Tree::place>) {
    return x;
  } else if constexpr (is_zero_tree<Tree>) {
    return zero_on<typename Tree::Value, Place::surface, G>(x.capture->grid);
  } else {
    static_assert(
        (S == Side::bottom ? Tree::undefined_bottom : Tree::undefined_top) == 0,
        "fuse: this expression has no value at the end of the column where it is read; give its stencil "
        "a boundary condition there, as in to_faces(x, extrapolate), or use set_boundary");
    return assemble<AtEnd<S, Tree>>(x);
  }
}

FUSE_DETAIL_SETUP void check_level(const char* function, int level, int first, int last) {
  if (level >= first && level <= last) return;
  refuse({function, ": the expression has no value at level ", level, "; it has values at levels ", first,
          " to ", last});
}

template <class Tree>
void check_level(const char* function, const GridData& grid, int level) {
  check_level(function, level, Tree::undefined_bottom, grid.rows(Tree::place) - 1 - Tree::undefined_top);
}

}  // namespace detail

/// The value of `x` at its lowest centre or face.
template <Expression X>
[[nodiscard]] auto at_bottom(const X& x) {
  return detail::staged_if_costly<detail::level_repeats>(
      detail::at_end<detail::Side::bottom>(detail::lift(x)), "at_bottom");
}

/// The value of `x` at its highest centre or face.
template <Expression X>
[[nodiscard]] auto at_top(const X& x) {
  return detail::staged_if_costly<detail::level_repeats>(detail::at_end<detail::Side::top>(detail::lift(x)),
                                                         "at_top");
}

/// The value of `x` at centre or face `level`, counted from 0 at the bottom.
template <Expression X>
[[nodiscard]] auto at_level(const X& x, int level) {
  using Tree = detail::TreeOf<X>;
  static_assert(detail::has_levels<Tree::place>, "fuse::at_level takes an expression on centres or faces");
  const auto source = detail::lift(x);
  detail::check_level<Tree>("at_level", *source.capture->grid, level);
  return detail::staged_if_costly<detail::level_repeats>(
      detail::assemble<detail::AtLevel<Tree, detail::Constant<int>>>(
          source, detail::constant<typename X::Grid>(level)),
      "at_level");
}

/// Refuses a real number as a level, since it was probably meant as a height.
template <Expression X, std::floating_point Real>
void at_level(const X& /*x*/, Real /*level*/) {
  static_assert(detail::never<X>, "fuse::at_level: the level must be an int; for a height, use at_height");
}

}  // namespace fuse
