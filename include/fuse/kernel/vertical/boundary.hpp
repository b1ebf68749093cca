// The trees that replace one value near an end of the column. A row is a level that is counted inward from
// that end, starting at 0.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/kernel/geometry/level.hpp>
#include <fuse/kernel/tree.hpp>
#include <fuse/values/conversion.hpp>

namespace fuse::detail {

/// The properties of a tree that equals `Child`, except that it supplies the row `Row` itself. If `Child` has
/// no value there, the row gains one only if the next row inward has one.
template <Side S, int Row, class Child, class... Others>
struct WithEndRow : Pointwise<Child, Others...> {
  using Value = typename Child::Value;
  static constexpr Place place = Child::place;
  static constexpr int cost = Child::cost + 1;
  static constexpr int undefined_bottom =
      S == Side::bottom && Child::undefined_bottom == Row + 1 ? Row : Child::undefined_bottom;
  static constexpr int undefined_top =
      S == Side::top && Child::undefined_top == Row + 1 ? Row : Child::undefined_top;
  static constexpr int margin_bottom = largest(Child::margin_bottom, S == Side::bottom ? Row + 1 : 0);
  static constexpr int margin_top = largest(Child::margin_top, S == Side::top ? Row + 1 : 0);

  template <class C>
  FUSE_HD static bool is_end(C cursor, int k) {
    return !C::interior && k == cursor.template from_end<S, place>(Row);
  }
};

/// Gives `Datum` in the row `Row`, and `Child` elsewhere. `Child` is not evaluated in that row.
template <Side S, int Row, class Child, class Datum>
struct SetEnd : WithEndRow<S, Row, Child, Datum> {
  using Given = SeenFromRow<typename Datum::Value, S, Child::place, Row>;
  using Value = Promoted<typename Child::Value, Joined<ScalarOf<typename Child::Value>, ScalarOf<Given>>>;
  static constexpr int fewest_rows =
      Row + 1 + (S == Side::bottom ? Child::undefined_top : Child::undefined_bottom);

  template <class C>
  FUSE_HD static Value given(C cursor, int k) {
    return convert_value<Value>(relabel<Given>(Datum::at(cursor.template child<1, Child>(), k)));
  }

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    if (SetEnd::is_end(cursor, k)) return given(cursor, k);
    return convert_value<Value>(Child::at(cursor, k));
  }
};

/// Gives the end row the value of the row next to it. `Ends` is the number of ends that have a condition. If
/// a column has too few active levels to leave a row to copy, the end value is missing.
template <Side S, int Ends, class Child>
struct CopyInward : WithEndRow<S, 0, Child> {
  static constexpr int inward = S == Side::bottom ? 1 : -1;
  static constexpr SlotReach reach = reach_around<Child>(inward, inward);
  using Inner = typename Child::Value;
  using Value = Promoted<Inner, Joined<ScalarOf<Inner>, ScalarOf<Shifted<Inner, inward>>>>;
  static constexpr int fewest_rows = 2 + (S == Side::bottom ? Child::undefined_top : Child::undefined_bottom);

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    const bool is_end = CopyInward::is_end(cursor, k);
    if constexpr (C::ranged) {
      const int rows = cursor.template last<Child::place>() + 1 - cursor.first();
      if (is_end && rows < largest(fewest_rows, Ends + 1)) return missing_value<Value>();
    }
    const Inner value = Child::at(cursor, is_end ? k + inward : k);
    return has_duals<Inner> && is_end ? shifted_to<Value, inward>(value) : convert_value<Value>(value);
  }
};

}  // namespace fuse::detail
