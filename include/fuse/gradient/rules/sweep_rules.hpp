// The derivatives of folds and scans. kernel/gradient/sweep_trees.hpp gives the method.
#pragma once

#include <type_traits>

#include <fuse/gradient/rules/derived.hpp>
#include <fuse/kernel/column/search.hpp>
#include <fuse/kernel/gradient/sweep_trees.hpp>

namespace fuse::detail {

inline constexpr const char* sweep_remedy =
    "its operator() and any output() must be templates that take dual numbers, and its state a template over "
    "its real type";

/// Whether a function adds something to its state that does not depend on that state.
template <class Function>
inline constexpr bool is_additive = std::is_same_v<Function, Add>;
template <int Outputs>
inline constexpr bool is_additive<AddInput<Outputs>> = true;

/// How a sweep's step is called if its state has the role `OfState`, and its operands that vary have the
/// role `OfOperands`.
template <class Function, class Start, class State, unsigned By, Role OfState, Role OfOperands,
          class... Operands>
using StepCall =
    SlopedCall<StepOfSweep<State, !std::is_same_v<typename Start::Value, FirstValue>>,
               SlopedArgument<Function, Role::parameters>, SlopedArgument<bool, Role::parameters>,
               SlopedArgument<std::conditional_t<TakesSlopes<State>, State, double>, OfState>,
               ArgumentOf<Operands, By, OfOperands>...>;

template <class Call, class State>
constexpr bool can_step() {
  if constexpr (TakesSlopes<State>) {
    return Call::possible;
  } else {
    return false;
  }
}

template <class Function, class Work, class Result>
struct RefusedSweep {
  using Stages = TypeSet<>;
  static Result run(Work& work) { work.refuse(spell_culprit<Function>(), sweep_remedy); }
};

template <bool Up, Place To, class Function, class Start, class State, unsigned By, bool Ranged, class Way,
          class... Operands>
struct ForwardSweep {
  static constexpr bool has_start = !std::is_same_v<typename Start::Value, FirstValue>;
  using Sweep = ScanStage<Up, To, Wrapped<SweepOfChanges<Function, State>, Function>,
                          Apply<MakePack, ChangingOperand<Operands, By, Way>...>,
                          std::conditional_t<has_start, WithChange<Start, By>, Start>, Sloped<State, 1>>;
  using Change = DerivedAs<Sweep, Ranged>;
  using Stages = typename Change::Stages;

  static Inputs run(ForwardWork& work) {
    Leaves rest = work.leaves, all = rest.take<Constant<Function>>();
    for (const TreeFacts* tree :
         {&tree_facts<AsArgument<Operands, Way, Function>, By>..., &tree_facts<Start, By>})
      all = all + work.with_changes(*tree, rest.take(tree->slots(), tree->bytes()));
    return work.add(in_place_of(work.stage, Change::get()), all);
  }
};

template <bool Up, Place To, class Function, class... Operands, class Start, class State, unsigned By,
          bool Ranged>
constexpr auto choose_forward_sweep(
    ForwardRule<ScanStage<Up, To, Constant<Function>, Apply<MakePack, Operands...>, Start, State>, By,
                Ranged>* /*rule*/) {
  using Call = StepCall<Function, Start, State, By, Role::held, Role::varying, Operands...>;
  if constexpr (can_step<Call, State>()) {
    return Chosen<
        ForwardSweep<Up, To, Function, Start, State, By, Ranged, typename Call::Way, Operands...>>{};
  } else {
    return Chosen<RefusedSweep<Function, ForwardWork, Inputs>>{};
  }
}

template <bool Up, Place To, class Function, class X, class Start, class State, unsigned By, bool Ranged>
struct ForwardRule<ScanStage<Up, To, Constant<Function>, X, Start, State>, By, Ranged>
    : decltype(choose_forward_sweep(
          static_cast<ForwardRule<ScanStage<Up, To, Constant<Function>, X, Start, State>, By, Ranged>*>(
              nullptr)))::Type{};

/// Reads a stored value at an end. It is zero in a column without active cells.
template <Side S, class Tree>
using AtEndOfCells = Apply<KeepIf<>, HasCells, AtEnd<S, Tree>>;

/// In a fold that only adds, each operand has the sensitivity of the result.
template <class Function, class Start, class State, unsigned By, bool Ranged, class... Operands>
struct ReverseSum {
  using Given = ReadReals<State, Place::surface, Pointwise<Start, Operands...>::width>;
  using Term = Apply<Function, NoChange<State>, Operands...>;
  using ToOperands = DerivedPull<Term, By, Ranged, Given>;
  using ToStart = DerivedPull<Start, By, Ranged, Given>;
  using Stages = StagesOf<ToOperands, ToStart>;

