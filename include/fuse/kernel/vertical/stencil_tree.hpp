// The tree of a vertical stencil.
//
// A stencil applies a rule to windows of neighbouring values. Near an end of the column a window would reach
// outside, and a closure may then take the place of the rule. The tree works out from its windows and
// closures which end points have no value, and how many levels it needs. window.hpp defines windows and rows.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <fuse/core/macros.hpp>
#include <fuse/core/unrolled.hpp>
#include <fuse/kernel/geometry/level.hpp>
#include <fuse/kernel/tree.hpp>
#include <fuse/kernel/vertical/window.hpp>
#include <fuse/values/conversion.hpp>

namespace fuse::detail {

/// An end without a closure.
struct Open : Pointwise<> {
  using Data = Constant<int>;
  static constexpr bool has_formula = false;
  static constexpr int row = -1;
};

/// An end with a closure. In the row `Rule::row`, `Rule{}(inward, datum, operands...)` takes the place of the
/// interior rule. The datum is the value that the boundary condition gives. `inward` is 1 at the bottom and
/// -1 at the top, and the windows are indexed by row, so one formula serves both ends. A rule that sets
/// `amends` gets the interior rule's result in place of the datum.
template <class Rule, class Datum>
struct Closure : Pointwise<Datum> {
  using Formula = Rule;
  using Data = Datum;
  static constexpr bool has_formula = true;
  static constexpr int row = Rule::row;
};

/// Works out which rows at one end of a stencil have a value, and which formula gives it.
template <Side S, Place To, bool Periodic, class End, class... Windows>
struct StencilEnd {
  /// The number of rows at which the interior rule would read a point that has no value.
  static constexpr int uncovered = largest(0, WindowAtEnd<S, To, Periodic, Windows>::undefined...);
  /// A closure is used only if no row without a value lies between it and the interior, and if every point
  /// that it reads inside the column has a value.
  static constexpr bool closed = End::has_formula && uncovered <= End::row + 1 &&
                                 ((WindowAtEnd<S, To, Periodic, Windows>::operand_undefined <=
                                   largest(0, End::row + WindowAtEnd<S, To, Periodic, Windows>::nearest)) &&
                                  ...);
  static constexpr int undefined = closed ? End::row : uncovered;
  /// The number of rows that the interior rule does not give.
  static constexpr int special = closed ? End::row + 1 : uncovered;
  static constexpr int margin = largest(special, WindowAtEnd<S, To, Periodic, Windows>::margin...);
};

/// A rule may state its `cost`. One that does not, such as a user's, is assumed to have this cost.
template <class Rule>
inline constexpr int rule_cost = 20;
template <class Rule>
  requires requires { Rule::cost; }
inline constexpr int rule_cost<Rule> = Rule::cost;

template <class Rule>
concept Amends = Rule::amends;

template <class Rule>
concept MixesTypes = Rule::mixes_types;

/// The types of the values that a rule receives. If any operand or datum has derivatives, all become dual
/// numbers with the same band, so that the rule needs only one type. A rule that sets `mixes_types` instead
/// receives the operands without derivatives unchanged.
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

/// Applies `Rule` at each point of `To`. `Bottom` and `Top` are each `Open` or a `Closure`, and each of
/// `Windows` is a `Window` or a `Here`. The leaves come in the order: rule, windows, bottom datum, top datum.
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
  static constexpr SlotReach reach =
      Periodic ? whole_column(Stencil::slots) : join_reach<Constant<Rule>, Windows..., Bottom, Top>();
  static constexpr int undefined_bottom = BottomEnd::undefined;
  static constexpr int undefined_top = TopEnd::undefined;
  static constexpr int margin_bottom = BottomEnd::margin;
  static constexpr int margin_top = TopEnd::margin;
  /// The fewest points that the result may have. The two ends must not claim the same point, and on a
  /// periodic grid an index must wrap at most once.
  static constexpr int fewest_rows =
      Periodic ? largest(1, (-Windows::first)..., Windows::last...) : BottomEnd::special + TopEnd::special;

