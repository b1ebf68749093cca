// The derivatives of the operations at a point. Plain arithmetic has formulas, an operation that only moves
// scalars about is its own derivative, and all others are evaluated on values with slopes.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <fuse/kernel/column/concat.hpp>
#include <fuse/kernel/geometry/vectors.hpp>
#include <fuse/kernel/gradient/sloped_call.hpp>
#include <fuse/kernel/linear/band_matrix.hpp>
#include <fuse/kernel/linear/linearize.hpp>
#include <fuse/kernel/points/arithmetic.hpp>
#include <fuse/kernel/points/conversions.hpp>
#include <fuse/kernel/points/network.hpp>
#include <fuse/kernel/points/user_function.hpp>

namespace fuse::detail {

/// Whether an operation is linear in all its arguments together.
template <class Operation>
inline constexpr bool is_linear_operation =
    std::is_same_v<Operation, Add> || std::is_same_v<Operation, Subtract> ||
    std::is_same_v<Operation, Negate> || std::is_same_v<Operation, DropDerivatives> ||
    std::is_same_v<Operation, GatherNeurons>;
template <class To>
inline constexpr bool is_linear_operation<ConvertTo<To>> = true;
template <class T>
inline constexpr bool is_linear_operation<ToPrecision<T>> = true;
template <class Record>
inline constexpr bool is_linear_operation<MakeRecord<Record>> = true;
template <class V>
inline constexpr bool is_linear_operation<JoinScalars<V>> = true;
template <class Result>
inline constexpr bool is_linear_operation<MakeVector<Result>> = true;
template <int Axis>
inline constexpr bool is_linear_operation<TakeComponent<Axis>> = true;
template <class Result>
inline constexpr bool is_linear_operation<Project<Result>> = true;
template <int First, class Columns>
inline constexpr bool is_linear_operation<MakeBand<First, Columns>> = true;
template <int Index>
inline constexpr bool is_linear_operation<TakeEntry<Index>> = true;
template <int Index>
inline constexpr bool is_linear_operation<EntryComponent<Index>> = true;
template <class Columns>
inline constexpr bool is_linear_operation<TakeDerivatives<Columns>> = true;

/// What the rules of all operations share.
template <unsigned By, class Operation, class... Children>
struct OperationRule {
  using Value = typename Apply<Operation, Children...>::Value;
  using Indices = std::index_sequence_for<Children...>;
  static constexpr bool varies = true;

  template <class Taps>
  static constexpr void describe(Taps& taps, Tap seen) {
    describe_each(taps, seen, Indices{});
  }

 private:
  template <class Taps, std::size_t... I>
  static constexpr void describe_each(Taps& taps, Tap seen, std::index_sequence<I...> /*children*/) {
    (describe_tree<Children, By>(taps, seen.child<I, Children...>()), ...);
  }
};

template <unsigned By, class Operation, class Indices, class... Children>
struct LinearOperationRule;

template <unsigned By, class Operation, std::size_t... I, class... Children>
struct LinearOperationRule<By, Operation, std::index_sequence<I...>, Children...>
    : OperationRule<By, Operation, Children...> {
  using Value = typename Apply<Operation, Children...>::Value;

  template <class Moved, class C>
  FUSE_HD static Value change(C cursor, int k) {
    return Operation{}(change_of<Children, By, Moved>(cursor.template child<I, Children...>(), k)...);
  }

  template <class C, class Sink>
  FUSE_HD static void pull(C cursor, int k, int offset, const Value& sensitivity, Sink& sink) {
    (pull_child<I, Children>(cursor.template child<I, Children...>(), k, offset, sensitivity, sink), ...);
  }

 private:
  template <std::size_t Index, std::size_t Other, class V, class Given>
  FUSE_HD static V argument([[maybe_unused]] const Given& given) {
    if constexpr (Index == Other) {
      return given;
    } else {
      return no_change<V>();
    }
  }

  template <std::size_t Index, class Child, class C, class Sink>
  FUSE_HD static void pull_child([[maybe_unused]] C leaves, [[maybe_unused]] int k,
                                 [[maybe_unused]] int offset, [[maybe_unused]] const Value& sensitivity,
                                 [[maybe_unused]] Sink& sink) {
    using V = typename Child::Value;
    if constexpr (!detail::varies<Child, By>) {
      return;
    } else if constexpr (std::is_same_v<V, Value> &&
                         (std::is_same_v<Operation, Add> || std::is_same_v<Operation, Subtract>)) {
      constexpr bool negated = std::is_same_v<Operation, Subtract> && Index == 1;
      pull_through<Child, By>(leaves, k, offset, negated ? -sensitivity : sensitivity, sink);
    } else {
      const auto alone = [](const V& unit) FUSE_DETAIL_FORCE_INLINE {
        return Operation{}(argument<Index, I, typename Children::Value>(unit)...);
      };
      pull_through<Child, By>(leaves, k, offset, transposed<V>(alone, sensitivity), sink);
    }
  }
};

/// The rule of a product or a quotient of two real numbers.
template <unsigned By, class Operation, class A, class B>
struct ProductRule : OperationRule<By, Operation, A, B> {
  using T = typename A::Value;
  static constexpr bool divides = std::is_same_v<Operation, Divide>;

  template <class Moved, class C>
  FUSE_HD static T change(C cursor, int k) {
    const C second = cursor.template child<1, A>();
    const T a = A::at(cursor, k), b = B::at(second, k);
    const T of_a = change_of<A, By, Moved>(cursor, k), of_b = change_of<B, By, Moved>(second, k);
    if constexpr (divides) {
      return over(of_a - wiping_product(a / b, of_b), b);
    } else {
      return wiping_product(b, of_a) + wiping_product(a, of_b);
    }
  }

