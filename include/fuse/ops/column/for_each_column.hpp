// Runs the user's plain loop over views of a column, as one stage of the kernel.
#pragma once

#include <type_traits>
#include <utility>

#include <fuse/expr/into.hpp>
#include <fuse/kernel/column/for_each_column.hpp>

namespace fuse {
namespace detail {

/// A field that the function writes, as marked by `inout` (which `KeepsValues`) or `out`.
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

/// An argument that is only read. One with levels is computed into a slot first, so that it can be viewed.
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
    // The zeros keep the field's set of stage types, which asks for the code that stores a view.
    const auto nothing = zero_like(old);
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): for a view, this is a conversion
    const Expr<G, typename decltype(nothing)::Tree, typename decltype(old)::Stages> zeros = nothing;
    return assemble<OutputArgument<Tree, typename decltype(zeros)::Tree>>(zeros);
  }
}

/// Collects the trees that read the function's outputs, in the order of its arguments.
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

/// Marks a field that the function of `for_each_column` reads and writes.
template <class F>
  requires(detail::is_field<F> && F::layout != detail::Layout::profile)
[[nodiscard]] detail::Intent<F, true> inout(const F& field) {
  return {field};
}

/// Marks a field that the function only writes, or uses as a work array. It starts as zeros.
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
auto for_each_column(const Function& function, const Arguments&... arguments) try {
  using G = detail::GridOf<Arguments...>;
  const auto outputs = detail::plain_loop<G>(function, detail::loop_argument<G>(arguments)...);
  std::vector<detail::StatementPointer> assignments;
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
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse
