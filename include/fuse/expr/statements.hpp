// Groups of statements, which say what each one sees of the others' results.
#pragma once

#include <concepts>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <fuse/expr/apply.hpp>
#include <fuse/expr/lazy.hpp>
#include <fuse/expr/statement_node.hpp>
#include <fuse/field/state.hpp>

namespace fuse {
namespace detail {

template <class S>
class [[nodiscard("a statement does nothing until it is passed to materialize")]] StatementOf {
 public:
  using Stages = S;
  explicit StatementOf(StatementPointer tree) : node(std::move(tree)) {}

  /// A statement can be added to a list whose type allows for more kinds of stage.
  template <SubsetOf<S> Fewer>
  StatementOf(const StatementOf<Fewer>& other) : node(other.node) {}  // NOLINT(google-explicit-constructor)

  StatementOf(const StatementOf&) = default;
  // Assignment returns nothing, since nvcc would warn that a `nodiscard` result is dropped.
  // NOLINTNEXTLINE(*-assign-operator,*-self-assignment)
  void operator=(const StatementOf& other) { node = other.node; }

  StatementPointer node;
};

/// A member of a set of stage types that stands for `All` of another set. No derivatives of these are
/// compiled, but for those that find the `Residuals` and the `Steps` of a `Shortcut`.
template <class All, class Residuals = TypeSet<>, class Steps = TypeSet<>>
struct Opaque {};

/// The same `in_order` group, which a gradient refuses to pass for the reason given.
template <class S>
StatementOf<TypeSet<Opaque<S>>> without_derivative(const StatementOf<S>& group, const char* obstacle) {
  return StatementOf<TypeSet<Opaque<S>>>(with_shortcut(*group.node, {obstacle}));
}

/// The type of a statement that evaluates `X`.
template <class X, class... More>
using StatementFrom =
    StatementOf<Union<typename X::Stages, typename TraitsOf<typename X::Grid>::Stages, More...>>;

template <class T>
inline constexpr bool is_statement = false;
template <class S>
inline constexpr bool is_statement<StatementOf<S>> = true;
template <class T>
inline constexpr bool is_statement<std::vector<T>> = is_statement<T>;

}  // namespace detail

/// `into(a) = e`, a group of statements, or a std::vector of them.
template <class T>
concept Statement = detail::is_statement<std::remove_const_t<T>>;

namespace detail {

template <class T>
struct StagesOfStatement {
  using Type = typename T::Stages;
};
template <class T>
struct StagesOfStatement<std::vector<T>> : StagesOfStatement<T> {};

template <class T>
void collect(std::vector<StatementPointer>& nodes, const T& statement) {
  if constexpr (is_list<T>) {
    for (const auto& item : statement) collect(nodes, item);
  } else {
    nodes.push_back(statement.node);
  }
}

template <class... S>
auto group(StatementNode::Kind kind, const S&... statements) try {
  std::vector<StatementPointer> nodes;
  (collect(nodes, statements), ...);
  return StatementOf<Union<typename StagesOfStatement<S>::Type...>>(make_group(kind, std::move(nodes)));
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace detail

/// A std::vector to which statements of any of these types can be added, so that routines chosen at run time
/// share one kernel. The kernel holds the code of them all.
template <Statement... S>
using StatementList = std::vector<
    detail::StatementOf<detail::Union<typename detail::StagesOfStatement<std::remove_const_t<S>>::Type...>>>;

/// Groups statements that all read the values from before the group. Increments to one field add up.
template <Statement... S>
auto together(const S&... statements) {
  return detail::group(detail::StatementNode::Kind::together, statements...);
}

/// Groups statements so that each sees the results of those before it.
template <Statement... S>
auto in_order(const S&... statements) {
  return detail::group(detail::StatementNode::Kind::in_order, statements...);
}

/// Runs the statements, as a plain list, in the columns where `mask` is true. The others are not written.
template <Expression Mask, Statement... S>
auto when(const Mask& mask, const S&... statements) try {
  static_assert(
      std::same_as<typename Mask::Value, bool> && detail::is_per_column<Mask>,
      "fuse::when takes one condition for each column, such as land_fraction > 0.5; to choose point by "
      "point, use where");
  const auto condition =
      detail::staged(detail::in_each_column(detail::lift(mask)), detail::StageReason::helper, "mask");
  const auto body = detail::group(detail::StatementNode::Kind::plain_list, statements...);
  return detail::StatementOf<
      detail::Union<typename decltype(condition)::Stages, typename decltype(body)::Stages,
                    detail::TypeSet<detail::Needs<detail::Feature::control>>>>{
      detail::make_group(detail::StatementNode::Kind::when, {body.node}, &condition.capture)};
}
FUSE_DETAIL_CATCH_NO_MEMORY

/// Where `condition` is false, the next `synchronize` or host read throws `KernelError` with the message, the
/// column and the level. The other statements still run.
template <Expression Condition>
auto require(const Condition& condition, std::string message) {
  static_assert(std::same_as<typename Condition::Value, bool>,
                "fuse::require: the first argument must be a condition, such as rho > 0");
  using Tree = detail::TreeOf<Condition>;
  const auto test = detail::staged(detail::in_each_column(detail::lift(condition)),
                                   detail::StageReason::helper, "requirement");
  return detail::StatementFrom<decltype(test)>{detail::make_requirement(
      test.capture, std::move(message), Tree::undefined_bottom, Tree::undefined_top)};
}

}  // namespace fuse
