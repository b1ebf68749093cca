// Runs the user's plain loop over views of a column, as one stage of the kernel.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <fuse/expr/into.hpp>
#include <fuse/values/column_view.hpp>

namespace fuse {
namespace detail {

template <class F, bool KeepsValues>
struct Intent {
  F field;
};

template <class F, bool KeepsValues, class... Rest>
struct GridOfFirst<Intent<F, KeepsValues>, Rest...> : GridOfFirst<F> {};

template <class T>
inline constexpr bool is_intent = false;
template <class F, bool KeepsValues>
inline constexpr bool is_intent<Intent<F, KeepsValues>> = true;

/// The values in `slot`, which is shaped like the tree `Like`: a view, or a reference at the surface.
template <class T, class Like, class C>
FUSE_HD decltype(auto) view_of(C cursor, int slot, [[maybe_unused]] bool& strayed) {
  static_assert(
      Number<T> && !std::is_same_v<const T, const bool>,
      "fuse::for_each_column views reals and ints; pass component<1>(u), members(x) or where(c, 1, 0)");
  T* values = cursor.frame.template slot_of<T, Like::profile>(slot);
  if constexpr (has_levels<Like::place>) {
    return ColumnView<T>(values + index_in_slot<Like::width>(cursor, cursor.first()),
                         cursor.template last<Like::place>() + 1 - cursor.first(), Like::width, strayed);
  } else {
    return values[index_in_slot<Like::width>(cursor, 0)];
  }
}

template <class Child>
struct InputArgument : Pointwise<Child> {
  using Value = void;
  static constexpr int outputs = 0;

  template <class Frame>
  FUSE_HD static void prepare(Cursor<Frame, false> /*leaves*/, int /*output*/) {}

  template <class C>
  FUSE_HD static decltype(auto) pass(C cursor, int /*output*/, [[maybe_unused]] bool& strayed) {
    if constexpr (has_levels<Child::place>) {
      return view_of<const typename Child::Value, Child>(cursor, cursor.slot, strayed);
    } else {
      return Child::at(cursor, 0);
    }
  }
};

/// An output shaped like the tree `Result`, which starts with the values of `Initial`.
template <class Shape, class Initial>
struct OutputArgument : Pointwise<Initial> {
  using Value = void;
  using Result = Shape;
  static constexpr int width = Result::width;
  static constexpr int outputs = 1;

  template <class Frame>
  FUSE_HD static void prepare(Cursor<Frame, false> leaves, int output) {
    for_each_point<Result>(leaves.frame, [&](auto cursor, int k) FUSE_DETAIL_FORCE_INLINE {
      cursor.slot = leaves.slot;
      write_value<width>(cursor, output, k, Initial::at(cursor, k));
    });
  }

  template <class C>
  FUSE_HD static decltype(auto) pass(C cursor, int output, bool& strayed) {
    return view_of<typename Result::Value, Result>(cursor, output, strayed);
  }
};

/// Its last output says whether the function kept within its views.
template <class Function, class... Arguments>
struct PlainLoopStage : StageOver<Pointwise<Function, Arguments...>, (Arguments::outputs + ... + 1)> {
  using Leaves = Pointwise<Function, Arguments...>;
  static constexpr int cost = 40;  // a guess
  static constexpr bool serial = true;
  static_assert(((Arguments::outputs == 0 || Arguments::width == Leaves::width) && ...),
                "fuse::for_each_column: if one argument has an extra axis, all that are written need it");

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    call(frame, std::index_sequence_for<Arguments...>{});
  }

 private:
  template <std::size_t Index>
  static constexpr int output = Leaves::slots + sum_of_first(Index, Arguments::outputs...);

