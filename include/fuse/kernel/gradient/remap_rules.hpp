// The derivatives of the trees of a remapping, which find by searching what they read.
//
// Such a tree is evaluated on stand-ins for its children, and in reverse mode in rounds (sloped_call.hpp).
#pragma once

#include <type_traits>

#include <fuse/kernel/gradient/stencil_rules.hpp>
#include <fuse/kernel/remap/conservative.hpp>
#include <fuse/kernel/remap/interpolation.hpp>

namespace fuse::detail {

/// The frame of one round.
template <class Frame, class Round>
struct RoundFrame {
  static constexpr bool ranged = Frame::ranged;
  const Frame& whole;
  const Round& round;

  [[nodiscard]] FUSE_HD int first() const { return whole.first(); }
  template <Place P>
  [[nodiscard]] FUSE_HD int end() const {
    return whole.template end<P>();
  }
};

template <class Child, unsigned By>
struct InRound : InPlaceOf<Child> {
  using Plain = typename Child::Value;
  using Value = Sloped<Plain, slopes_in_a_round>;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    const auto& [whole, round] = cursor.frame;
    const Cursor<std::remove_cvref_t<decltype(whole)>, false> leaves{whole, cursor.point, cursor.slot,
                                                                     cursor.byte};
    if constexpr (varies<Child, By>) {
      auto& sink = round.sink;
      return round.counted(Child::at(leaves, k), [&](const Plain& sensitivity) FUSE_DETAIL_FORCE_INLINE {
        pull_through<Child, By>(leaves, k, 0, sensitivity, sink);
      });
    } else {
      return without_slopes<slopes_in_a_round>(Child::at(leaves, k));
    }
  }
};

/// `With<StandIn>` is the same tree on stand-ins for its children.
template <class Tree>
struct SearchingTree;

template <bool InLogarithm, Outside Rule, class... Children>
struct SearchingTree<FindBracket<InLogarithm, Rule, Children...>> {
  template <template <class> class StandIn>
  using With = FindBracket<InLogarithm, Rule, StandIn<Children>...>;
};
template <Outside Rule, class... Children>
struct SearchingTree<FindOverlap<Rule, Children...>> {
  template <template <class> class StandIn>
  using With = FindOverlap<Rule, StandIn<Children>...>;
};
template <class From, class Cells, class Means, class Edges, class Overlaps>
struct SearchingTree<MeanOverOverlap<From, Cells, Means, Edges, Overlaps>> {
  template <template <class> class StandIn>
  using With =
      MeanOverOverlap<StandIn<From>, StandIn<Cells>, StandIn<Means>,
                      std::conditional_t<is_zero_tree<Edges>, Edges, StandIn<Edges>>, StandIn<Overlaps>>;
};
template <class Values, class Brackets>
struct SearchingTree<Interpolated<Values, Brackets>> {
  template <template <class> class StandIn>
  using With = Interpolated<StandIn<Values>, StandIn<Brackets>>;
};
template <class Faces>
struct SearchingTree<FindCellWeights<Faces>> {
  template <template <class> class StandIn>
  using With = FindCellWeights<StandIn<Faces>>;
};
template <class Means, class Weights>
struct SearchingTree<LimitedChange<Means, Weights>> {
  template <template <class> class StandIn>
  using With = LimitedChange<StandIn<Means>, StandIn<Weights>>;
};
template <class Means, class Weights, class Changes>
struct SearchingTree<FindCellEdges<Means, Weights, Changes>> {
  template <template <class> class StandIn>
  using With = FindCellEdges<StandIn<Means>, StandIn<Weights>, StandIn<Changes>>;
};

template <class Tree, unsigned By, class Children = ChildrenOf<Tree>>
struct SearchingRule;

template <class Tree, unsigned By, class... Children>
struct SearchingRule<Tree, By, ChildList<Children...>> {
  using Value = typename Tree::Value;
  static constexpr bool varies = any_varies<Value, By>(ChildList<Children...>{});

  template <class Taps>
  static constexpr void describe(Taps& taps, Tap seen) {
    ((describe_tree<Children, By>(taps, seen.anywhere()), seen = seen.child<1, Children>()), ...);
  }

  template <class Moved, class C>
  FUSE_HD static Value change(C cursor, int k) {
    return part_of_sloped<Value, 1>(WithChanges<Moved>::Type::at(cursor, k));
  }

  template <class Frame, bool Interior, class Sink>
  FUSE_HD static void pull(Cursor<Frame, Interior> cursor, int k, int /*offset*/, const Value& sensitivity,
                           Sink& sink) {
    using Round = SlopeRound<WidestReal<Value>, Sink>;
    Round::run(sink, sensitivity, [&](const Round& round) FUSE_DETAIL_FORCE_INLINE {
      const RoundFrame<Frame, Round> frame{cursor.frame, round};
      return SearchingTree<Tree>::template With<Counting>::at(
          Cursor<RoundFrame<Frame, Round>, false>{frame, cursor.point, cursor.slot, cursor.byte}, k);
    });
  }

 private:
  template <class Child>
  using Counting = InRound<Child, By>;

  template <class Moved>
  struct WithChanges {
    template <class Child>
    using StandIn = Changing<Child, By, Moved>;
    using Type = typename SearchingTree<Tree>::template With<StandIn>;
  };
};

template <class Tree, unsigned By>
  requires requires { sizeof(SearchingTree<Tree>); }
struct TreeRule<Tree, By> : SearchingRule<Tree, By> {};

}  // namespace fuse::detail
