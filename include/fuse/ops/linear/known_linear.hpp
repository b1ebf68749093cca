// Tells from an expression's type whether it is linear in its variable, as far as it is made of fuse's own
// operators. For anything that is not listed here, `matrix_of` falls back on trials at run time.
//
// A tree *holds* the variable if its value carries derivatives. An expression is linear if each of its trees
// is linear in the children that hold the variable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <fuse/expr/functions.hpp>
#include <fuse/ops/linear/linearize.hpp>
#include <fuse/ops/transport/upwind.hpp>
#include <fuse/ops/vertical/biased.hpp>
#include <fuse/ops/vertical/difference.hpp>
#include <fuse/ops/vertical/interpolate.hpp>

namespace fuse::detail {

/// Which operands of a rule may hold the variable, if the rule is to be linear in it. For example, a sum
/// allows `all`, a product `any_one`, and a quotient the `first`.
enum class LinearIn : std::uint8_t { none, all, any_one, first, last };

template <class Formula, class... Formulas>
inline constexpr bool is_one_of = (std::is_same_v<Formula, Formulas> || ...);

template <class F>
inline constexpr LinearIn linear_in =
    is_one_of<F, Add, Subtract, Negate, Mean, Difference, DifferenceToBoundary, NearestCell,
              HalfCellAlongGradient, Biased<Side::bottom>, Biased<Side::top>, Upwind1::Inflow>
        ? LinearIn::all
    : is_one_of<F, Multiply, Contract>   ? LinearIn::any_one
    : is_one_of<F, Divide, WeightedMean> ? LinearIn::first
    : is_one_of<F, Upwind1, Upwind3>     ? LinearIn::last
                                         : LinearIn::none;
template <class To>
inline constexpr LinearIn linear_in<ConvertTo<To>> = LinearIn::all;
template <class Result>
inline constexpr LinearIn linear_in<MakeVector<Result>> = LinearIn::all;
template <int Axis>
inline constexpr LinearIn linear_in<TakeComponent<Axis>> = LinearIn::all;
template <class Result>
inline constexpr LinearIn linear_in<Project<Result>> = LinearIn::all;
template <class Result, unsigned Present>
inline constexpr LinearIn linear_in<Transform<Result, Present>> = LinearIn::first;

/// Whether a tree hands derivatives to its parent. A tree without a value of its own hands on those of its
/// children.
template <class Tree>
constexpr bool holds_variable() {
  if constexpr (std::is_void_v<typename Tree::Value>) {
    return []<class... Children>(Pointwise<Children...>* /*tree*/) {
      return (holds_variable<Children>() || ...);
    }(type_of<Tree>);
  } else {
    return has_duals<typename Tree::Value>;
  }
}

/// Whether a rule that is linear in the given way is linear with these operands.
template <class... Operands>
constexpr bool allows(LinearIn rule) {
  constexpr bool holds[] = {holds_variable<Operands>()..., false};
  constexpr int count = (0 + ... + int{holds_variable<Operands>()});
  if (count == 0 || rule == LinearIn::all) return true;
  return count == 1 && (rule == LinearIn::any_one || (rule == LinearIn::first && holds[0]) ||
                        (rule == LinearIn::last && holds[sizeof...(Operands) - 1]));
}

// These overloads say whether the root of a tree is linear in the values of its children.

template <class... Children>
constexpr bool root_is_linear(Pointwise<Children...>* /*any other tree*/) {
  return !(holds_variable<Children>() || ...);
}
template <class Rule, Place To, bool Periodic, class Bottom, class Top, class... Windows>
constexpr bool root_is_linear(Stencil<Rule, To, Periodic, Bottom, Top, Windows...>* tree) {
  const auto end_is_linear = []<class End>(End* /*end*/) {
    if constexpr (!End::has_formula) {
      return true;
    } else {
      return linear_in<typename End::Formula> == LinearIn::all && linear_in<Rule> != LinearIn::none;
    }
  };
  return !holds_variable<std::remove_pointer_t<decltype(tree)>>() ||
         (allows<Windows...>(linear_in<Rule>) && end_is_linear(type_of<Bottom>) &&
          end_is_linear(type_of<Top>));
}

/// Trees that only move a child's values about, or weigh them by values that have no derivatives.
template <class Tree>
inline constexpr bool passes_values_on = false;
template <Place P, class Child>
inline constexpr bool passes_values_on<Broadcast<P, Child>> = true;
template <int Width, class Child>
inline constexpr bool passes_values_on<Widen<Width, Child>> = true;
template <int First, int Last, class Child>
inline constexpr bool passes_values_on<Window<First, Last, Child>> = true;
template <class Child>
inline constexpr bool passes_values_on<Here<Child>> = true;
template <class Rule, class Datum>
inline constexpr bool passes_values_on<Closure<Rule, Datum>> = true;
template <Side S, int Row, class Child, class Datum>
inline constexpr bool passes_values_on<SetEnd<S, Row, Child, Datum>> = true;
template <Side S, int Ends, class Child>
inline constexpr bool passes_values_on<CopyInward<S, Ends, Child>> = true;
template <Side S, class Child>
inline constexpr bool passes_values_on<AtEnd<S, Child>> = true;
template <class Condition, class Then, class Else>
inline constexpr bool passes_values_on<Where<Condition, Then, Else>> = !holds_variable<Condition>();

/// Rules with a kink or a jump, which a trial could miss.
template <class F>
inline constexpr bool is_never_linear =
    is_one_of<F, Less, LessOrEqual, Greater, GreaterOrEqual, Equal, NotEqual, DropDerivatives, Call_min,
              Call_max, Call_abs, Call_sign, Call_floor, Call_ceil, Call_to_int>;

/// What the trees of an expression say about it.
struct Linearity {
  /// Some part that takes the variable is not known to be linear.
  bool doubtful = false;
  /// Some part is known not to be linear.
  bool bent = false;
  /// The expression also holds the variable of an enclosing Jacobian, and the bent part may depend on that
  /// one alone.
  bool has_other_variable = false;