  template <class C, class Sink>
  FUSE_HD static void pull(C cursor, int k, int offset, T sensitivity, Sink& sink) {
    const C second = cursor.template child<1, A>();
    const T a = A::at(cursor, k), b = B::at(second, k);
    const T to_a = divides ? over(sensitivity, b) : wiping_product(b, sensitivity);
    pull_through<A, By>(cursor, k, offset, to_a, sink);
    pull_through<B, By>(second, k, offset,
                        divides ? -wiping_product(a / b, to_a) : wiping_product(a, sensitivity), sink);
  }

 private:
  FUSE_HD static T over(T amount, T divisor) { return unless_dropped(amount == 0, amount / divisor); }
};

/// The type that a refusal names.
template <class Operation, class... Children>
struct CulpritOf {
  using Type = Operation;
};
template <class Function, class... Arguments>
struct CulpritOf<CallFunction, Constant<Function>, Arguments...> {
  using Type = Function;
};

template <unsigned By, class Operation, class Indices, class... Children>
struct SlopedOperationRule;

/// In reverse mode, the entries of tables get their slopes in rounds.
template <unsigned By, class Operation, std::size_t... I, class... Children>
struct SlopedOperationRule<By, Operation, std::index_sequence<I...>, Children...>
    : OperationRule<By, Operation, Children...> {
  using Value = typename Apply<Operation, Children...>::Value;
  using Call = SlopedCall<Operation, ArgumentOf<Children, By>...>;

  template <class Taps>
  static constexpr void describe(Taps& taps, Tap seen) {
    (Call::template describe<Children, By, typename CulpritOf<Operation, Children...>::Type>(
         taps, seen.child<I, Children...>()),
     ...);
  }

  template <class Moved, class C>
  FUSE_HD static Value change(C cursor, int k) {
    return part_of_sloped<Value, 1>(Operation{}(
        Call::template changing<Children, By, Moved>(cursor.template child<I, Children...>(), k)...));
  }

  template <class C, class Sink>
  FUSE_HD static void pull(C cursor, int k, int offset, const Value& sensitivity, Sink& sink) {
    if constexpr (Sink::takes_entries && Call::reads_entries) pull_entries(cursor, k, sensitivity, sink);
    if constexpr (Call::count > 0) {
      const auto totals =
          Call::totals(Operation{}, sensitivity, Children::at(cursor.template child<I, Children...>(), k)...);
      (pull_child<Children>(cursor.template child<I, Children...>(), k, offset, totals, Call::first_slope(I),
                            sink),
       ...);
    }
  }

 private:
  template <class Child, class C, class Totals, class Sink>
  FUSE_HD static void pull_child([[maybe_unused]] C leaves, [[maybe_unused]] int k,
                                 [[maybe_unused]] int offset, [[maybe_unused]] const Totals& totals,
                                 [[maybe_unused]] int first, [[maybe_unused]] Sink& sink) {
    if constexpr (ArgumentOf<Child, By>::count > 0)
      pull_through<Child, By>(leaves, k, offset, totals.template of<typename Child::Value>(first), sink);
  }

  template <class C, class Sink>
  FUSE_HD static void pull_entries(C cursor, int k, const Value& sensitivity, Sink& sink) {
    using Round = SlopeRound<WidestReal<Value>, Sink>;
    Round::run(sink, sensitivity, [&](const Round& round) FUSE_DETAIL_FORCE_INLINE {
      return Operation{}(Call::template passed<ArgumentOf<Children, By>, slopes_in_a_round>(
          Children::at(cursor.template child<I, Children...>(), k), slopes_in_a_round,
          CountedEntries<Round>{round, cursor.template child<I, Children...>().byte})...);
    });
  }
};

template <unsigned By, class Operation, class... Children>
constexpr auto choose_operation_rule() {
  using Tree = Apply<Operation, Children...>;
  using Value = typename Tree::Value;
  using Indices = std::index_sequence_for<Children...>;
  using Refusal = Refused<Tree, typename CulpritOf<Operation, Children...>::Type>;
  if constexpr (!any_varies<Value, By>(ChildList<Children...>{})) {
    return Chosen<NoInputs>{};
  } else if constexpr (!Storable<Value>) {
    return Chosen<Refusal>{};
  } else if constexpr (is_linear_operation<Operation>) {
    return Chosen<LinearOperationRule<By, Operation, Indices, Children...>>{};
  } else if constexpr ((std::is_same_v<Operation, Multiply> || std::is_same_v<Operation, Divide>) &&
                       std::is_floating_point_v<Value> &&
                       (std::is_same_v<Value, typename Children::Value> && ...)) {
    return Chosen<ProductRule<By, Operation, Children...>>{};
  } else if constexpr (SlopedCall<Operation, ArgumentOf<Children, By>...>::possible) {
    return Chosen<SlopedOperationRule<By, Operation, Indices, Children...>>{};
  } else {
    return Chosen<Refusal>{};
  }
}

template <class Operation, class... Children, unsigned By>
struct TreeRule<Apply<Operation, Children...>, By>
    : decltype(choose_operation_rule<By, Operation, Children...>())::Type {};

/// The slope that seeding adds is a constant.
template <std::size_t Component, class Child, unsigned By>
struct TreeRule<Apply<Seed<Component>, Child>, By>
    : TreeRule<Apply<ConvertTo<typename Apply<Seed<Component>, Child>::Value>, Child>, By> {};

}  // namespace fuse::detail