  /// The same stencil, with `End` as its end on the side `S`.
  template <Side S, class End>
  using Closed = Stencil<Rule, To, Periodic, std::conditional_t<S == Side::bottom, End, Bottom>,
                         std::conditional_t<S == Side::top, End, Top>, Windows...>;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    return expand(cursor, k, std::index_sequence_for<Windows...>{});
  }

 private:
  template <class, unsigned, class>
  friend struct StencilRule;

  template <std::size_t Index, class C>
  FUSE_HD static C leaves(C cursor) {
    return cursor.template child<Index, Constant<Rule>, Windows..., Bottom>();
  }

  template <class C, std::size_t... I>
  FUSE_HD static Value expand(C cursor, int k, std::index_sequence<I...> /*windows*/) {
    return combine(cursor, k, read(static_cast<Windows*>(nullptr), leaves<I + 1>(cursor), k)...);
  }

  /// The level that the window `W` reads at `Offset` from `k`. In a closure's row, a level outside the column
  /// is replaced by the nearest one inside. The closure ignores that value, but all lanes of a warp can then
  /// run the same loads.
  template <class W, int Offset, class C>
  FUSE_HD static int neighbour(C cursor, int k) {
    constexpr int extra = WindowAtEnd<Side::top, To, Periodic, W>::extra;
    const int level = k + Offset;
    const int rows = cursor.template last<W::Operand::place>() + 1;
    if constexpr (C::interior) {
      return level;
    } else if constexpr (C::ranged) {
      // With few active levels, a closure can reach past the far end as well.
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
    repeat_outermost<W>(x, cursor, k);
    return x;
  }

  /// A point outside the active levels repeats the value of the outermost one, but its derivatives are those
  /// of its own offset. Copying the outermost point corrects them.
  template <class W, class C>
  FUSE_HD static void repeat_outermost([[maybe_unused]] Operand<W>& x, [[maybe_unused]] C cursor,
                                       [[maybe_unused]] int k) {
    if constexpr (C::ranged && !C::interior && has_duals<typename W::Operand::Value>) {
      constexpr int count = W::last - W::first + 1;
      const int lowest = cursor.first() - k - W::first;
      const int highest = cursor.template last<W::Operand::place>() - k - W::first;
      unrolled<count - 1>([&](int step) FUSE_DETAIL_FORCE_INLINE {
        const int lower = count - 2 - step, upper = step + 1;
        if (lower < lowest) x.values[lower] = x.values[lower + 1];
        if (upper > highest) x.values[upper] = x.values[upper - 1];
      });
    }
  }

  template <class C>
  FUSE_HD static Value combine(C cursor, int k, const Operand<Windows>&... operands) {
    const auto interior = convert_value<Value>(Constant<Rule>::at(cursor, k)(operands...));
    Value result = interior;
    if constexpr (!C::interior && BottomEnd::closed) {
      if (k == cursor.first() + Bottom::row)
        result = close<Side::bottom, Bottom>(leaves<sizeof...(Windows) + 1>(cursor), interior, operands...);
    }
    if constexpr (!C::interior && TopEnd::closed) {
      if (k == cursor.template last<To>() - Top::row) {
        result = close<Side::top, Top>(leaves<sizeof...(Windows) + 2>(cursor), interior, operands...);
      }
    }
    return result;
  }

  template <Side S, class End, class C>
  FUSE_HD static Value close(C cursor, const Value& interior, const Operand<Windows>&... operands) {
    return convert_value<Value>(
        typename End::Formula{}(S == Side::bottom ? 1 : -1, datum_of<S, End>(cursor, interior),
                                from_end<S, End::row>(static_cast<Windows*>(nullptr), operands)...));
  }

  template <Side S, class End, class C>
  FUSE_HD static auto datum_of([[maybe_unused]] C cursor, [[maybe_unused]] const Value& interior) {
    if constexpr (Amends<typename End::Formula>) {
      return interior;
    } else {
      using Datum = typename Types::template Datum<S, End>;
      return convert_value<Promoted<Datum, typename Types::Scalar>>(relabel<Datum>(End::Data::at(cursor, 0)));
    }
  }

  template <Side S, int Row, class Child, class V>
  FUSE_HD static V from_end(Here<Child>* /*window*/, const V& value) {
    return value;
  }

  /// Indexes a window by row, as a closure expects. At the top this reverses the order of its values.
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