  static void run(ReverseWork& work) {
    const Leaves given = work.sensitivities(0, scalar_count<State>);
    Leaves rest = work.leaves;
    work.pull(*ToOperands::get(), rest.take<Term>(), given);
    work.pull(*ToStart::get(), rest, given);
  }
};

template <bool Up, Place To, class Function, class Start, class State, unsigned By, bool Ranged,
          class... Operands>
struct ReverseSweep {
  using X = Apply<MakePack, Operands...>;
  using Output = OutputOf<Function, State>;
  static constexpr Place from = X::place;
  static constexpr int width = largest(X::width, Start::width);
  static constexpr int onward = Up ? 1 : -1;
  static constexpr Side first_side = Up ? Side::bottom : Side::top, last_side = Up ? Side::top : Side::bottom;
  static constexpr bool has_start = !std::is_same_v<typename Start::Value, FirstValue>;
  static constexpr bool has_output = HasOutput<Function, State>;
  static constexpr bool to_faces = from == Place::centers && To == Place::faces;

  template <Place P>
  using States = Read<State, P, 0, 0, false, width>;
  static constexpr bool needs_states = !is_additive<Function>;
  static constexpr bool shows_states = !has_output && (To == from || to_faces);
  using FindStates = std::conditional_t<
      needs_states && !shows_states,
      DerivedAs<ScanStage<Up, from, Wrapped<SweepOfStates<Function, State>, Function>, X, Start, State>,
                Ranged, States<from>>,
      NotDerived>;
  static constexpr bool reads_start = needs_states && has_start && !(shows_states && to_faces);
  using Before = std::conditional_t<
      !needs_states, NoChange<State>,
      std::conditional_t<
          shows_states && to_faces, NeighbourOr<from, Up ? 0 : 1, States<To>, NoChange<State>>,
          NeighbourOr<from, -onward, States<from>, std::conditional_t<reads_start, Start, NoChange<State>>>>>;
  using First = std::conditional_t<has_start, ZeroTree<bool, Place::anywhere>, IsEnd<first_side, from>>;

  /// `OfOutput` is the sensitivity of the output that the state after each level gives.
  using Outputs = ReadReals<Output, To, width>;
  using OfOutput = std::conditional_t<
      To == Place::surface, Apply<KeepIf<>, IsEnd<last_side, from>, Outputs>,
      NeighbourOr<from, To == from || !Up ? 0 : (to_faces ? 1 : -1), Outputs, NoChange<Output>>>;
  using Step = StepOfSweep<State, has_start>;
  using Back =
      SweepBack<Function, Step, StepCall<Function, Start, State, By, Role::varying, Role::held, Operands...>>;
  using GoBack =
      DerivedAs<ScanStage<!Up, from, Wrapped<Back, Function>,
                          Apply<MakePack, OfOutput, First, Before, Operands...>, NoChange<State>, State>,
                Ranged, States<from>>;

  using Join = JoinSensitivities<has_output>;
  using ToOperands =
      DerivedPull<Apply<Step, Constant<Function>, First, Held<Before>, Operands...>, By, Ranged,
                  Apply<Join, NeighbourOr<from, onward, States<from>, NoChange<State>>, OfOutput>>;

