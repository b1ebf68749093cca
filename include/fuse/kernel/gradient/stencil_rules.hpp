// The derivatives of stencils and of products with a band matrix.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <fuse/core/pack.hpp>
#include <fuse/kernel/gradient/point_rules.hpp>
#include <fuse/kernel/linear/band_products.hpp>
#include <fuse/kernel/vertical/stencil_tree.hpp>

namespace fuse::detail {

/// What a stand-in for `Child` keeps of it: everything but its values.
template <class Child>
struct InPlaceOf : Pointwise<Child> {
  static constexpr Place place = Child::place;
};

/// `Child` with its change as a slope.
template <class Child, unsigned By, class Moved>
struct Changing : InPlaceOf<Child> {
  using Value = Sloped<typename Child::Value, 1>;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    return with_change(Child::at(cursor, k), change_of<Child, By, Moved>(cursor, k));
  }
};

/// `Child` with `Count` slopes, of which those from `First` on are by its own scalars.
template <class Child, int Count, int First>
struct Seeded : InPlaceOf<Child> {
  using Value = Sloped<typename Child::Value, Count>;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    return with_unit_slopes<Count>(Child::at(cursor, k), First);
  }
};

/// The same for all parts of a stencil: `Operand` is the tree that it reads, at `points` points.
template <class Part>
struct StencilPart {
  using Operand = typename Part::Data;
  static constexpr int points = 0;
  template <class Other>
  using With = Part;
};
template <int First, int Last, class Child>
struct StencilPart<Window<First, Last, Child>> {
  using Operand = Child;
  static constexpr int points = Last - First + 1;
  template <class Other>
  using With = Window<First, Last, Other>;
};
template <class Child>
struct StencilPart<Here<Child>> {
  using Operand = Child;
  static constexpr int points = 1;
  template <class Other>
  using With = Here<Other>;
};
template <class Rule, class Datum>
struct StencilPart<Closure<Rule, Datum>> {
  using Operand = Datum;
  static constexpr int points = 1;
  template <class Other>
  using With = Closure<Rule, Other>;
};

/// The rule of a stencil promotes all its operands to one type. So only those that vary need stand-ins, and
/// those whose own slopes would be taken for a gradient's.
template <class Part, unsigned By, template <class> class StandIn>
constexpr auto choose_part() {
  using Operand = typename StencilPart<Part>::Operand;
  if constexpr (varies<Operand, By> || has_duals<typename Operand::Value>) {
    return Chosen<typename StencilPart<Part>::template With<StandIn<Operand>>>{};
  } else {
    return Chosen<Part>{};
  }
}

template <class Part, unsigned By, template <class> class StandIn>
using PartWith = typename decltype(choose_part<Part, By, StandIn>())::Type;

template <class Part, unsigned By>
inline constexpr int slopes_of_part =
    StencilPart<Part>::points * ArgumentOf<typename StencilPart<Part>::Operand, By>::count;

template <class Tree, unsigned By, class Indices>
struct StencilRule;

template <class Rule, Place To, bool Periodic, class Bottom, class Top, class... Windows, unsigned By,
          std::size_t... I>
struct StencilRule<Stencil<Rule, To, Periodic, Bottom, Top, Windows...>, By, std::index_sequence<I...>> {
  using Tree = Stencil<Rule, To, Periodic, Bottom, Top, Windows...>;
  using Value = typename Tree::Value;
  static constexpr bool varies = true;
  static constexpr std::size_t bottom_part = sizeof...(Windows), top_part = bottom_part + 1;

  template <class Taps>
  static constexpr void describe(Taps& taps, Tap seen) {
    (describe_tree<typename Windows::Operand, By>(
         taps, tap_of<I>(seen).around(Windows::first, Windows::last, Periodic)),
     ...);
    describe_tree<typename Bottom::Data, By>(taps, tap_of<bottom_part>(seen));
    describe_tree<typename Top::Data, By>(taps, tap_of<top_part>(seen));
  }

  template <class Moved, class C>
  FUSE_HD static Value change(C cursor, int k) {
    return part_of_sloped<Value, 1>(WithChanges<Moved>::Type::at(cursor, k));
  }

  template <class C, class Sink>
  FUSE_HD static void pull(C cursor, int k, int offset, const Value& sensitivity, Sink& sink) {
    auto totals = SlopeTotals<WidestReal<Value>, count>::zeros();
    totals.add(sensitivity, WithSeeds::combine(
                                cursor, k, operand<I, Windows>(Tree::template leaves<I + 1>(cursor), k)...));
    (pull_window<I, Windows>(Tree::template leaves<I + 1>(cursor), k, offset, totals, sink), ...);
    if constexpr (!C::interior && Tree::BottomEnd::closed) {
      if (k == cursor.first() + Bottom::row) pull_datum<bottom_part, Bottom>(cursor, totals, sink);
    }
    if constexpr (!C::interior && Tree::TopEnd::closed) {
      if (k == cursor.template last<To>() - Top::row) pull_datum<top_part, Top>(cursor, totals, sink);
    }
  }

