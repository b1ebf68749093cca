// The trees that give the thickness at the faces of a derived grid.
//
// They do not use the general `Stencil`, which loads all its windows at every point and then selects a
// closure's result. These choose the level first, and so need fewer instructions.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/kernel/tree.hpp>

namespace fuse::detail {

/// The properties of a tree on faces that treats the two end faces differently from the rest.
template <class... Children>
struct OnFacesWithEnds : Pointwise<Children...> {
  static constexpr Place place = Place::faces;
  static constexpr int margin_bottom = 1;
  static constexpr int margin_top = 1;
  static constexpr int cost = Pointwise<Children...>::cost + 4;
};

/// The mean of the two cells beside a face. An end face takes the value of its only cell.
template <class Cells>
struct BetweenCells : OnFacesWithEnds<Cells> {
  using Value = typename Cells::Value;
  static constexpr SlotReach reach = reach_around<Cells>(-1, 0);

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    const int below = C::interior || k > cursor.first() ? k - 1 : k;
    const int above = C::interior || k < cursor.template last<Place::faces>() ? k : k - 1;
    return (Cells::at(cursor, below) + Cells::at(cursor, above)) / 2;
  }
};

/// The value of `Faces`, except that an end face takes the value of `Cells` in the cell beside it.
template <class Faces, class Cells>
struct WithEndCells : OnFacesWithEnds<Faces, Cells> {
  using Value = typename Faces::Value;
  static constexpr SlotReach reach = join_reach<Faces, Around<Cells, -1, 0>>();

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    const bool top = k == cursor.template last<Place::faces>();
    if (C::interior || (k != cursor.first() && !top)) return Faces::at(cursor, k);
    return Cells::at(cursor.template child<1, Faces>(), top ? k - 1 : k);
  }
};

}  // namespace fuse::detail
