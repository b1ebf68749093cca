// The arguments of the function of `for_each_column`, as trees.
//
// All lanes first `prepare` an argument's output slots, if it has any. Then `pass` gives the value or the
// view that the function receives, and after the call `finish` stores what could not be passed by reference.
#pragma once

#include <type_traits>
#include <utility>

#include <fuse/kernel/stage.hpp>
#include <fuse/values/column_view.hpp>

namespace fuse::detail {

/// Where an argument's leaves and outputs start. It lasts for the whole call of the function.
template <class C, class Held>
struct LoopSlots {
  C cursor;
  int output;
  bool& strayed;
  /// This lies apart, since the compiler keeps in memory all of a struct into which a view may point.
  Held&& held;
};

/// Gives a view of the values from `slot` on. The tree `Like` says where those values lie.
template <class T, class Like, class C>
FUSE_HD ColumnView<T> view_of(C cursor, int slot, bool& strayed) {
  const int lowest = index_in_slot<Like::width>(cursor, cursor.first());
  return {{cursor.template last<Like::place>() + 1 - cursor.first(), &strayed},
          [&](auto scalar, int index) FUSE_DETAIL_FORCE_INLINE {
            const auto values =
                cursor.frame.template slot_of<Stored<decltype(scalar)>, Like::profile>(slot + index);
            return ScalarRows{&values[lowest], static_cast<int>(&values[Like::width] - &values[0])};
          }};
}

/// What an argument has, unless it is a list.
template <class Child, int Outputs>
struct SingleArgument : Pointwise<Child> {
  using Value = void;
  using Held = bool;
  static constexpr bool listed = false;
  static constexpr int outputs = Outputs;

  /// How many slots it reads besides those that its type counts, and how many it writes.
  template <class C>
  FUSE_HD static int count_listed(C /*cursor*/) {
    return 0;
  }
  template <class C>
  FUSE_HD static int count_outputs(C /*cursor*/) {
    return Outputs;
  }
  template <class C>
  FUSE_HD static void prepare(C /*leaves*/, int /*output*/) {}
  template <class Slots>
  FUSE_HD static void finish(const Slots& /*slots*/) {}
};

/// An argument that the function only reads. If `Child` has levels, it must be a `Read` of a slot.
template <class Child>
struct InputArgument : SingleArgument<Child, 0> {
  template <class Slots>
  FUSE_HD static decltype(auto) pass(const Slots& slots) {
    if constexpr (has_levels<Child::place>) {
      return view_of<const typename Child::Value, Child>(slots.cursor, slots.cursor.slot, slots.strayed);
    } else {
      return Child::at(slots.cursor, 0);
    }
  }
};

/// An argument that the function writes. The tree `Shape` reads the output, which starts with the values of
/// `Initial`.
template <class Shape, class Initial>
struct OutputArgument : SingleArgument<Initial, Shape::slots> {
  using Result = Shape;
  static constexpr Place place = Result::place;
  static constexpr int width = Result::width;
  /// The scalars of a surface record lie apart, so the function works on a copy.
  static constexpr bool is_copied = !has_levels<Result::place> && !StoredWhole<typename Result::Value>;
  using Held = std::conditional_t<is_copied, typename Result::Value, bool>;

  template <class C>
  FUSE_HD static void prepare(C leaves, int output) {
    for_each_point<Result>(leaves.frame, [&](auto cursor, int k) FUSE_DETAIL_FORCE_INLINE {
      cursor.slot = leaves.slot;
      write_value<width>(cursor, output, k, Initial::at(cursor, k));
    });
  }

  template <class Slots>
  FUSE_HD static decltype(auto) pass(const Slots& slots) {
    using T = typename Result::Value;
    if constexpr (has_levels<Result::place>) {
      return view_of<T, Result>(slots.cursor, slots.output, slots.strayed);
    } else if constexpr (is_copied) {
      return (slots.held = Initial::at(slots.cursor, 0));
    } else {
      return slots.cursor.frame.template slot_of<T, false>(
          slots.output)[index_in_slot<width>(slots.cursor, 0)];
    }
  }

  template <class Slots>
  FUSE_HD static void finish([[maybe_unused]] const Slots& slots) {
    if constexpr (is_copied) write_value<width>(slots.cursor, slots.output, 0, slots.held);
  }
};

/// Any number of arguments like `Item`, which has no constants. Its own constant is their number.
template <class Item>
struct ListArgument : Pointwise<Constant<int>> {
  using Value = void;
  /// An index outside the list reaches this, since the list may be empty.
  struct alignas(8) Held {
    unsigned char bytes[16];
  };
  static constexpr bool listed = true;
  static constexpr int width = Item::width;
  static constexpr int outputs = Item::outputs;

  template <class C>
  FUSE_HD static int count_listed(C cursor) {
    return Constant<int>::at(cursor, 0) * Item::slots;
  }
  template <class C>
  FUSE_HD static int count_outputs(C cursor) {
    return Constant<int>::at(cursor, 0) * Item::outputs;
  }

  template <class C>
  FUSE_HD static void prepare(C leaves, int output) {
    FUSE_DETAIL_KEEP_LOOP
    for (int index = 0; index < Constant<int>::at(leaves, 0); ++index)
      Item::prepare(item_at(leaves, index), output + index * Item::outputs);
  }

  template <class C>
  FUSE_HD static auto pass(const LoopSlots<C, Held>& slots) {
    return ListView<Passed<C>>(Constant<int>::at(slots.cursor, 0), &slots, &find<C>);
  }

  template <class C>
  FUSE_HD static void finish([[maybe_unused]] const LoopSlots<C, Held>& list) {
    if constexpr (outputs > 0) {
      FUSE_DETAIL_KEEP_LOOP
      for (int index = 0; index < Constant<int>::at(list.cursor, 0); ++index)
        Item::finish(LoopSlots<C, bool>{item_at(list.cursor, index), list.output + index * outputs,
                                        list.strayed, false});
    }
  }

 private:
  template <class C>
  using Passed = decltype(Item::pass(std::declval<const LoopSlots<C, bool>&>()));

  template <class C>
  FUSE_HD static C item_at(C cursor, int index) {
    cursor.slot += index * Item::slots;
    return cursor;
  }

  template <class C>
  FUSE_HD static Passed<C> find(const void* source, int index) {
    const auto& list = *static_cast<const LoopSlots<C, Held>*>(source);
    if (index >= 0 && index < Constant<int>::at(list.cursor, 0))
      return Item::pass(LoopSlots<C, bool>{item_at(list.cursor, index), list.output + index * Item::outputs,
                                           list.strayed, false});
    list.strayed = true;
    if constexpr (has_levels<Item::place>) {
      return {{1, &list.strayed}, [&](auto /*scalar*/, int /*index*/) FUSE_DETAIL_FORCE_INLINE {
                return ScalarRows{&list.held, 0};
              }};
    } else if constexpr (std::is_reference_v<Passed<C>>) {
      return reinterpret_cast<Passed<C>>(list.held);
    } else {
      return {};
    }
  }
};

}  // namespace fuse::detail
