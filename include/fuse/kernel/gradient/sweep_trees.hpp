// The functions and trees from which the derivatives of a sweep are made.
//
// Forward mode is the same sweep on a state with slopes. Reverse mode has three parts:
//
//   1. A sweep finds the state after each level, unless the outputs show it.
//   2. A sweep the other way finds the sensitivity of the state before each level.
//   3. All levels at once pull the sensitivities through one step, to the operands.
#pragma once

#include <type_traits>

#include <fuse/kernel/column/scan_stage.hpp>
#include <fuse/kernel/gradient/pull_stages.hpp>
#include <fuse/kernel/linear/diffusion_sweeps.hpp>

namespace fuse::detail {

template <class Function, class State>
concept HasOutput = requires(const Function& function, const State& state) { function.output(state); };

template <class State, class Output>
struct Stepped {
  State state;
  Output output;
};

/// Gives a state together with its output, if that differs from it.
struct WithOutput {
  static constexpr int cost = 1;

  template <class Function, class State>
  FUSE_HD auto operator()([[maybe_unused]] const Function& function, const State& state) const {
    if constexpr (HasOutput<Function, State>) {
      return Stepped<State, OutputOf<Function, State>>{state, function.output(state)};
    } else {
      return state;
    }
  }
};

/// Joins the sensitivities of a state and of its output into that of what `WithOutput` gives.
template <bool Differs>
struct JoinSensitivities {
  static constexpr int cost = 1;

  template <class State, class Output>
  FUSE_HD auto operator()(State state, const Output& output) const {
    if constexpr (Differs) {
      return Stepped<State, Output>{state, output};
    } else {
      add_reals(state, output);
      return state;
    }
  }
};

template <class Plain, class Function, class State>
FUSE_HD bool is_done([[maybe_unused]] const Function& function, [[maybe_unused]] const State& state) {
  if constexpr (StopsEarly<Function, Plain>) {
    return function.done(part_of_sloped<Plain, 0>(state));
  } else {
    return false;
  }
}

/// One step of a sweep whose state is a `Plain`, with or without slopes. If it has no start value, then its
/// `first` step takes the operand.
template <class Plain, bool HasStart>
struct StepOfSweep {
  static constexpr int cost = CallFunction::cost;

  template <class Function, class State, class... X>
    requires std::is_same_v<ResultOf<Function, State, X...>, State> &&
             (HasOutput<Function, State> == HasOutput<Function, Plain>)
  FUSE_HD auto operator()(const Function& function, [[maybe_unused]] bool first, const State& state,
                          const X&... x) const {
    State next = state;
    if (!is_done<Plain>(function, state)) next = function(state, x...);
    if constexpr (!HasStart) next = selected(first, x..., next);
    return WithOutput{}(function, next);
  }
};

template <class Plain, bool HasStart, class Function, class... Arguments>
struct CulpritOf<StepOfSweep<Plain, HasStart>, Constant<Function>, Arguments...> {
  using Type = Function;
};

template <class Wrapper, class Function>
struct Wrapped : Pointwise<Constant<Function>> {
  using Value = Wrapper;

  template <class C>
  FUSE_HD static Wrapper at(C cursor, int k) {
    return {Constant<Function>::at(cursor, k)};
  }
};

/// Sweeps as `Function` does, but gives the state itself.
template <class Function, class Plain>
struct SweepOfStates {
  static constexpr int cost = 0;
  Borrowed<Function> function;

  template <class State, class... X>
  FUSE_HD State operator()(const State& state, const X&... x) const {
    return function(state, x...);
  }

  template <class State>
    requires StopsEarly<Function, Plain>
  [[nodiscard]] FUSE_HD bool done(const State& state) const {
    return is_done<Plain>(function, state);
  }
};

/// Sweeps a state with slopes, and gives the change of its output.
template <class Function, class Plain>
struct SweepOfChanges {
  Borrowed<Function> function;

  template <class... X>
  FUSE_HD Sloped<Plain, 1> operator()(const Sloped<Plain, 1>& state, const X&... x) const {
    return function(state, x...);
  }

  [[nodiscard]] FUSE_HD bool done(const Sloped<Plain, 1>& state) const
    requires StopsEarly<Function, Plain>
  {
    return is_done<Plain>(function, state);
  }

  [[nodiscard]] FUSE_HD auto output(const Sloped<Plain, 1>& state) const {
    return part_of_sloped<OutputOf<Function, Plain>, 1>(output_of(function, state));
  }
};

/// An operand of a `SweepOfChanges`. It has the same leaves as `ChangeOf`.
template <class Tree, unsigned By, class Way>
struct ChangingOperand : Pointwise<Tree, Tree> {
  using Value = typename Way::template Changing<ArgumentOf<Tree, By>>;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    return Way::template changing<Tree, By, ChangesBefore<Tree::slots, Tree::bytes>>(
        cursor.template child<1, Tree>(), k);
  }
};

/// Takes the sensitivity of a state back through one step. In `Call`, only the state varies.
template <class Function, class Step, class Call>
struct SweepBack {
  Borrowed<Function> function;

  template <class State, class Output, class... X>
  FUSE_HD State operator()(const State& of_state, const Output& of_output, bool first, const State& state,
                           const X&... x) const {
    const auto sensitivity = JoinSensitivities<HasOutput<Function, State>>{}(of_state, of_output);
    return Call::totals(Step{}, sensitivity, function, first, state, x...).template of<State>(0);
  }
};

/// At the points of `P`, gives `Child` at level k + Offset, or `Otherwise` if it has no such level.
template <Place P, int Offset, class Child, class Otherwise>
struct NeighbourOr : Pointwise<Child, Otherwise> {
  using Value = typename Child::Value;
  static constexpr int extra = extra_rows(Child::place, P, false);
  static constexpr Place place = P;
  static constexpr SlotReach reach =
      join_reach<Around<Child, (Offset < 0 || extra < 0 ? -1 : 0), (Offset > 0 ? 1 : 0)>, Otherwise>();
  static constexpr int margin_bottom = largest(0, -Offset);
  static constexpr int margin_top = largest(0, Offset - extra);

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    if constexpr (C::interior || margin_bottom + margin_top == 0) {
      return Child::at(cursor, k + Offset);
    } else {
      const int level = fuse::clamp(k + Offset, cursor.first(), cursor.template last<Child::place>());
      return selected<Value>(level == k + Offset, Child::at(cursor, level),
                             Otherwise::at(cursor.template child<1, Child>(), 0));
    }
  }
};

/// Whether a level lies at one end of the column.
template <Side S, Place P>
struct IsEnd : Pointwise<> {
  using Value = bool;
  static constexpr Place place = P;

  template <class C>
  FUSE_HD static bool at(C cursor, int k) {
    return k == cursor.template from_end<S, P>(0);
  }
};

/// Keeps a sensitivity where the condition is `Wanted`.
template <bool Wanted = true>
struct KeepIf {
  static constexpr int cost = 1;

  template <class V>
  FUSE_HD V operator()(bool condition, const V& sensitivity) const {
    return only_if(condition == Wanted, sensitivity);
  }
};

}  // namespace fuse::detail
