// What it takes to differentiate a tree, and the rules of its leaves.
//
// `TreeRule<Tree, By>` exists for each kind of tree. `By` says which kinds of input a gradient is by. It has:
//
//   varies                                whether the tree's value can depend on such an input
//   describe(taps, seen)                  lists where the tree reads each slot that it depends on
//   change<Moved>(cursor, k)              the change of the value at level k
//   pull(cursor, k, offset, sensitivity, sink)
//                                         hands the sensitivity at level k on to the slots, through
//                                         sink.add(slot, level, offset, amount), and to the entries of
//                                         tables, through sink.add_entry(byte, entry, amount)
//
// `offset` is the distance from the level that the stage computes to k. It is known once all is inlined, so
// a sink can keep its sums in registers. The changes of the slots lie `Moved::slots` before their values.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <fuse/kernel/gradient/sloped_values.hpp>
#include <fuse/kernel/points/precise.hpp>
#include <fuse/kernel/stage.hpp>
#include <fuse/values/table_view.hpp>

namespace fuse::detail {

/// The bits of `By`. Fields always count. Profiles and tables count only if an input is one.
inline constexpr unsigned by_profiles = 1, by_tables = 2;

template <int Slots, int Bytes>
struct ChangesBefore {
  static constexpr int slots = Slots;
  static constexpr int bytes = Bytes;
};

/// Where a stage reads one slot: from `lowest` to `highest` levels above the level that it computes, or above
/// an end of the points `end_of`. A `far` slot may be read at any level.
struct Tap {
  int slot = 0;
  int byte = 0;
  int lowest = 0;
  int highest = 0;
  Anchor anchor = Anchor::level;
  Place end_of = Place::centers;
  bool periodic = false;
  bool far = false;
  /// The leaf fills in the rest. A slot that nothing depends on keeps the type of an int.
  ScalarType type = ScalarType::int32;
  Place place = Place::surface;

  [[nodiscard]] constexpr bool counts() const { return type != ScalarType::int32; }
  [[nodiscard]] constexpr int count() const { return !counts() ? 0 : (far ? 1 : highest - lowest + 1); }

  [[nodiscard]] constexpr Tap around(int below, int above, bool wraps = false) const {
    Tap wider = *this;
    wider.lowest += below;
    wider.highest += above;
    wider.periodic |= wraps;
    return wider;
  }

  [[nodiscard]] constexpr Tap anywhere() const {
    Tap wider = *this;
    wider.far = true;
    return wider;
  }

  /// The tap of child `Index` among `Trees`.
  template <std::size_t Index, class... Trees>
  [[nodiscard]] constexpr Tap child() const {
    Tap moved = *this;
    moved.slot += sum_of_first(Index, Trees::slots...);
    moved.byte += sum_of_first(Index, Trees::bytes...);
    return moved;
  }
};

template <class... Trees>
struct ChildList {};

template <class... Children>
ChildList<Children...> children_of(const Pointwise<Children...>* /*tree*/);

template <class Tree>
using ChildrenOf = decltype(children_of(static_cast<const Tree*>(nullptr)));

template <class Tree, unsigned By>
struct TreeRule;

template <class Tree, unsigned By>
constexpr bool find_varies() {
  // Not even the value of a tree without inputs is looked at, since it may be of any type.
  if constexpr (Tree::slots == 0 && ((By & by_tables) == 0 || Tree::bytes == 0)) {
    return false;
  } else {
    return TreeRule<Tree, By>::varies;
  }
}

template <class Tree, unsigned By>
inline constexpr bool varies = find_varies<Tree, By>();

template <class Value, unsigned By, class... Children>
constexpr bool any_varies(ChildList<Children...> /*children*/) {
  if constexpr ((varies<Children, By> || ...)) {
    // A value that cannot be stored may hold real numbers too.
    return real_count<Value> > 0 || scalar_count<Value> == 0;
  } else {
    return false;
  }
}

template <class Tree, unsigned By, class Taps>
constexpr void describe_tree([[maybe_unused]] Taps& taps, [[maybe_unused]] Tap seen) {
  if constexpr (varies<Tree, By>) TreeRule<Tree, By>::describe(taps, seen);
}

template <class Tree, unsigned By, class Moved, class C>
FUSE_HD typename Tree::Value change_of([[maybe_unused]] C cursor, [[maybe_unused]] int k) {
  if constexpr (varies<Tree, By>) {
    return TreeRule<Tree, By>::template change<Moved>(cursor, k);
  } else {
    return no_change<typename Tree::Value>();
  }
}

template <class Tree, unsigned By, class C, class Sink>
FUSE_HD void pull_through([[maybe_unused]] C cursor, [[maybe_unused]] int k, [[maybe_unused]] int offset,
                          [[maybe_unused]] const typename Tree::Value& sensitivity,
                          [[maybe_unused]] Sink& sink) {
  if constexpr (varies<Tree, By>) TreeRule<Tree, By>::pull(cursor, k, offset, sensitivity, sink);
}

struct NoInputs {
  static constexpr bool varies = false;
};

/// The rule of a tree that has no derivative. A gradient that depends on it is refused, with the name of the
/// `Culprit`, before anything runs.
template <class Tree, class Culprit>
struct Refused {
  static constexpr bool varies = true;

