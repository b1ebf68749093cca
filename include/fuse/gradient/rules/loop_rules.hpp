// The derivatives of `for_each_column`. Forward mode calls the user's function on dual numbers, and reverse
// mode calls its member `adjoint`.
#pragma once

#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

#include <fuse/gradient/rules/derived.hpp>
#include <fuse/kernel/gradient/loop_arguments.hpp>
#include <fuse/kernel/listed_stage.hpp>

namespace fuse::detail {

/// `Tree` gives what the function finds in an argument, or in each item of a list. `Passed<T>` is what it
/// receives, if the values are `T`s.
template <class Argument>
struct LoopArgument;

template <class Child>
struct LoopArgument<InputArgument<Child>> {
  using Tree = Child;
  static constexpr Place place = Child::place;
  template <class T>
  using Passed = std::conditional_t<has_levels<place>, ColumnView<const T>, T>;
  using Written =
      std::conditional_t<has_levels<place>, ColumnView<typename Child::Value>, typename Child::Value&>;
  template <class Other>
  using Like = Other;
};

template <class Shape, class Initial>
struct LoopArgument<OutputArgument<Shape, Initial>> {
  using Tree = Initial;
  static constexpr Place place = Shape::place;
  template <class T>
  using Passed = std::conditional_t<has_levels<place>, ColumnView<T>, T&>;
  using Written = Passed<typename Shape::Value>;
  template <class Other>
  using Like = Other;
};

template <class Item>
struct LoopArgument<ListArgument<Item>> : LoopArgument<Item> {
  template <class T>
  using Passed = ListView<typename LoopArgument<Item>::template Passed<T>>;
  using Written = ListView<typename LoopArgument<Item>::Written>;
  /// A list of as many `Other`s.
  template <class Other>
  using Like = ListArgument<Other>;
};

/// One argument of a loop, without its type.
struct LoopPart {
  const TreeFacts* tree;
  bool listed;
  int outputs;
  /// These two are null unless the argument has a sensitivity.
  const PullFacts* pull = nullptr;
  const std::vector<ArrayShape>* shapes = nullptr;

  /// Takes the constant that a list starts with, and sets `items` from it.
  FUSE_DETAIL_SETUP Leaves take_count(Leaves& leaves, int& items) const {
    Leaves count = leaves.take(0, listed ? Constant<int>::bytes : 0);
    items = 1;
    if (listed) std::memcpy(&items, count.constants.data(), sizeof items);
    return count;
  }
};

FUSE_DETAIL_SETUP Inputs change_of_loop(ForwardWork& work, const DerivedStage* loop, int function_bytes,
                                        const std::vector<LoopPart>& parts) {
  Leaves rest = work.leaves, all = rest.take(0, function_bytes);
  for (const LoopPart& part : parts) {
    int items = 0;
    all = all + part.take_count(rest, items);
    for (; items > 0; --items)
      all = all + work.with_changes(*part.tree, rest.take(part.tree->slots(), part.tree->bytes()));
  }
  return work.add(in_place_of(work.stage, loop), work.loop_buffer(length(all.slots) + 1, loop->width) + all);
}

FUSE_DETAIL_SETUP void pull_through_loop(ReverseWork& work, const DerivedStage* loop, int function_bytes,
                                         const std::vector<LoopPart>& parts) {
  Leaves rest = work.leaves, all = work.leaves;
  rest.take(0, function_bytes);
  std::vector<ArrayShape> shapes = *work.stage.kind.outputs;
  const ArrayShape kept_within = take_last(shapes);
  std::vector<std::pair<const LoopPart*, Leaves>> sensitive;
  int output = 0;
  for (const LoopPart& part : parts) {
    int items = 0;
    const Leaves count = part.take_count(rest, items);
    if (part.pull != nullptr) all = all + count;
    for (; items > 0; --items, output += part.outputs) {
      Leaves item = rest.take(part.tree->slots(), part.tree->bytes());
      if (part.pull == nullptr) {
        if (work.varies(*part.tree, item))
          refuse({"a gradient by a table cannot pass backward through for_each_column"});
        continue;
      }
      all = all + work.sensitivities(output, part.outputs);
      append(shapes, *part.shapes);
      sensitive.emplace_back(&part, std::move(item));
    }
  }
  shapes.push_back(kept_within);
  DerivedStage adjoint = in_place_of(work.stage, loop);
  adjoint.kind.outputs = &lasting_shapes(shapes);
  const Inputs found = work.add(adjoint, all);
  for (auto next = found.begin() + output; const auto& [part, item] : sensitive) {
    work.pull(*part->pull, item, Inputs(next, next + length(*part->shapes)));
    next += length(*part->shapes);
  }
}

template <class Function, unsigned By, class... Arguments>
struct LoopCaller {
  template <class Way>
  static constexpr bool works =
      TakesAsPassed<Function, typename ChangingArgument<Arguments, By, Way, 1>::Passed...>;

  static constexpr int way() {
    if constexpr (((Arguments::outputs > 0 &&
                    !TakesSlopes<std::conditional_t<(Arguments::outputs > 0),
                                                    typename LoopArgument<Arguments>::Tree::Value, int>>) ||
                   ...)) {
      return no_way;
    } else {
      return find_way<LoopCaller, first_way<ArgumentOf<typename LoopArgument<Arguments>::Tree, By>...>>();
    }
  }
};

template <class Loop, bool IsListed>
using ListedIf = std::conditional_t<IsListed, Listed<Loop>, Loop>;

template <class Function, unsigned By, bool Ranged, class... Arguments>
struct ForwardLoop {
  static constexpr int way = LoopCaller<Function, By, Arguments...>::way();
  using Way = NumberedWay<way>;
  using Loop = PlainLoopStage<BufferedFunction<Function>,
                              ChangingArgument<Arguments, By, Way, Pointwise<Arguments...>::width>...>;
  using Change = std::conditional_t<way == no_way, NotDerived,
                                    DerivedAs<ListedIf<Loop, (Arguments::listed || ...)>, Ranged>>;
  using Stages = typename Change::Stages;