 private:
  static constexpr int count =
      (slopes_of_part<Windows, By> + ...) + slopes_of_part<Bottom, By> + slopes_of_part<Top, By>;

  template <std::size_t Part>
  static constexpr int first_slope =
      sum_of_first(Part, slopes_of_part<Windows, By>..., slopes_of_part<Bottom, By>);

  template <std::size_t Part>
  static constexpr Tap tap_of(Tap seen) {
    return seen.child<Part + 1, Constant<Rule>, Windows..., Bottom>();
  }

  template <class Moved>
  struct WithChanges {
    template <class Child>
    using StandIn = Changing<Child, By, Moved>;
    using Type = Stencil<Rule, To, Periodic, PartWith<Bottom, By, StandIn>, PartWith<Top, By, StandIn>,
                         PartWith<Windows, By, StandIn>...>;
  };

  /// A part that does not vary gets places beyond the last.
  template <std::size_t Index, class Part>
  static constexpr int first_seed = slopes_of_part<Part, By> == 0 ? count : first_slope<Index>;

  template <int First>
  struct SeedsFrom {
    template <class Child>
    using StandIn = Seeded<Child, count, First>;
  };

  template <std::size_t Index, class Part>
  using SeededPart = PartWith<Part, By, SeedsFrom<first_seed<Index, Part>>::template StandIn>;

  using WithSeeds = Stencil<Rule, To, Periodic, SeededPart<bottom_part, Bottom>, SeededPart<top_part, Top>,
                            SeededPart<I, Windows>...>;

  /// Each point of a window needs seeds of its own, which a stand-in could not tell apart.
  template <std::size_t Index, class W, class C>
  FUSE_HD static decltype(auto) operand(C leaves, int k) {
    using Part = SeededPart<Index, W>;
    if constexpr (std::is_same_v<Part, W> || std::is_same_v<W, Here<typename W::Operand>>) {
      return WithSeeds::read(static_cast<Part*>(nullptr), leaves, k);
    } else {
      return seeded_window<Index, W>(leaves, k, std::make_integer_sequence<int, StencilPart<W>::points>{});
    }
  }

  template <std::size_t Index, class W, class C, int... Point>
  FUSE_HD static auto seeded_window(C leaves, int k, std::integer_sequence<int, Point...> /*points*/) {
    using Part = SeededPart<Index, W>;
    using Child = typename W::Operand;
    typename WithSeeds::template Operand<Part> x{
        {shifted_to<typename WithSeeds::template Point<Part>, W::first + Point>(with_unit_slopes<count>(
            Child::at(leaves, Tree::template neighbour<W, W::first + Point>(leaves, k)),
            first_seed<Index, W> + Point * scalar_count<typename Child::Value>))...}};
    WithSeeds::template repeat_outermost<Part>(x, leaves, k);
    return x;
  }

  template <std::size_t Index, class W, class C, class Totals, class Sink>
  FUSE_HD static void pull_window([[maybe_unused]] C leaves, [[maybe_unused]] int k,
                                  [[maybe_unused]] int offset, [[maybe_unused]] const Totals& totals,
                                  [[maybe_unused]] Sink& sink) {
    if constexpr (detail::varies<typename W::Operand, By>)
      pull_points<Index, W>(leaves, k, offset, totals, sink,
                            std::make_integer_sequence<int, StencilPart<W>::points>{});
  }

  template <std::size_t Index, class W, class C, class Totals, class Sink, int... Point>
  FUSE_HD static void pull_points(C leaves, int k, int offset, const Totals& totals, Sink& sink,
                                  std::integer_sequence<int, Point...> /*points*/) {
    using Child = typename W::Operand;
    using V = typename Child::Value;
    constexpr bool here = std::is_same_v<W, Here<Child>>;
    (pull_through<Child, By>(leaves, here ? k : Tree::template neighbour<W, W::first + Point>(leaves, k),
                             offset + W::first + Point,
                             totals.template of<V>(first_slope<Index> + Point * scalar_count<V>), sink),
     ...);
  }

  template <std::size_t Index, class End, class C, class Totals, class Sink>
  FUSE_HD static void pull_datum([[maybe_unused]] C cursor, [[maybe_unused]] const Totals& totals,
                                 [[maybe_unused]] Sink& sink) {
    using Datum = typename End::Data;
    if constexpr (detail::varies<Datum, By>) {
      pull_through<Datum, By>(Tree::template leaves<Index + 1>(cursor), 0, 0,
                              totals.template of<typename Datum::Value>(first_slope<Index>), sink);
    }
  }
};

