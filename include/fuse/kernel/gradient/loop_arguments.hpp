// The arguments of a plain loop in forward mode, and the function that calls a user's own adjoint.
//
// A loop takes references to its numbers, so each number must lie beside its slope. Slots cannot do that.
// The arguments are therefore copied into a buffer in device memory, which has room for each column.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <fuse/kernel/column/for_each_column.hpp>
#include <fuse/kernel/gradient/sloped_call.hpp>

namespace fuse::detail {

/// The buffer has `rows` numbers of 8 bytes for each input of the stage, and twice that for each output.
struct LoopBuffer {
  double* start;
  int rows;
  int inputs;
  int outputs;
  int width;

  template <class C>
  [[nodiscard]] FUSE_HD static double* of_slot(C cursor, int slot) {
    const auto& buffer = cursor.frame.template constant<LoopBuffer>(0);
    const std::int64_t column = cursor.frame.template read<int, false>(0, 0);
    const int place = slot < buffer.inputs ? slot : 2 * slot - buffer.inputs;
    return buffer.start +
           ((column * buffer.width + cursor.point) * (buffer.inputs + 2 * buffer.outputs) + place) *
               buffer.rows;
  }

  /// The active levels of a value whose room starts at `slot`.
  template <class T, Place P, class C>
  [[nodiscard]] FUSE_HD static ColumnView<T> view(C cursor, int slot, bool& strayed) {
    double* values = of_slot(cursor, slot);
    const int rows = cursor.frame.template constant<LoopBuffer>(0).rows;
    return {{cursor.template last<P>() + 1 - cursor.first(), &strayed},
            [&](auto /*scalar*/, int index)
                FUSE_DETAIL_FORCE_INLINE { return ScalarRows{values + index * rows, 1}; }};
  }

  /// Fills that room with `value(cursor, k)`, at the points of the tree `Shape`.
  template <class T, class Shape, int Width, class C, class Value>
  FUSE_HD static void fill(C leaves, int slot, const Value& value) {
    for_each_point<Widen<Width, Shape>>(leaves.frame, [&](auto cursor, int k) FUSE_DETAIL_FORCE_INLINE {
      const C here{cursor.frame, cursor.point, leaves.slot, leaves.byte};
      if constexpr (has_levels<Shape::place>) {
        bool strayed = false;
        view<T, Shape::place>(here, slot, strayed).set(k - here.first(), value(here, k));
      } else {
        *reinterpret_cast<T*>(of_slot(here, slot)) = value(here, k);
      }
    });
  }
};

/// The user's function, after the column's number and the `LoopBuffer`.
template <class Function>
struct BufferedFunction : Pointwise<Read<int, Place::surface>, Constant<LoopBuffer>, Constant<Function>> {
  using Value = Function;

  template <class C>
  FUSE_HD static decltype(auto) at(C cursor, int k) {
    return Constant<Function>::at(cursor.template child<1, Constant<LoopBuffer>>(), k);
  }
};

/// An argument's leaves are the changes of its own, and then those. `Way` is a `WayToPass`, and
/// `Width` is that of the stage.
template <class Argument, unsigned By, class Way, int Width>
struct ChangingArgument;

template <class Child, unsigned By, class Way, int Width>
struct ChangingArgument<InputArgument<Child>, By, Way, Width> : SingleArgument<Pointwise<Child, Child>, 0> {
  using T = typename Way::template Changing<ArgumentOf<Child, By>>;
  using Passed = std::conditional_t<has_levels<Child::place>, ColumnView<const T>, T>;

  template <class C>
  FUSE_HD static void prepare([[maybe_unused]] C leaves, int /*output*/) {
    if constexpr (has_levels<Child::place>)
      LoopBuffer::fill<T, Child, Width>(
          leaves, leaves.slot, [](C here, int k) FUSE_DETAIL_FORCE_INLINE { return value(here, k); });
  }

  template <class Slots>
  FUSE_HD static Passed pass(const Slots& slots) {
    if constexpr (has_levels<Child::place>) {
      return LoopBuffer::view<const T, Child::place>(slots.cursor, slots.cursor.slot, slots.strayed);
    } else {
      return value(slots.cursor, 0);
    }
  }

 private:
  template <class C>
  FUSE_HD static T value(C leaves, int k) {
    return Way::template changing<Child, By, ChangesBefore<Child::slots, Child::bytes>>(
        leaves.template child<1, Child>(), k);
  }
};

/// Its outputs are the changes of the argument's own.
template <class Shape, class Initial, unsigned By, class Way, int Width>
struct ChangingArgument<OutputArgument<Shape, Initial>, By, Way, Width>
    : OutputArgument<Shape, ChangeOf<Initial, By>> {
  using V = typename Shape::Value;
  using T = Sloped<V, 1>;
  using Held = bool;
  using Passed = std::conditional_t<has_levels<Shape::place>, ColumnView<T>, T&>;

  template <class C>
  FUSE_HD static void prepare(C leaves, int output) {
    OutputArgument<Shape, ChangeOf<Initial, By>>::prepare(leaves, output);
    LoopBuffer::fill<T, Shape, Width>(leaves, output, [](C here, int k) FUSE_DETAIL_FORCE_INLINE {
      return WithChange<Initial, By>::at(here, k);
    });
  }

  template <class Slots>
  FUSE_HD static Passed pass(const Slots& slots) {
    if constexpr (has_levels<Shape::place>) {
      return LoopBuffer::view<T, Shape::place>(slots.cursor, slots.output, slots.strayed);
    } else {
      return *reinterpret_cast<T*>(LoopBuffer::of_slot(slots.cursor, slots.output));
    }
  }

  template <class Slots>
  FUSE_HD static void finish(const Slots& slots) {
    if constexpr (has_levels<Shape::place>) {
      const ColumnView<T> values = pass(slots);
      FUSE_DETAIL_KEEP_LOOP
      for (int k = 0; k < values.size(); ++k)
        write_value<Width>(slots.cursor, slots.output, slots.cursor.first() + k,
                           part_of_sloped<V, 1>(values[k]));
    } else {
      write_value<Width>(slots.cursor, slots.output, 0, part_of_sloped<V, 1>(pass(slots)));
    }
  }
};

template <class Item, unsigned By, class Way, int Width>
struct ChangingArgument<ListArgument<Item>, By, Way, Width>
    : ListArgument<ChangingArgument<Item, By, Way, Width>> {
  using Passed = ListView<typename ChangingArgument<Item, By, Way, Width>::Passed>;
};

/// A plain loop's function, whose member `adjoint` is called in its place.
template <class Function>
struct AdjointOfLoop : Pointwise<Constant<Function>> {
  struct Value {
    Borrowed<Function> function;

    template <class... Arguments>
    FUSE_HD void operator()(Arguments&&... arguments) const {
      function.adjoint(arguments...);
    }
  };

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    return {Constant<Function>::at(cursor, k)};
  }
};

}  // namespace fuse::detail
