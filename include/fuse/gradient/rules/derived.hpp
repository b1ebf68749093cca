// Turns the types of derived stages into the plain data of stage_rule.hpp.
//
// Each template here has `Stages`, the set of stage types that must be compiled for it, and `get()`.
#pragma once

#include <array>
#include <type_traits>
#include <utility>

#include <fuse/core/type_set.hpp>
#include <fuse/expr/lazy.hpp>
#include <fuse/gradient/stage_rule.hpp>
#include <fuse/kernel/gradient/gather_trees.hpp>
#include <fuse/kernel/gradient/table_stage.hpp>

namespace fuse::detail {

template <class... Parts>
using StagesOf = typename UnionOfMany<typename Parts::Stages...>::Type;

/// The rules of the two modes for a type of stage. `Ranged` says that it keeps to active levels. Each has
/// `Stages`, and a function `run` that takes the mode's kind of `StageWork`.
template <class Stage, unsigned By, bool Ranged>
struct ForwardRule;
template <class Stage, unsigned By, bool Ranged>
struct ReverseRule;

/// The tree whose leaves are the stage's, and on which its outputs depend, or void if they depend on all.
template <class Stage>
struct DependenceOf {
  using Type = void;
};

struct NotDerived {
  using Stages = TypeSet<>;
  static const DerivedStage* get() { return nullptr; }
};

/// `Results` are the trees that read the outputs. Without any, whoever adds the stage lists their shapes.
template <class Stage, bool Ranged, class... Results>
struct DerivedAs {
  using Type = std::conditional_t<Ranged, OnActiveLevels<Stage>, Stage>;
  using Stages = TypeSet<Type>;

  static const DerivedStage* get() {
    static const DerivedStage derived{
        {&typeid(Type), sizeof...(Results) == 0 ? nullptr : &output_shapes<Results...>(), Stage::cost,
         Stage::serial, Stage::level_wait, Stage::serial_lanes, Stage::takes_batches && !Ranged,
         Stage::listed, 0, 0, nullptr, nullptr},
        Stage::width,
        Ranged};
    return &derived;
  }
};

template <class Tree, bool Ranged = false>
struct DerivedMap
    : DerivedAs<MapStage<Tree>, Ranged, decltype(read_of<Tree>(type_of<typename Tree::Value>))> {};

/// The same stage, with the outputs, the check and the groups of another.
inline DerivedStage in_place_of(const StageNode& original, const DerivedStage* derived) {
  DerivedStage like = *derived;
  like.kind.outputs = original.kind.outputs;
  like.kind.failure = original.kind.failure;
  like.kind.groups = original.kind.groups;
  return like;
}

template <class Tree, unsigned By>
inline constexpr TreeFacts tree_facts{{taps_of<Tree, By>.taps, Tree::slots},
                                      {taps_of<Tree, By>.culprits, Tree::slots},
                                      {taps_of<Tree, By>.constants, Tree::bytes / constant_alignment}};

template <class Tree, unsigned By, bool Ranged, int Width, int Slot>
constexpr auto choose_gather() {
  constexpr Tap tap = taps_of<Tree, By>.taps[Slot];
  using Real = typename TapOf<Tree, By, Slot>::Real;
  if constexpr (!tap.counts() || tap.place == Place::surface || taps_of<Tree, By>.any_far()) {
    return NotDerived{};
  } else if constexpr (tap.anchor != Anchor::level) {
    constexpr Side side = tap.anchor == Anchor::bottom ? Side::bottom : Side::top;
    return DerivedMap<PlaceShares<Real, side, tap.end_of, tap.place, tap.lowest, tap.count(), tap.periodic,
                                  Ranged, Width>>{};
  } else if constexpr (tap.lowest == 0 && tap.highest == 0 && tap.place == Tree::place) {
    return NotDerived{};
  } else {
    return DerivedMap<GatherShares<Real, Tree::place, tap.place, tap.lowest, tap.periodic, Width,
                                   std::make_integer_sequence<int, tap.count()>>>{};
  }
}

/// All that takes the sensitivity `Given` through `Tree`.
template <class Tree, unsigned By, bool Ranged, class Given = SensitivityOf<Tree>,
          class Slots = std::make_integer_sequence<int, Tree::slots>>
struct DerivedPull;

template <class Tree, unsigned By, bool Ranged, class Given, int... Slot>
struct DerivedPull<Tree, By, Ranged, Given, std::integer_sequence<int, Slot...>> {
  static constexpr int width = largest(Tree::width, Given::width);
  static constexpr bool far = taps_of<Tree, By>.any_far();
  static constexpr bool passes_on = is_read<Tree> && !Ranged &&
                                    Tree::undefined_bottom + Tree::undefined_top == 0 &&
                                    std::is_same_v<Given, SensitivityOf<Tree, width>>;
  using ToSlots =
      std::conditional_t<passes_on || taps_of<Tree, By>.shares_before(Tree::slots) == 0, NotDerived,
                         DerivedAs<std::conditional_t<far, FarPullStage<Tree, By, Given, Ranged>,
                                                      PullStage<Tree, By, Given, Ranged>>,
                                   false>>;
  using ToTables = std::conditional_t<taps_of<Tree, By>.any_table(),
                                      DerivedAs<TablePullStage<Tree, By, Given, Ranged>, false,
                                                Read<bool, Place::surface, 0, 0, false, width>>,
                                      NotDerived>;
  template <int Index>
  using Gather = decltype(choose_gather<Tree, By, Ranged, width, Index>());
  using Stages = StagesOf<ToSlots, ToTables, Gather<Slot>...>;

  static const PullFacts* get() {
    static const std::array<const DerivedStage*, Tree::slots> gathers{Gather<Slot>::get()...};
    static const PullFacts facts{tree_facts<Tree, By>,
                                 largest(Tree::place, Place::surface),
                                 far,
                                 passes_on,
                                 ToSlots::get(),
                                 ToTables::get(),
                                 gathers};
    return &facts;
  }
};

/// Takes a sensitivity through a tree that may be a constant.
template <class Tree, unsigned By, bool Ranged, class Given>
struct PullIfVaries {
  using Pull = std::conditional_t<varies<Tree, By>, DerivedPull<Tree, By, Ranged, Given>, NotDerived>;
  using Stages = typename Pull::Stages;

  static void run([[maybe_unused]] ReverseWork& work, [[maybe_unused]] const Leaves& of_tree,
                  [[maybe_unused]] const Leaves& given) {
    if constexpr (varies<Tree, By>) work.pull(*Pull::get(), of_tree, given);
  }
};

}  // namespace fuse::detail
