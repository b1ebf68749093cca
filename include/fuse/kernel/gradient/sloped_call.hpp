// Calls a function on values with slopes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <fuse/kernel/gradient/tree_rule.hpp>
#include <fuse/kernel/points/network.hpp>

namespace fuse::detail {

inline constexpr int slopes_in_a_round = 8;

/// Reverse mode for a function that decides by itself what it reads. Each *round* evaluates the function,
/// counts the scalars that it reads, and gives slopes to the next few. The round after that hands on their
/// sensitivities, as it passes them again.
template <class Real, class Sink>
struct SlopeRound {
  using Totals = SlopeTotals<Real, slopes_in_a_round>;

  Sink& sink;
  /// The sensitivities that the round before has found.
  Totals found;
  /// The number of the next scalar that is read, counted from the first that gets a slope in this round.
  mutable int next;

  template <class V, class Evaluate>
  FUSE_HD static void run(Sink& sink, const V& sensitivity, const Evaluate& evaluate) {
    SlopeRound round{sink, Totals::zeros(), 0};
    FUSE_DETAIL_KEEP_LOOP
    for (int done = 0;; done += slopes_in_a_round) {
      round.next = -done;
      const auto result = evaluate(round);
      if (round.next <= 0) return;
      round.found = Totals::zeros();
      round.found.add(sensitivity, result);
    }
  }

  /// Gives a value that the function reads its slopes. `hand_on` takes its sensitivity, once that is known.
  template <class V, class HandOn>
  FUSE_HD Sloped<V, slopes_in_a_round> counted(const V& value, const HandOn& hand_on) const {
    const int first = next, before = first + slopes_in_a_round;
    next += scalar_count<V>;
    if (first < 0 && before + scalar_count<V> > 0) hand_on(found.template of<V>(before));
    return with_unit_slopes<slopes_in_a_round>(value, first);
  }
};

/// Stands in for a `TableView`. `entries(value, index)` gives an entry its slopes.
template <class View, class Entries>
struct SlopedTable {
  View view;
  Entries entries;

  [[nodiscard]] FUSE_HD int extent(int dimension) const { return view.extent(dimension); }

  template <RealScalar... Index>
    requires(sizeof...(Index) == table_rank<View>)
  [[nodiscard]] FUSE_HD auto operator()(Index... indices) const {
    return look_up(*this, indices...);
  }
};

template <class View, class Entries>
inline constexpr int table_rank<SlopedTable<View, Entries>> = table_rank<View>;

template <class View, class Entries>
FUSE_HD auto table_entry(const SlopedTable<View, Entries>& table, int index) {
  return table.entries(table.view.values[index], index);
}

template <int Count>
struct FixedEntries {
  template <class Real>
  FUSE_HD SlopedNumber<Real, Count> operator()(Real value, int /*index*/) const {
    return value;
  }
};

/// `changes` is null for a table that is not an input.
template <class View>
struct ChangedEntries {
  View changes;

  template <class Real>
  FUSE_HD SlopedNumber<Real, 1> operator()(Real value, int index) const {
    return with_change(value, changes.values == nullptr ? Real(0) : changes.values[index]);
  }
};

/// `byte` is where the table lies among the constants of the stage.
template <class Round>
struct CountedEntries {
  const Round& round;
  int byte;

  template <class Real>
  FUSE_HD SlopedNumber<Real, slopes_in_a_round> operator()(Real value, int index) const {
    return round.counted(
        value, [&](Real amount) FUSE_DETAIL_FORCE_INLINE { round.sink.add_entry(byte, index, amount); });
  }
};

/// A function object, as a wrapper around it holds it.
template <class Function>
using Borrowed = std::conditional_t<std::is_empty_v<Function>, Function, const Function&>;

/// What an argument is to a gradient.
enum class Role : std::uint8_t {
  parameters,  // As in a Jacobian, a struct that all columns share always stays as it is.
  constant,    // It gets slopes of zero if the function expects all its real arguments in one type.
  held,        // It always gets slopes of zero.
  varying,
  table,    // Its entries may vary.
  refused,  // It may vary, but its type cannot have slopes.
};

template <class V, Role R>
struct SlopedArgument {
  using Value = V;
  static constexpr Role role = R;
  /// The number of slopes that it takes.
  static constexpr int count = scalar_count<std::conditional_t<R == Role::varying, V, void>>;
  static constexpr bool takes_slopes =
      TakesSlopes<std::conditional_t<R == Role::parameters || R == Role::table, void, V>>;
  static constexpr bool needs_slopes = R == Role::varying || R == Role::held;

  template <bool OneType>
  static constexpr bool gets_slopes = takes_slopes && (needs_slopes || OneType);
};

template <class Tree>
inline constexpr bool is_held = false;
template <class Child>
inline constexpr bool is_held<Held<Child>> = true;

/// Whether a value is one of the library's own kinds of number, and so no struct of parameters.
template <class V>
inline constexpr bool is_numeric = RealScalar<V> || is_vector<V> || is_complex<V> || is_band<V>;
template <class T, int Count>
inline constexpr bool is_numeric<Neurons<T, Count>> = true;

/// `Varying` is the role of the tree if it varies.
template <class Tree, unsigned By, Role Varying>
constexpr Role role_of() {
  using V = typename Tree::Value;
  if (is_held<Tree>) return Role::held;
  if constexpr (varies<Tree, By>)
    return table_rank<V> > 0 ? Role::table : (TakesSlopes<V> ? Varying : Role::refused);
  return Tree::place == Place::anywhere && !is_numeric<V> ? Role::parameters : Role::constant;
}

template <class Tree, unsigned By, Role Varying = Role::varying>
using ArgumentOf = SlopedArgument<typename Tree::Value, role_of<Tree, By, Varying>()>;

/// A way to pass arguments. With `OneType`, constants get slopes too, and with `Entries`, tables do.
template <bool OneType, bool Entries>
struct WayToPass {
  static constexpr bool one_type = OneType;
  static constexpr bool reads_entries = Entries;