  template <class Frame, std::size_t... I>
  FUSE_HD static void call(const Frame& frame, std::index_sequence<I...> /*arguments*/) {
    using C = Cursor<Frame, false>;
    (Arguments::prepare(C{frame}.template child<I + 1, Function, Arguments...>(), output<I>), ...);
    frame.barrier();
    frame.template serially<Leaves::width>([&](int point) {
      const C cursor{frame, point};
      bool strayed = false;
      // A routine that was written for a column takes it to have a cell.
      if (cursor.template last<Place::centers>() >= cursor.first()) {
        Function::at(cursor, 0)(
            Arguments::pass(cursor.template child<I + 1, Function, Arguments...>(), output<I>, strayed)...);
      }
      write_value<Leaves::width>(cursor, PlainLoopStage::slots - 1, 0, !strayed);
    });
  }
};

template <class G, class X>
auto loop_argument(const X& x) {
  const auto value = lift<G>(x);
  using Tree = typename decltype(value)::Tree;
  if constexpr (has_levels<Tree::place>) {
    check_defined<Tree>();
    const auto stored = staged(value, StageReason::helper, "argument of for_each_column");
    return assemble<InputArgument<typename decltype(stored)::Tree>>(stored);
  } else {
    return assemble<InputArgument<Tree>>(value);
  }
}

template <class G, class F, bool KeepsValues>
auto loop_argument(const Intent<F, KeepsValues>& intent) {
  const auto old = lift<G>(intent.field);
  using Tree = typename decltype(old)::Tree;
  if constexpr (KeepsValues) {
    return assemble<OutputArgument<Tree, Tree>>(old);
  } else {
    // It keeps the field's stages, which say how it is stored.
    const auto nothing = zero_like(old);
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): for a view, this is a conversion
    const Expr<G, typename decltype(nothing)::Tree, typename decltype(old)::Stages> zeros = nothing;
    return assemble<OutputArgument<Tree, typename decltype(zeros)::Tree>>(zeros);
  }
}

/// The trees that read a plain loop's outputs.
template <class Found, class... Arguments>
struct OutputTrees {
  using Type = Found;
};
template <class Found, class Child, class... Rest>
struct OutputTrees<Found, InputArgument<Child>, Rest...> : OutputTrees<Found, Rest...> {};
template <class... Found, class Result, class Initial, class... Rest>
struct OutputTrees<TypeSet<Found...>, OutputArgument<Result, Initial>, Rest...>
    : OutputTrees<TypeSet<Found..., Result>, Rest...> {};

template <class Stage, class Leaves, class... Results>
auto add_loop_stage(const Leaves& leaves, TypeSet<Results...> /*results*/) {
  return add_stage<Stage, Results..., Read<bool, Place::surface, 0, 0, false, Stage::width>>(
      leaves, StageReason::helper, "for_each_column",
      "for_each_column: an index lies outside its ColumnView");
}

template <class G, class Function, class... Arguments>
auto plain_loop(const Function& function, const Arguments&... arguments) {
  return add_loop_stage<PlainLoopStage<Constant<Function>, typename Arguments::Tree...>>(
      gather(constant<G>(function), arguments...),
      typename OutputTrees<TypeSet<>, typename Arguments::Tree...>::Type{});
}

}  // namespace detail

/// An argument of `for_each_column` that the loop reads and writes.
template <class F>
  requires(detail::is_field<F> && F::layout != detail::Layout::profile)
[[nodiscard]] detail::Intent<F, true> inout(const F& field) {
  return {field};
}

/// One that it only writes, or uses as a work array. It starts as zeros.
template <class F>
  requires(detail::is_field<F> && F::layout != detail::Layout::profile)
[[nodiscard]] detail::Intent<F, false> out(const F& field) {
  return {field};
}

/// The statement that calls `function(arguments...)` once in each column that has an active cell. An
/// expression with levels arrives as a `ColumnView<const T>`, `inout(field)` and `out(field)` as a
/// `ColumnView<T>` or, at the surface, a `T&`, and anything else by value. No two views overlap.
template <class Function, class... Arguments>
  requires std::is_class_v<Function> && (detail::is_intent<Arguments> || ...)
auto for_each_column(const Function& function, const Arguments&... arguments) {
  using G = detail::GridOf<Arguments...>;
  const auto outputs = detail::plain_loop<G>(function, detail::loop_argument<G>(arguments)...);
  detail::List<detail::StatementPointer> assignments;
  const auto assign = [&]<class X>([[maybe_unused]] const X& argument) {
    if constexpr (detail::is_intent<X>) {
      assignments.push_back(
          detail::make_assignment(detail::Access::inside(argument.field),
                                  detail::capture_some(outputs.capture, detail::length(assignments), 1)));
    }
  };
  (assign(arguments), ...);
  return detail::StatementFrom<decltype(outputs)>{
      detail::make_group(detail::StatementNode::Kind::together, std::move(assignments))};
}

}  // namespace fuse