  template <class Taps>
  static constexpr void describe(Taps& taps, Tap seen) {
    taps.template refuse<Culprit>(seen, Tree::slots, Tree::bytes);
  }
  template <class Moved, class C>
  FUSE_HD static typename Tree::Value change(C /*cursor*/, int /*k*/) {
    return {};
  }
  template <class C, class Sink>
  FUSE_HD static void pull(C /*cursor*/, int /*k*/, int /*offset*/,
                           const typename Tree::Value& /*sensitivity*/, Sink& /*sink*/) {}
};

/// A tree that is not listed anywhere is refused, so a new operator never gives a silent zero.
template <class Tree, unsigned By>
struct TreeRule : std::conditional_t<any_varies<typename Tree::Value, By>(ChildrenOf<Tree>{}),
                                     Refused<Tree, Tree>, NoInputs> {};

template <class T, unsigned By>
struct TreeRule<Constant<T>, By> : NoInputs {};

/// A table has no change of its own. The rule of the operation that reads it deals with its entries.
template <std::floating_point Real, int Rank, unsigned By>
struct TreeRule<Constant<TableView<Real, Rank>>, By> {
  static constexpr bool varies = (By & by_tables) != 0;

  template <class Taps>
  static constexpr void describe(Taps& taps, Tap seen) {
    taps.add_table(seen);
  }
};

/// Lets a function choose a type.
template <class T>
struct Chosen {
  using Type = T;
};

template <class V, Place P, int Bottom, int Top, bool IsProfile, int Width, unsigned By>
struct TreeRule<Read<V, P, Bottom, Top, IsProfile, Width>, By> {
  using Leaf = Read<V, P, Bottom, Top, IsProfile, Width>;
  static constexpr bool varies = real_count<V> > 0 && (!IsProfile || (By & by_profiles) != 0);

  template <class Taps>
  static constexpr void describe(Taps& taps, Tap seen) {
    const V value{};
    for_each_scalar(value, [&]<class T>(const T& /*scalar*/, int index) {
      Tap tap = has_levels<P> ? seen : Tap{seen.slot};
      tap.slot += index;
      tap.type = scalar_type<T>;
      tap.place = P;
      taps.add(tap);
    });
  }

  template <class Moved, class C>
  FUSE_HD static V change(C cursor, int k) {
    cursor.slot -= Moved::slots;
    return Leaf::at(cursor, k);
  }

  template <class C, class Sink>
  FUSE_HD static void pull(C cursor, int k, int offset, const V& sensitivity, Sink& sink) {
    for_each_scalar(sensitivity, [&]<class T>(T amount, int index) FUSE_DETAIL_FORCE_INLINE {
      if constexpr (std::is_floating_point_v<T>)
        sink.add(cursor.slot + index, has_levels<P> ? k : 0, has_levels<P> ? offset : 0, amount);
    });
  }
};

template <unsigned By>
struct TreeRule<ParameterDigits, By> : TreeRule<ParameterRead, By> {
  using Rounded = TreeRule<ParameterRead, By>;

  template <class Moved, class C>
  FUSE_HD static double change(C cursor, int k) {
    return Rounded::template change<Moved>(cursor, k);
  }
  template <class C, class Sink>
  FUSE_HD static void pull(C cursor, int k, int offset, double sensitivity, Sink& sink) {
    Rounded::pull(cursor, k, offset, static_cast<float>(sensitivity), sink);
  }
};

/// A change or a sensitivity of zero.
template <class V>
struct NoChange : Pointwise<> {
  using Value = V;

  template <class C>
  FUSE_HD static V at(C /*cursor*/, int /*k*/) {
    return no_change<V>();
  }
};

/// `Child` as a constant. A function still gets it with slopes, which are zero.
template <class Child>
struct Held : Pointwise<Child> {
  using Value = typename Child::Value;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    return Child::at(cursor, k);
  }
};

template <class Child, unsigned By>
struct TreeRule<Held<Child>, By> : NoInputs {};

/// The change of `Tree`. Its leaves are the changes of the tree's leaves, and then those leaves themselves.
template <class Tree, unsigned By>
struct ChangeOf : Pointwise<Tree, Tree> {
  using Value = typename Tree::Value;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    return change_of<Tree, By, ChangesBefore<Tree::slots, Tree::bytes>>(cursor.template child<1, Tree>(), k);
  }
};

/// The value of `Tree` with its change as a slope. It has the same leaves as `ChangeOf`.
template <class Tree, unsigned By>
struct WithChange : Pointwise<Tree, Tree> {
  using Value = Sloped<typename Tree::Value, 1>;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    return with_change(Tree::at(cursor.template child<1, Tree>(), k), ChangeOf<Tree, By>::at(cursor, k));
  }
};

}  // namespace fuse::detail
