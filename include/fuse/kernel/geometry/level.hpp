// The trees that read one level of a column.
//
// A dual number carries its derivatives by a band of levels, which it counts from an anchor: the point's own
// level, the lowest level or the highest centre. A value that is read at an end of the column can be used at
// any level, so its band is counted from that end.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/kernel/tree.hpp>
#include <fuse/values/conversion.hpp>

namespace fuse::detail {

/// The properties of a tree that has one value for the column, however many levels its children have.
template <class... Children>
struct PerColumn : Pointwise<Children...> {
  static constexpr Place place = Place::surface;
  static constexpr SlotReach reach = join_reach<AtAnyLevel<Children>...>();
  static constexpr int undefined_bottom = 0;
  static constexpr int undefined_top = 0;
  static constexpr int margin_bottom = 0;
  static constexpr int margin_top = 0;
};

/// Evaluates `Tree` at level `k`, or gives `missing_value` if the tree has no value there.
template <class Tree, class C>
FUSE_HD typename Tree::Value at_if_defined(C cursor, int k) {
  if (!cursor.template defines<Tree>(k)) return missing_value<typename Tree::Value>();
  return Tree::at(cursor.anywhere(), k);
}

template <Side S>
inline constexpr Anchor anchor_at = S == Side::bottom ? Anchor::bottom : Anchor::top;

/// The offset from an end's anchor to the level that lies `Row` points from that end. The top anchor is the
/// highest centre, so the top face has the offset 1.
template <Side S, Place P, int Row>
inline constexpr int from_anchor = S == Side::bottom ? Row : (P == Place::faces ? 1 : 0) - Row;

/// The type that a value from an end of the column takes when it is used `Row` points from that end. Its
/// derivatives are then counted from that level, like those of the other values there.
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

/// The value of `Child` at its lowest or highest active level. It is missing in a column without active
/// levels.
template <Side S, class Child>
struct AtEnd : PerColumn<Child> {
  using Value = typename Reanchoring<typename Child::Value, from_anchor<S, Child::place, 0>, Anchor::level,
                                     anchor_at<S>>::Type;
  static constexpr SlotReach reach = reach_at_end<Child>();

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

/// The value of `Child` at the level that `Index` gives. It is missing if `Child` has no such level.
template <class Child, class Index>
struct AtLevel : Pointwise<Child, Index> {
  using Value = typename Child::Value;
  static_assert(check_no_derivatives<Value>());
  static constexpr Place place = largest(Index::place, Place::surface);
  static constexpr SlotReach reach = join_reach<AtAnyLevel<Child>, Index>();
  static constexpr int undefined_bottom = Index::undefined_bottom;
  static constexpr int undefined_top = Index::undefined_top;
  static constexpr int margin_bottom = Index::margin_bottom;
  static constexpr int margin_top = Index::margin_top;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    return at_if_defined<Child>(cursor, Index::at(cursor.template child<1, Child>(), k));
  }
};

}  // namespace fuse::detail
