// The few stencils that geometry itself needs. The general ones are built on geometry, and so cannot serve.
#pragma once

#include <fuse/expr/expression.hpp>

namespace fuse::detail {

/// `Operation(upper face, lower face)` in each cell.
template <class Operation, class Child>
struct AcrossCell : Pointwise<Child> {
  using Value = typename Child::Value;
  static constexpr Place place = Place::centers;
  static constexpr int cost = 2 * Child::cost + 1;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    return Operation{}(Child::at(cursor, k + 1), Child::at(cursor, k));
  }
};

template <class Operation, class G, class Tree, class Stages>
auto across_cells(const Expr<G, Tree, Stages>& x) {
  return assemble<AcrossCell<Operation, Tree>>(x);
}

template <class... Children>
struct OnFacesWithEnds : Pointwise<Children...> {
  static constexpr Place place = Place::faces;
  static constexpr int margin_bottom = 1;
  static constexpr int margin_top = 1;
  static constexpr int cost = Pointwise<Children...>::cost + 4;
};

/// The mean of the cells beside a face, of which an end face has one.
template <class Cells>
struct BetweenCells : OnFacesWithEnds<Cells> {
  using Value = typename Cells::Value;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    const int below = C::interior || k > cursor.first() ? k - 1 : k;
    const int above = C::interior || k < cursor.template last<Place::faces>() ? k : k - 1;
    return (Cells::at(cursor, below) + Cells::at(cursor, above)) / 2;
  }
};

/// `Faces`, but at an end face the value of its cell.
template <class Faces, class Cells>
struct WithEndCells : OnFacesWithEnds<Faces, Cells> {
  using Value = typename Faces::Value;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    const bool top = k == cursor.template last<Place::faces>();
    if (C::interior || (k != cursor.first() && !top)) return Faces::at(cursor, k);
    return Cells::at(cursor.template child<1, Faces>(), top ? k - 1 : k);
  }
};

template <class Faces, class Cells>
auto with_end_cells(const Faces& on_faces, const Cells& cells) {
  return assemble<WithEndCells<typename Faces::Tree, typename Cells::Tree>>(on_faces, cells);
}

}  // namespace fuse::detail