template <class Rule, unsigned By, class... Windows>
constexpr bool rule_takes_slopes() {
  if constexpr (((varies<typename Windows::Operand, By> && !TakesSlopes<typename Windows::Operand::Value>) ||
                 ...)) {
    return false;
  } else if constexpr (requires { Rule::cost; }) {
    // The library's own rules mix their operands in ways that only the stencil itself can work out.
    return true;
  } else {
    using Scalar = Joined<ScalarOf<Sloped<typename Windows::Operand::Value, 1>>...>;
    return is_dual<ScalarOf<Joined<ScalarOf<typename Windows::Operand::Value>...>>> ||
           CallableWith<Rule,
                        typename Windows::template Of<Promoted<typename Windows::Operand::Value, Scalar>>...>;
  }
}

template <class Rule, Place To, bool Periodic, class Bottom, class Top, class... Windows, unsigned By>
constexpr auto choose_stencil_rule(Stencil<Rule, To, Periodic, Bottom, Top, Windows...>* /*tree*/,
                                   std::integral_constant<unsigned, By> /*inputs*/) {
  using Tree = Stencil<Rule, To, Periodic, Bottom, Top, Windows...>;
  using Operands = ChildList<typename Windows::Operand..., typename Bottom::Data, typename Top::Data>;
  if constexpr (!any_varies<typename Tree::Value, By>(Operands{})) {
    return Chosen<NoInputs>{};
  } else if constexpr (rule_takes_slopes<Rule, By, Windows...>()) {
    return Chosen<StencilRule<Tree, By, std::index_sequence_for<Windows...>>>{};
  } else {
    return Chosen<Refused<Tree, Rule>>{};
  }
}

template <class Rule, Place To, bool Periodic, class Bottom, class Top, class... Windows, unsigned By>
struct TreeRule<Stencil<Rule, To, Periodic, Bottom, Top, Windows...>, By>
    : decltype(choose_stencil_rule(
          static_cast<Stencil<Rule, To, Periodic, Bottom, Top, Windows...>*>(nullptr),
          std::integral_constant<unsigned, By>{}))::Type{};

/// A product is linear in each factor, so its derivatives are products too.
template <bool Periodic, class Matrix, class X, unsigned By>
struct TreeRule<BandProduct<Periodic, Matrix, X>, By> {
  using Tree = BandProduct<Periodic, Matrix, X>;
  using Value = typename Tree::Value;
  using Row = typename Matrix::Value;
  using Entry = typename Row::Part;
  using V = typename X::Value;
  using Entries = std::make_integer_sequence<int, Row::size>;
  static constexpr bool varies = detail::varies<Matrix, By> || detail::varies<X, By>;

  template <class Taps>
  static constexpr void describe(Taps& taps, Tap seen) {
    describe_tree<Matrix, By>(taps, seen);
    describe_tree<X, By>(taps, seen.child<1, Matrix>().around(Row::first, Row::last, Periodic));
  }

  template <class Moved, class C>
  FUSE_HD static Value change(C cursor, int k) {
    using Product = BandProduct<Periodic, Changing<Matrix, By, Moved>, Changing<X, By, Moved>>;
    return part_of_sloped<Value, 1>(Product::at(cursor, k));
  }

  template <class C, class Sink>
  FUSE_HD static void pull(C cursor, int k, int offset, const Value& sensitivity, Sink& sink) {
    pull_through<Matrix, By>(cursor, k, offset, pull_entries(cursor, k, offset, sensitivity, sink, Entries{}),
                             sink);
  }

 private:
  template <class C, class Sink, int... Index>
  FUSE_HD static Row pull_entries(C cursor, int k, int offset, const Value& sensitivity, Sink& sink,
                                  std::integer_sequence<int, Index...> /*entries*/) {
    const Row row = Matrix::at(cursor, k);
    return {{pull_entry<Row::first + Index>(cursor.template child<1, Matrix>(), k, offset, row[Index],
                                            sensitivity, sink)...}};
  }

  /// Hands on to `X` at one level, and returns the sensitivity of the entry that multiplies it.
  template <int Offset, class C, class Sink>
  FUSE_HD static Entry pull_entry(C leaves, int k, int offset, const Entry& entry, const Value& sensitivity,
                                  Sink& sink) {
    const int rows = leaves.template last<X::place>() + 1;
    const int level = Periodic && !C::interior ? ((k + Offset) % rows + rows) % rows : k + Offset;
    if (!C::interior && (level < leaves.first() || level >= rows)) return {};
    using Term = typename Tree::Term;
    const Term of_term = transposed<Term>(
        [](const Term& term)
            FUSE_DETAIL_FORCE_INLINE { return convert_value<Value>(counted_from_here<Offset>(term)); },
        sensitivity);
    constexpr int count = scalar_count<Entry> + scalar_count<V>;
    auto totals = SlopeTotals<WidestReal<Value>, count>::zeros();
    totals.add(of_term, entry_times(with_unit_slopes<count>(entry, 0),
                                    with_unit_slopes<count>(X::at(leaves, level), scalar_count<Entry>)));
    pull_through<X, By>(leaves, level, offset + Offset, totals.template of<V>(scalar_count<Entry>), sink);
    return totals.template of<Entry>(0);
  }
};

}  // namespace fuse::detail
