// One level of a column as a surface value.
#pragma once

#include <string>

#include <fuse/core/error.hpp>
#include <fuse/expr/apply.hpp>
#include <fuse/expr/lazy.hpp>

namespace fuse {
namespace detail {

/// The properties of a tree that has one value for the column, however many levels its children have.
template <class... Children>
struct PerColumn : Pointwise<Children...> {
  static constexpr Place place = Place::surface;
  static constexpr int undefined_bottom = 0;
  static constexpr int undefined_top = 0;
  static constexpr int margin_bottom = 0;
  static constexpr int margin_top = 0;
};

/// The value at a level that `Tree` may lack.
template <class Tree, class C>
FUSE_HD typename Tree::Value at_if_defined(C cursor, int k) {
  if (!cursor.template defines<Tree>(k)) return missing_value<typename Tree::Value>();
  return Tree::at(cursor.anywhere(), k);
}

template <Side S>
inline constexpr Anchor anchor_at = S == Side::bottom ? Anchor::bottom : Anchor::top;

/// The level `Row` points from an end of `P`, counted from that end's anchor.
template <Side S, Place P, int Row>
inline constexpr int from_anchor = S == Side::bottom ? Row : (P == Place::faces ? 1 : 0) - Row;

/// A value from an end of the column, as it is seen `Row` points from that end of `P`.
template <class V, Side S, Place P, int Row>
using SeenFromRow = typename Reanchoring<V, -from_anchor<S, P, Row>, anchor_at<S>, Anchor::level>::Type;

template <class V>
constexpr bool check_no_derivatives() {
  static_assert(
      !has_duals<V>,
      "fuse: a sweep, an integral or a read at any other level than an end has no banded Jacobian; hold "
      "its operand fixed with frozen(x)");
  return true;
}

template <Side S, class Child>
struct AtEnd : PerColumn<Child> {
  using Value = typename Reanchoring<typename Child::Value, from_anchor<S, Child::place, 0>, Anchor::level,
                                     anchor_at<S>>::Type;

  template <class C>
  FUSE_HD static Value at(C cursor, int /*k*/) {
    const int level = cursor.template from_end<S, Child::place>(0);
    if constexpr (C::ranged) {
      return relabel<Value>(at_if_defined<Child>(cursor, level));
    } else {
      return relabel<Value>(Child::at(cursor.anywhere(), level));
    }
  }
};

/// `Child` at the level that `Index` gives.
template <class Child, class Index>
struct AtLevel : Pointwise<Child, Index> {
  using Value = typename Child::Value;
  static_assert(check_no_derivatives<Value>());
  static constexpr Place place = largest(Index::place, Place::surface);
  static constexpr int undefined_bottom = Index::undefined_bottom;
  static constexpr int undefined_top = Index::undefined_top;
  static constexpr int margin_bottom = Index::margin_bottom;
  static constexpr int margin_top = Index::margin_top;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    return at_if_defined<Child>(cursor, Index::at(cursor.template child<1, Child>(), k));
  }
};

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

/// The lowest centre or face of `x`.
template <Expression X>
[[nodiscard]] auto at_bottom(const X& x) {
  return detail::staged_if_costly<2>(detail::at_end<detail::Side::bottom>(detail::lift(x)), "at_bottom");
}

/// The highest centre or face of `x`.
template <Expression X>
[[nodiscard]] auto at_top(const X& x) {
  return detail::staged_if_costly<2>(detail::at_end<detail::Side::top>(detail::lift(x)), "at_top");
}

/// Centre or face `level` of `x`, counted from 0 at the bottom.
template <Expression X>
[[nodiscard]] auto at_level(const X& x, int level) {
  using Tree = detail::TreeOf<X>;
  static_assert(detail::has_levels<Tree::place>, "fuse::at_level takes an expression on centres or faces");
  const auto source = detail::lift(x);
  detail::check_level<Tree>("at_level", *source.capture->grid, level);
  return detail::staged_if_costly<2>(detail::assemble<detail::AtLevel<Tree, detail::Constant<int>>>(
                                         source, detail::constant<typename X::Grid>(level)),
                                     "at_level");
}

template <Expression X, std::floating_point Real>
void at_level(const X& /*x*/, Real /*level*/) {
  static_assert(detail::never<X>, "fuse::at_level: the level must be an int; for a height, use at_height");
}

}  // namespace fuse