  friend constexpr Linearity operator|(Linearity a, Linearity b) {
    return {a.doubtful || b.doubtful, a.bent || b.bent, a.has_other_variable || b.has_other_variable};
  }
};

template <class Tree>
constexpr Linearity linearity_of_root(Tree* tree) {
  return {!passes_values_on<Tree> && !root_is_linear(tree), false, false};
}
template <class Operation, class... Children>
constexpr Linearity linearity_of_root(Apply<Operation, Children...>* /*tree*/) {
  const bool doubtful = !allows<Children...>(linear_in<Operation>);
  return {doubtful, doubtful && (linear_in<Operation> != LinearIn::none || is_never_linear<Operation>),
          false};
}
template <std::size_t Component, class Child>
constexpr Linearity linearity_of_root(Apply<Seed<Component>, Child>* /*tree*/) {
  return {false, false, !is_zero_tree<Child>};
}

template <class Tree>
constexpr Linearity linearity_of_tree() {
  return []<class... Children>(Pointwise<Children...>* /*tree*/) {
    return (linearity_of_root(type_of<Tree>) | ... | linearity_of_tree<Children>());
  }(type_of<Tree>);
}

template <class Leaves, int Outputs>
constexpr Linearity linearity_of_stage(StageOver<Leaves, Outputs>* /*stage*/) {
  return linearity_of_tree<Leaves>();
}

/// A request for a feature stands among the stages, but computes nothing.
template <Feature Wanted>
constexpr Linearity linearity_of_stage(Needs<Wanted>* /*request*/) {
  return {};
}

/// The linearity of an expression, including the `lazy` values that it reads.
template <class X>
inline constexpr Linearity linearity_of{};
template <class G, class Tree, class... Stages>
inline constexpr Linearity linearity_of<Expr<G, Tree, TypeSet<Stages...>>> =
    (linearity_of_tree<Tree>() | ... | linearity_of_stage(type_of<Stages>));

}  // namespace fuse::detail
