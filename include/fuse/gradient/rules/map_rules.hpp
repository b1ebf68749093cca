// The derivatives of the stages that evaluate a tree, and of those that sum, join or split an extra axis.
#pragma once

#include <vector>

#include <fuse/gradient/rules/derived.hpp>
#include <fuse/kernel/column/axis_lists.hpp>
#include <fuse/kernel/linear/cancellation_stage.hpp>

namespace fuse::detail {

/// For a stage that is linear in the values of `Tree`. `Changing` is the same stage on their changes.
template <class Tree, unsigned By, bool Ranged, class Changing>
struct ForwardOverTree {
  using Change = std::conditional_t<varies<Tree, By>, DerivedAs<Changing, Ranged>, NotDerived>;
  using Stages = typename Change::Stages;

  static Inputs run(ForwardWork& work) {
    DerivedStage change = in_place_of(work.stage, Change::get());
    change.kind.failure = nullptr;
    return work.add(change, work.with_changes(tree_facts<Tree, By>, work.leaves));
  }
};

template <class Tree, unsigned By, bool Ranged, int GivenWidth>
struct ReverseOverTree {
  using Pull = DerivedPull<Tree, By, Ranged, SensitivityOf<Tree, GivenWidth>>;
  using Stages = typename Pull::Stages;

  static void run(ReverseWork& work) {
    work.pull(*Pull::get(), work.leaves, work.sensitivities(0, scalar_count<typename Tree::Value>));
  }
};

template <class Tree>
struct DependenceOf<MapStage<Tree>> {
  using Type = Tree;
};
template <class Tree, unsigned By, bool Ranged>
struct ForwardRule<MapStage<Tree>, By, Ranged>
    : ForwardOverTree<Tree, By, Ranged, MapStage<ChangeOf<Tree, By>>> {};
template <class Tree, unsigned By, bool Ranged>
struct ReverseRule<MapStage<Tree>, By, Ranged> : ReverseOverTree<Tree, By, Ranged, Tree::width> {};

template <class Tree>
struct DependenceOf<AxisSumStage<Tree>> {
  using Type = Tree;
};
template <class Tree, unsigned By, bool Ranged>
struct ForwardRule<AxisSumStage<Tree>, By, Ranged>
    : ForwardOverTree<Tree, By, Ranged, AxisSumStage<ChangeOf<Tree, By>>> {};
template <class Tree, unsigned By, bool Ranged>
struct ReverseRule<AxisSumStage<Tree>, By, Ranged> : ReverseOverTree<Tree, By, Ranged, 1> {};

template <class Tree>
struct DependenceOf<Listed<AxisSplitStage<Tree>>> {
  using Type = Tree;
};
template <class Tree, unsigned By, bool Ranged>
struct ForwardRule<Listed<AxisSplitStage<Tree>>, By, Ranged>
    : ForwardOverTree<Tree, By, Ranged, Listed<AxisSplitStage<ChangeOf<Tree, By>>>> {};

template <class Tree, unsigned By, bool Ranged>
struct ReverseRule<Listed<AxisSplitStage<Tree>>, By, Ranged> {
  using Joining = AxisJoinStage<Read<typename Tree::Value, Tree::place>, Tree::width>;
  using Join = DerivedAs<Listed<Joining>, false, typename Joining::Result>;
  using Pull = DerivedPull<Tree, By, Ranged, typename Joining::Result>;
  using Stages = StagesOf<Join, Pull>;

  static void run(ReverseWork& work) {
    // An int has no sensitivity, so its value fills its place.
    Inputs items = work.outputs(0, length(*work.stage.kind.outputs));
    for (int output = 0; output < length(items); ++output) {
      for (const Input& sensitivity : work.sensitivities(output, 1)) items[output] = sensitivity;
    }
    work.pull(*Pull::get(), work.leaves, work.add(*Join::get(), items));
  }
};

/// For a stage that is linear in its first inputs, of which the others count `Fixed`.
template <class Stage, bool Ranged, int Fixed>
struct ForwardOfLinear {
  using Stages = TypeSet<>;

  static Inputs run(ForwardWork& work) {
    Leaves changes = work.leaves;
    for (int slot = 0; slot < length(changes.slots) - Fixed; ++slot)
      changes.slots[slot].value = work.change_or_zero(changes.slots[slot]);
    return work.add({work.stage.kind, Stage::width, Ranged}, changes);
  }
};

template <class Item, int Width, unsigned By, bool Ranged>
struct ForwardRule<Listed<AxisJoinStage<Item, Width>>, By, Ranged>
    : ForwardOfLinear<AxisJoinStage<Item, Width>, Ranged, 0> {};

template <class Item, int Width, unsigned By, bool Ranged>
struct ReverseRule<Listed<AxisJoinStage<Item, Width>>, By, Ranged> {
  using Splitting = AxisSplitStage<SensitivityOf<Item, Width>>;
  using Split = DerivedAs<Listed<Splitting>, false>;
  using Stages = typename Split::Stages;

  static void run(ReverseWork& work) {
    std::vector<ArrayShape> shapes;
    while (length(shapes) < length(work.leaves.slots))
      append(shapes, output_shapes<typename Splitting::Result>());
    DerivedStage split = *Split::get();
    split.kind.outputs = &lasting_shapes(shapes);
    const Inputs items = work.add(split, work.sensitivities(0, Item::slots));
    for (int slot = 0; slot < length(items); ++slot) work.hand_to(work.leaves.slots[slot], items[slot]);
  }
};

/// A verdict is 1 or NaN, and so depends on nothing.
template <class Real, class... Trees>
struct DependenceOf<CancellationStage<Real, Trees...>> {
  using Type = NoChange<Real>;
};

}  // namespace fuse::detail
