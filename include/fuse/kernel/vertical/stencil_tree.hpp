// The tree of every vertical stencil: a rule applied to windows of neighbouring values, and its closures.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <fuse/kernel/tree.hpp>
#include <fuse/ops/geometry/level.hpp>

namespace fuse::detail {

/// An index that the compiler checks, since reading outside a window would give a wrong number silently.
template <int First, int Last>
struct WindowIndex {
  int position;
  // NOLINTNEXTLINE(google-explicit-constructor): x[-1] should read as it does in a formula
  FUSE_HD consteval WindowIndex(int index) : position(index - First) {
    if (index < First || index > Last) this_offset_is_outside_the_stencils_window();
  }
  FUSE_HD static void this_offset_is_outside_the_stencils_window() {}
};

/// The values of one operand around a point.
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
  /// What the rule gets, if each point is a `V`.
  template <class V>
  using Of = Neighbours<V, First, Last>;
  using Value = void;
  static constexpr int first = First;
  static constexpr int last = Last;
  static constexpr int cost = (Last - First + 1) * Child::cost;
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

/// An end without a closure.
struct Open : Pointwise<> {
  using Data = Constant<int>;
  static constexpr int row = -1;
};

/// At `Rule::row` points from an end, `Rule{}(inward, datum, operands...)` takes the place of the interior
/// rule. `inward` is 1 at the bottom and -1 at the top, and windows are indexed from the end, so one formula
/// serves both.
template <class Rule, class Datum>
struct Closure : Pointwise<Datum> {
  using Formula = Rule;
  using Data = Datum;
  static constexpr int row = Rule::row;
};

/// How many more rows `from` has than `to`.
FUSE_HD constexpr int extra_rows(Place from, Place to, bool periodic) {
  return periodic || from == to ? 0 : from == Place::faces ? 1 : -1;
}

/// What a window needs of one end of the column, counting rows of the result and of the operand from that
/// end.
template <Side S, Place To, bool Periodic, class W>
struct WindowAtEnd {
  using Operand = typename W::Operand;
  static constexpr int extra = has_levels<Operand::place> ? extra_rows(Operand::place, To, Periodic) : 0;
  /// The result's row r reads the operand's rows r + nearest to r + farthest.
  static constexpr int nearest = S == Side::bottom ? W::first : extra - W::last;
  static constexpr int farthest = nearest + W::last - W::first;
  static constexpr int operand_undefined =
      S == Side::bottom ? Operand::undefined_bottom : Operand::undefined_top;
  static constexpr int undefined = Periodic ? 0 : operand_undefined - nearest;
  static constexpr int margin = (S == Side::bottom ? Operand::margin_bottom : Operand::margin_top) - nearest;
};

template <Side S, Place To, bool Periodic, class End, class... Windows>
struct StencilEnd {
  /// Rows at which the interior rule would read a point that does not exist.
  static constexpr int uncovered = largest(0, WindowAtEnd<S, To, Periodic, Windows>::undefined...);
  /// A closure counts if it joins on to the interior and all it reads inside the column is defined.
  static constexpr bool closed = End::row >= 0 && uncovered <= End::row + 1 &&
                                 ((WindowAtEnd<S, To, Periodic, Windows>::operand_undefined <=
                                   largest(0, End::row + WindowAtEnd<S, To, Periodic, Windows>::nearest)) &&
                                  ...);
  static constexpr int undefined = closed ? End::row : uncovered;
  /// Rows that the interior rule does not give.
  static constexpr int special = closed ? End::row + 1 : uncovered;
  static constexpr int margin = largest(special, WindowAtEnd<S, To, Periodic, Windows>::margin...);
};

template <class Rule>
inline constexpr int rule_cost = 20;
template <class Rule>
  requires requires { Rule::cost; }
inline constexpr int rule_cost<Rule> = Rule::cost;

template <class Rule>
concept MixesTypes = Rule::mixes_types;

/// The types that a rule sees. If any operand or datum has derivatives, they are all duals of one band,
/// except that a rule that says `mixes_types` takes plain operands as they are.
template <class Rule, Place To, class Bottom, class Top, class... Windows>
struct StencilTypes {
  template <Side S, class End>
  using Datum = SeenFromRow<typename End::Data::Value, S, To, End::row>;
  using Scalar = Joined<ScalarOf<Datum<Side::bottom, Bottom>>, ScalarOf<Datum<Side::top, Top>>,
                        ScalarOf<Shifted<typename Windows::Operand::Value, Windows::first>>...,
                        ScalarOf<Shifted<typename Windows::Operand::Value, Windows::last>>...>;
  template <class V>
  using Point = Promoted<V, std::conditional_t<MixesTypes<Rule> && !has_duals<V>, int, Scalar>>;
  template <class W>
  using Operand = typename W::template Of<Point<typename W::Operand::Value>>;
};

/// Leaves come in the order: rule, windows, bottom datum, top datum.
template <class Rule, Place To, bool Periodic, class Bottom, class Top, class... Windows>
struct Stencil : Pointwise<Constant<Rule>, Windows..., Bottom, Top> {
  using Types = StencilTypes<Rule, To, Bottom, Top, Windows...>;
  template <class W>
  using Point = typename Types::template Point<typename W::Operand::Value>;
  template <class W>
  using Operand = typename Types::template Operand<W>;
  using Value = Promoted<ResultOf<Rule, Operand<Windows>...>, typename Types::Scalar>;
  using BottomEnd = StencilEnd<Side::bottom, To, Periodic, Bottom, Windows...>;
  using TopEnd = StencilEnd<Side::top, To, Periodic, Top, Windows...>;
  static constexpr Place place = To;
  static constexpr int cost = (rule_cost<Rule> + ... + Windows::cost);
  static constexpr int undefined_bottom = BottomEnd::undefined;
  static constexpr int undefined_top = TopEnd::undefined;
  static constexpr int margin_bottom = BottomEnd::margin;
  static constexpr int margin_top = TopEnd::margin;
  /// The two ends must not claim the same row, and an index wraps at most once.
  static constexpr int fewest_rows =
      Periodic ? largest(1, (-Windows::first)..., Windows::last...) : BottomEnd::special + TopEnd::special;