  static Inputs run(ForwardWork& work) {
    if (way == no_way)
      work.refuse(spell_culprit<Function>(),
                  "its operator() must be a template over the real type of its views and numbers");
    return change_of_loop(
        work, Change::get(), Constant<Function>::bytes,
        {{&tree_facts<AsArgument<typename LoopArgument<Arguments>::Tree, Way, Function>, By>,
          Arguments::listed, Arguments::outputs}...});
  }
};

/// Whether `adjoint` takes a sensitivity for an argument. Numbers, structs of them and tables have none.
template <class Argument>
constexpr bool has_sensitivity() {
  if constexpr (LoopArgument<Argument>::place == Place::anywhere) {
    return false;
  } else {
    return real_count<typename LoopArgument<Argument>::Tree::Value> > 0;
  }
}

template <class Argument, unsigned By, bool Ranged, int Width, bool = has_sensitivity<Argument>()>
struct SensitivityOfArgument {
  using Arguments = TypeSet<>;
  using Stages = TypeSet<>;
  static LoopPart part() {
    return {&tree_facts<typename LoopArgument<Argument>::Tree, By>, Argument::listed, Argument::outputs};
  }
};

template <class Argument, unsigned By, bool Ranged, int Width>
struct SensitivityOfArgument<Argument, By, Ranged, Width, true> {
  using Facts = LoopArgument<Argument>;
  using Tree = typename Facts::Tree;
  using Shape = Read<typename Tree::Value, Facts::place, 0, 0, false, Width>;
  using Initial =
      std::conditional_t<(Argument::outputs > 0), SensitivityOf<Shape>, NoChange<typename Tree::Value>>;
  using Arguments = TypeSet<
      std::pair<typename Facts::template Like<OutputArgument<Shape, Initial>>, typename Facts::Written>>;
  using Pull = DerivedPull<Tree, By, Ranged, Shape>;
  using Stages = typename Pull::Stages;
  static LoopPart part() {
    return {&tree_facts<Tree, By>, Argument::listed, Argument::outputs, Pull::get(), &output_shapes<Shape>()};
  }
};

/// Joins two lists, and keeps what they have in common.
template <class... A, class... B>
TypeSet<A..., B...> operator+(TypeSet<A...> /*first*/, TypeSet<B...> /*second*/);

template <class Function, class... Passed>
concept HasAdjoint =
    requires(const Function& function, Passed... arguments) { function.adjoint(arguments...); };

template <class Function, unsigned By, bool Ranged, class... Arguments>
struct ReverseLoop {
  template <class Argument>
  using Sensitivity = SensitivityOfArgument<Argument, By, Ranged, Pointwise<Arguments...>::width>;

  template <class... More, class... Sensitivities>
  static constexpr auto choose(TypeSet<std::pair<More, Sensitivities>...> /*sensitivities*/) {
    if constexpr (HasAdjoint<Function,
                             typename LoopArgument<Arguments>::template Passed<
                                 typename LoopArgument<Arguments>::Tree::Value>...,
                             Sensitivities...>) {
      return DerivedAs<ListedIf<PlainLoopStage<AdjointOfLoop<Function>, Arguments..., More...>,
                                (Arguments::listed || ...)>,
                       Ranged>{};
    } else {
      return NotDerived{};
    }
  }

  using Adjoint = decltype(choose(decltype((typename Sensitivity<Arguments>::Arguments{} + ...)){}));
  using Stages = std::conditional_t<std::is_same_v<Adjoint, NotDerived>, TypeSet<>,
                                    StagesOf<Adjoint, Sensitivity<Arguments>...>>;

  static void run(ReverseWork& work) {
    if (Adjoint::get() == nullptr) {
      work.refuse(
          spell_culprit<Function>(),
          "in reverse mode a plain loop needs a const member adjoint(arguments..., sensitivities...), with a "
          "sensitivity that can be written for each real field or expression");
    }
    pull_through_loop(work, Adjoint::get(), Constant<Function>::bytes, {Sensitivity<Arguments>::part()...});
  }
};

template <class Function, class... Arguments, unsigned By, bool Ranged>
struct ForwardRule<PlainLoopStage<Constant<Function>, Arguments...>, By, Ranged>
    : ForwardLoop<Function, By, Ranged, Arguments...> {};
template <class Function, class... Arguments, unsigned By, bool Ranged>
struct ForwardRule<Listed<PlainLoopStage<Constant<Function>, Arguments...>>, By, Ranged>
    : ForwardLoop<Function, By, Ranged, Arguments...> {};
template <class Function, class... Arguments, unsigned By, bool Ranged>
struct ReverseRule<PlainLoopStage<Constant<Function>, Arguments...>, By, Ranged>
    : ReverseLoop<Function, By, Ranged, Arguments...> {};
template <class Function, class... Arguments, unsigned By, bool Ranged>
struct ReverseRule<Listed<PlainLoopStage<Constant<Function>, Arguments...>>, By, Ranged>
    : ReverseLoop<Function, By, Ranged, Arguments...> {};

}  // namespace fuse::detail