  /// The start value is the output at the first face, or that of a fold without levels.
  using OfFirstOutput =
      std::conditional_t<to_faces, AtEndOfCells<first_side, Outputs>,
                         std::conditional_t<To == Place::surface && Ranged,
                                            Apply<KeepIf<false>, HasCells, Outputs>, NoChange<Output>>>;
  using ToStart = PullIfVaries<Apply<WithOutput, Constant<Function>, Start>, By, Ranged,
                               Apply<Join, AtEndOfCells<first_side, States<from>>, OfFirstOutput>>;
  using Stages = StagesOf<FindStates, GoBack, ToOperands, ToStart>;

  static void run(ReverseWork& work) {
    Leaves start = work.leaves;
    const Leaves function = start.take<Constant<Function>>(), operands = start.take<X>();
    const Leaves outputs = work.sensitivities(0, scalar_count<Output>);
    Leaves before;
    if (needs_states)
      before =
          shows_states ? work.outputs(0, scalar_count<State>) : work.add(*FindStates::get(), work.leaves);
    if (reads_start) before = before + start;
    const Leaves states = work.add(*GoBack::get(), function + outputs + before + operands);
    work.pull(*ToOperands::get(), function + before + operands, states + outputs);
    ToStart::run(work, function + start, OfFirstOutput::slots == 0 ? states : states + outputs);
  }
};

template <bool Up, Place To, class Function, class... Operands, class Start, class State, unsigned By,
          bool Ranged>
constexpr auto choose_reverse_sweep(
    ReverseRule<ScanStage<Up, To, Constant<Function>, Apply<MakePack, Operands...>, Start, State>, By,
                Ranged>* /*rule*/) {
  if constexpr (is_additive<Function> && To == Place::surface) {
    return Chosen<ReverseSum<Function, Start, State, By, Ranged, Operands...>>{};
  } else if constexpr (can_step<StepCall<Function, Start, State, By, Role::varying, Role::held, Operands...>,
                                State>()) {
    return Chosen<ReverseSweep<Up, To, Function, Start, State, By, Ranged, Operands...>>{};
  } else {
    return Chosen<RefusedSweep<Function, ReverseWork, void>>{};
  }
}

template <bool Up, Place To, class Function, class X, class Start, class State, unsigned By, bool Ranged>
struct ReverseRule<ScanStage<Up, To, Constant<Function>, X, Start, State>, By, Ranged>
    : decltype(choose_reverse_sweep(
          static_cast<ReverseRule<ScanStage<Up, To, Constant<Function>, X, Start, State>, By, Ranged>*>(
              nullptr)))::Type{};

template <bool Up, Place To, class Function, class... Operands, class Start, class State>
  requires(real_count<OutputOf<Function, State>> > 0)
struct DependenceOf<ScanStage<Up, To, Constant<Function>, Apply<MakePack, Operands...>, Start, State>> {
  using Type = AllOf<Constant<Function>, Operands..., Start>;
};

/// The fold that has the same leaves and the same result as a `ColumnMaxStage`.
template <class Tree>
using HighestByFold = ScanStage<true, Place::surface, Constant<HighestOrNan>, Apply<MakePack, Tree>,
                                Constant<FirstValue>, typename Tree::Value>;

template <class Tree>
struct DependenceOf<ColumnMaxStage<Tree>> {
  using Type = Tree;
};
template <class Tree, unsigned By, bool Ranged>
struct ForwardRule<ColumnMaxStage<Tree>, By, Ranged> : ForwardRule<HighestByFold<Tree>, By, Ranged> {};
template <class Tree, unsigned By, bool Ranged>
struct ReverseRule<ColumnMaxStage<Tree>, By, Ranged> : ReverseRule<HighestByFold<Tree>, By, Ranged> {};

}  // namespace fuse::detail