  template <Side S, class End>
  using Closed = Stencil<Rule, To, Periodic, std::conditional_t<S == Side::bottom, End, Bottom>,
                         std::conditional_t<S == Side::top, End, Top>, Windows...>;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    return expand(cursor, k, std::index_sequence_for<Windows...>{});
  }

 private:
  template <std::size_t Index, class C>
  FUSE_HD static C leaves(C cursor) {
    return cursor.template child<Index, Constant<Rule>, Windows..., Bottom>();
  }

  template <class C, std::size_t... I>
  FUSE_HD static Value expand(C cursor, int k, std::index_sequence<I...> /*windows*/) {
    return combine(cursor, k, read(static_cast<Windows*>(nullptr), leaves<I + 1>(cursor), k)...);
  }

  // In a closure's row, a level outside the column reads the nearest one inside. The closure ignores it, and
  // every lane of a warp runs the same loads.
  template <class W, int Offset, class C>
  FUSE_HD static int neighbour(C cursor, int k) {
    constexpr int extra = WindowAtEnd<Side::top, To, Periodic, W>::extra;
    const int level = k + Offset;
    const int rows = cursor.template last<W::Operand::place>() + 1;
    if constexpr (C::interior) {
      return level;
    } else if constexpr (C::ranged) {
      // In a short column a closure can reach past the far end as well.
      return level < cursor.first() ? cursor.first() : (level < rows ? level : rows - 1);
    } else if constexpr (Periodic) {
      return Offset < 0 && level < 0 ? level + rows : (Offset > 0 && level >= rows ? level - rows : level);
    } else if constexpr (BottomEnd::closed && Bottom::row + Offset < 0) {
      return level < 0 ? 0 : level;
    } else if constexpr (TopEnd::closed && Top::row + extra - Offset < 0) {
      return level < rows ? level : rows - 1;
    } else {
      return level;
    }
  }

