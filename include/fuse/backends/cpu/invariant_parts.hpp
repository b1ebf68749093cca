// Computes once the costly parts of a tree that depend on the level alone, or on the column alone.
//
// Each such part gets a *kept slot*, which no other stage uses. A part that depends on the level alone is
// computed in a thread's first column, and serves all the others. One that depends on the column alone is
// computed ahead of a batch's loop over the levels. In a single column, the compiler does that by itself.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <fuse/kernel/points/where.hpp>
#include <fuse/kernel/stage.hpp>

namespace fuse::detail {

/// This is the cost of a division.
inline constexpr int least_invariant_cost = 12;

template <class Tree>
inline constexpr bool same_in_all_columns = false;
template <class V, Place P>
inline constexpr bool same_in_all_columns<Read<V, P, 0, 0, true, 1>> = true;
template <class Real, Place P>
inline constexpr bool same_in_all_columns<ReadTerm<Real, P, true>> = true;
template <class T>
inline constexpr bool same_in_all_columns<Constant<T>> = true;
template <class Operation, class... Children>
inline constexpr bool same_in_all_columns<Apply<Operation, Children...>> =
    (same_in_all_columns<Children> && ...);
template <class... Children>
inline constexpr bool same_in_all_columns<Where<Children...>> = (same_in_all_columns<Children> && ...);

/// A user's function could tell that it was called less often.
template <class Tree>
concept InvariantPart =
    Tree::cost >= least_invariant_cost && !Tree::calls_user &&
    std::is_floating_point_v<typename Tree::Value> && (!has_levels<Tree::place> || same_in_all_columns<Tree>);

/// Stands for an invariant part, whose values lie in the stage's slot `Slot`.
template <class Tree, int Slot>
struct InKeptSlot : Pointwise<Tree> {
  using Value = typename Tree::Value;
  static constexpr int cost = 1;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    if constexpr (has_levels<Tree::place>) {
      return cursor.frame.template read<Value, true>(Slot, 1 + k);
    } else if constexpr (C::in_batch) {
      return cursor.frame.template read<Value, false>(Slot, index_in_slot<1>(cursor, 0));
    } else {
      return Tree::at(cursor, k);
    }
  }

  template <class Frame>
  FUSE_HD static void fill(Cursor<Frame, false> leaves) {
    const Frame& frame = leaves.frame;
    if constexpr (has_levels<Tree::place>) {
      // A kept slot starts as zeros, and its first value says whether the others are there yet.
      Value* values = &frame.template slot_of<Value, true>(Slot)[0];
      if (values[0] != 0) return;
      values[0] = 1;
      for (int k = 0; k < frame.template end<Tree::place>(); ++k) values[1 + k] = Tree::at(leaves, k);
    } else if constexpr (BatchOfColumns<Frame>) {
      frame.template serially<1>([&](int lane) FUSE_DETAIL_FORCE_INLINE {
        const Cursor<Frame, false> cursor{frame, lane, leaves.slot, leaves.byte};
        write_value<1>(cursor, Slot, 0, Tree::at(cursor, 0));
      });
    }
  }
};

/// Finds the largest invariant parts of a tree. `fill` writes them to `count` slots from `Slot` on, and
/// `Rest` is the tree that reads them.
template <class Tree, int Slot>
struct InvariantParts {
  static constexpr int count = 0;
  using Rest = Tree;

  template <class C>
  FUSE_HD static void fill(C /*leaves*/) {}
};

template <InvariantPart Tree, int Slot>
struct InvariantParts<Tree, Slot> {
  static constexpr int count = 1;
  using Rest = InKeptSlot<Tree, Slot>;

  template <class C>
  FUSE_HD static void fill(C leaves) {
    Rest::fill(leaves);
  }
};

template <class Operation, class Indices, int Slot, class... Children>
struct PartsOfChildren;

template <class Operation, std::size_t... I, int Slot, class... Children>
struct PartsOfChildren<Operation, std::index_sequence<I...>, Slot, Children...> {
  template <std::size_t Index, class Child>
  using Of = InvariantParts<Child, Slot + sum_of_first(Index, InvariantParts<Children, 0>::count...)>;
  static constexpr int count = (InvariantParts<Children, 0>::count + ...);
  using Rest = Apply<Operation, typename Of<I, Children>::Rest...>;

  template <class C>
  FUSE_HD static void fill(C leaves) {
    (Of<I, Children>::fill(leaves.template child<I, Children...>()), ...);
  }
};

template <class Operation, class... Children, int Slot>
  requires(Apply<Operation, Children...>::cost >= least_invariant_cost) &&
          (!InvariantPart<Apply<Operation, Children...>>) &&
          ((InvariantParts<Children, 0>::count + ... + 0) > 0)
struct InvariantParts<Apply<Operation, Children...>, Slot>
    : PartsOfChildren<Operation, std::index_sequence_for<Children...>, Slot, Children...> {};

}  // namespace fuse::detail