  /// The type of an argument in forward mode.
  template <class Argument, class V = typename Argument::Value>
  using Changing =
      std::conditional_t<Argument::role == Role::table && Entries, SlopedTable<V, ChangedEntries<V>>,
                         std::conditional_t<Argument::template gets_slopes<OneType>, Sloped<V, 1>, V>>;

  /// An argument that the function cannot take with slopes is refused, if it depends on an input.
  template <class Child, unsigned By, class Culprit, class Taps>
  static constexpr void describe(Taps& taps, Tap seen) {
    constexpr Role role = ArgumentOf<Child, By>::role;
    if constexpr (role == Role::refused || (role == Role::table && !reads_entries)) {
      taps.template refuse<Culprit>(seen, Child::slots, Child::bytes);
    } else {
      describe_tree<Child, By>(taps, seen);
    }
  }

  /// An argument in reverse mode, whose slopes start at `first`.
  template <class Argument, int Count, class Slopes>
  FUSE_HD static decltype(auto) passed(const typename Argument::Value& value, [[maybe_unused]] int first,
                                       [[maybe_unused]] const Slopes& entries) {
    if constexpr (Argument::role == Role::table && reads_entries) {
      return SlopedTable<typename Argument::Value, Slopes>{value, entries};
    } else if constexpr (Argument::role == Role::varying) {
      return with_unit_slopes<Count>(value, first);
    } else if constexpr (Argument::template gets_slopes<one_type>) {
      return without_slopes<Count>(value);
    } else {
      return (value);
    }
  }

  /// An argument in forward mode.
  template <class Child, unsigned By, class Moved, class C>
  FUSE_HD static decltype(auto) changing(C leaves, int k) {
    using Argument = ArgumentOf<Child, By>;
    using V = typename Child::Value;
    if constexpr (Argument::role == Role::table && reads_entries) {
      const C changes{leaves.frame, leaves.point, leaves.slot, leaves.byte - Moved::bytes};
      return SlopedTable<V, ChangedEntries<V>>{Child::at(leaves, k), {Child::at(changes, k)}};
    } else if constexpr (Argument::template gets_slopes<one_type>) {
      return with_change(Child::at(leaves, k), change_of<Child, By, Moved>(leaves, k));
    } else {
      return Child::at(leaves, k);
    }
  }
};

/// `Child` as an argument of the function `Culprit`. It serves only to describe the leaves.
template <class Child, class Way, class Culprit>
struct AsArgument : Pointwise<Child> {};

template <class Child, class Way, class Culprit, unsigned By>
struct TreeRule<AsArgument<Child, Way, Culprit>, By> {
  static constexpr bool varies = detail::varies<Child, By>;

  template <class Taps>
  static constexpr void describe(Taps& taps, Tap seen) {
    Way::template describe<Child, By, Culprit>(taps, seen);
  }
};

/// The ways in the order in which they are tried. The number `no_way` says that none works.
template <int Number>
using NumberedWay = WayToPass<Number % 2 == 0, Number / 2 == 0>;
inline constexpr int first_way_without_tables = 2, no_way = 4;

/// `Caller::works<Way>` tells whether a way suits a function.
template <class Caller, int Number>
constexpr int find_way() {
  if constexpr (Number == no_way) {
    return no_way;
  } else if constexpr (Caller::template works<NumberedWay<Number>>) {
    return Number;
  } else {
    return find_way<Caller, Number + 1>();
  }
}

template <class... Arguments>
inline constexpr int first_way = ((Arguments::needs_slopes && !Arguments::takes_slopes) || ...) ? no_way
                                 : ((Arguments::role == Role::table) || ...)                    ? 0
                                                                             : first_way_without_tables;

template <class Function, class... Arguments>
struct PointCaller {
  template <class Way>
  static constexpr bool works = CallableWith<Function, typename Way::template Changing<Arguments>...>;
  static constexpr int way() { return find_way<PointCaller, first_way<Arguments...>>(); }
};

/// How `Function` can be called on `Arguments` with slopes, if at all.
template <class Function, class... Arguments>
struct SlopedCall : NumberedWay<PointCaller<Function, Arguments...>::way()> {
  using Way = NumberedWay<PointCaller<Function, Arguments...>::way()>;
  static constexpr int count = (Arguments::count + ...);
  static constexpr bool possible = PointCaller<Function, Arguments...>::way() != no_way &&
                                   (Way::reads_entries || (Arguments::needs_slopes || ...));

  FUSE_HD static constexpr int first_slope(std::size_t argument) {
    return sum_of_first(argument, Arguments::count...);
  }

  /// The sensitivities of all the scalars of the arguments that vary.
  template <class V>
  FUSE_HD static auto totals(const Function& function, const V& sensitivity,
                             const typename Arguments::Value&... values) {
    return totals_of(function, sensitivity, std::index_sequence_for<Arguments...>{}, values...);
  }

 private:
  template <class V, std::size_t... I>
  FUSE_HD static auto totals_of(const Function& function, const V& sensitivity,
                                std::index_sequence<I...> /*arguments*/,
                                const typename Arguments::Value&... values) {
    using Real =
        WidestReal<std::conditional_t<Arguments::role == Role::varying, typename Arguments::Value, int>...>;
    auto sums = SlopeTotals<Real, count>::zeros();
    sums.add(sensitivity, function(Way::template passed<Arguments, count>(values, first_slope(I),
                                                                          FixedEntries<count>{})...));
    return sums;
  }
};

}  // namespace fuse::detail