  template <class Child, class C>
  FUSE_HD static decltype(auto) read(Here<Child>* /*window*/, C cursor, int k) {
    if constexpr (std::is_same_v<Point<Here<Child>>, typename Child::Value>) {
      return Child::at(cursor, k);
    } else {
      return convert_value<Point<Here<Child>>>(Child::at(cursor, k));
    }
  }

  template <int First, int Last, class Child, class C>
  FUSE_HD static auto read(Window<First, Last, Child>* /*window*/, C cursor, int k) {
    return read_each<Window<First, Last, Child>>(cursor, k,
                                                 std::make_integer_sequence<int, Last - First + 1>{});
  }

  template <class W, class C, int... I>
  FUSE_HD static Operand<W> read_each(C cursor, int k, std::integer_sequence<int, I...> /*positions*/) {
    Operand<W> x{{shifted_to<Point<W>, W::first + I>(
        W::Operand::at(cursor, neighbour<W, W::first + I>(cursor, k)))...}};
    if constexpr (C::ranged && !C::interior && has_duals<typename W::Operand::Value>) {
      // A point that repeats the outermost one must have that one's derivatives too.
      constexpr int count = sizeof...(I);
      const int lowest = cursor.first() - k - W::first;
      const int highest = cursor.template last<W::Operand::place>() - k - W::first;
      unrolled<count - 1>([&](int step) FUSE_DETAIL_FORCE_INLINE {
        const int lower = count - 2 - step, upper = step + 1;
        if (lower < lowest) x.values[lower] = x.values[lower + 1];
        if (upper > highest) x.values[upper] = x.values[upper - 1];
      });
    }
    return x;
  }

  template <class C>
  FUSE_HD static Value combine(C cursor, int k, const Operand<Windows>&... operands) {
    auto result = convert_value<Value>(Constant<Rule>::at(cursor, k)(operands...));
    if constexpr (!C::interior && BottomEnd::closed) {
      if (k == cursor.first() + Bottom::row)
        result = close<Side::bottom, Bottom>(leaves<sizeof...(Windows) + 1>(cursor), operands...);
    }
    if constexpr (!C::interior && TopEnd::closed) {
      if (k == cursor.template last<To>() - Top::row) {
        result = close<Side::top, Top>(leaves<sizeof...(Windows) + 2>(cursor), operands...);
      }
    }
    return result;
  }

  template <Side S, class End, class C>
  FUSE_HD static Value close(C cursor, const Operand<Windows>&... operands) {
    using Datum = typename Types::template Datum<S, End>;
    const auto datum =
        convert_value<Promoted<Datum, typename Types::Scalar>>(relabel<Datum>(End::Data::at(cursor, 0)));
    return convert_value<Value>(
        typename End::Formula{}(S == Side::bottom ? 1 : -1, datum,
                                from_end<S, End::row>(static_cast<Windows*>(nullptr), operands)...));
  }

  template <Side S, int Row, class Child, class V>
  FUSE_HD static V from_end(Here<Child>* /*window*/, const V& value) {
    return value;
  }

  template <Side S, int Row, int First, int Last, class Child, class V>
  FUSE_HD static auto from_end(Window<First, Last, Child>* /*window*/, const Neighbours<V, First, Last>& x) {
    using End = WindowAtEnd<S, To, Periodic, Window<First, Last, Child>>;
    Neighbours<V, Row + End::nearest, Row + End::farthest> inward{};
    FUSE_DETAIL_UNROLL
    for (int i = 0; i <= Last - First; ++i)
      inward.values[i] = x.values[S == Side::bottom ? i : Last - First - i];
    return inward;
  }
};

}  // namespace fuse::detail
