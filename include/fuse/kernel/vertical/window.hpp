// Windows: the runs of neighbouring levels that a stencil reads from its operands.
//
// Face k lies below centre k. So the two cells beside a face are x[-1] and x[0], and the two faces of a cell
// are x[0] and x[1]. A row is a level that is counted inward from one end of the column, starting at 0.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/kernel/tree.hpp>

namespace fuse::detail {

/// An index into a window. It is checked at compile time, since a read outside the window would silently give
/// a wrong number.
template <int First, int Last>
struct WindowIndex {
  int position;
  // NOLINTNEXTLINE(google-explicit-constructor): x[-1] should read as it does in a formula
  FUSE_HD consteval WindowIndex(int index) : position(index - First) {
    if (index < First || index > Last) this_offset_is_outside_the_stencils_window();
  }
  FUSE_HD static void this_offset_is_outside_the_stencils_window() {}
};

/// The values of one operand around a point, which a rule reads as `x[First]` to `x[Last]`.
template <class V, int First, int Last>
struct Neighbours {
  using Value = V;
  V values[Last - First + 1];
  FUSE_HD const V& operator[](WindowIndex<First, Last> index) const { return values[index.position]; }
};

/// An operand that is read at levels k + First to k + Last.
template <int First, int Last, class Child>
struct Window : Pointwise<Child> {
  using Operand = Child;
  /// The type of argument that the rule receives, if the value at each point is a `V`.
  template <class V>
  using Of = Neighbours<V, First, Last>;
  using Value = void;
  static constexpr int first = First;
  static constexpr int last = Last;
  static constexpr int cost = (Last - First + 1) * Child::cost;
  /// At the top face, any window on centres is moved down into the column.
  static constexpr SlotReach reach =
      reach_around<Child>(First >= 0 && Child::place == Place::centers ? -1 : First, Last);
};

/// An operand that is read at the point itself, and reaches the rule as a plain value.
template <class Child>
struct Here : Pointwise<Child> {
  using Operand = Child;
  template <class V>
  using Of = V;
  using Value = void;
  static constexpr int first = 0;
  static constexpr int last = 0;
};

/// How many more points a column has at `from` than at `to`.
FUSE_HD constexpr int extra_rows(Place from, Place to, bool periodic) {
  return periodic || from == to ? 0 : from == Place::faces ? 1 : -1;
}

/// How the window `W` meets one end of the column, in a stencil whose result lies at `To`.
template <Side S, Place To, bool Periodic, class W>
struct WindowAtEnd {
  using Operand = typename W::Operand;
  static constexpr int extra = has_levels<Operand::place> ? extra_rows(Operand::place, To, Periodic) : 0;
  /// The result's row r reads the operand's rows r + nearest to r + farthest.
  static constexpr int nearest = S == Side::bottom ? W::first : extra - W::last;
  static constexpr int farthest = nearest + W::last - W::first;
  static constexpr int operand_undefined =
      S == Side::bottom ? Operand::undefined_bottom : Operand::undefined_top;
  /// The number of rows of the result at which the window would read a point that has no value.
  static constexpr int undefined = Periodic ? 0 : operand_undefined - nearest;
  /// The number of rows of the result at which the window reaches into the operand's margin, or past the end.
  static constexpr int margin = (S == Side::bottom ? Operand::margin_bottom : Operand::margin_top) - nearest;
};

}  // namespace fuse::detail
