// Runs statements.
#pragma once

#include <string>
#include <type_traits>

#include <fuse/expr/into.hpp>
#include <fuse/run/compile_stages.hpp>
#include <fuse/run/execute.hpp>

namespace fuse {
namespace detail {

/// The statements that the arguments of `materialize`, `explain` or `compare` stand for.
template <Statement... S>
auto as_statements(const S&... statements) {
  return group(StatementNode::Kind::plain_list, statements...);
}

template <State Target, class Source>
  requires(!Statement<Target> && !Statement<Source>)
auto as_statements(const Target& target, const Source& source) {
  return assign_state<Assignment::set>(target, source);
}

/// A list of statements, or a field or state and what to assign to it.
template <class... Arguments>
concept Runnable =
    sizeof...(Arguments) > 0 && requires(const Arguments&... arguments) { as_statements(arguments...); };

template <class X>
auto field_for(const X& x, const std::string& name) {
  static_assert(
      Expression<X>,
      "fuse::materialize cannot tell what field to make for a number or zero; make the fields first and "
      "write materialize(fields, expressions)");
  constexpr Layout layout = TreeOf<X>::width == 1 ? Layout::columns : Layout::axis;
  return allocate_field<typename X::Value, layout, LocationAt<place_of<X>>>(
      x.grid(), name, ArrayShape{.points = lift(x).capture->points});
}

}  // namespace detail

inline namespace FUSE_DETAIL_COMPILER {

/// Runs statements in one kernel. If one reads what an earlier one writes, this throws before anything is
/// written: say what is meant with `together` or `in_order`. On a GPU the work is queued, and the call
/// returns at once.
template <Statement... S>
  requires(sizeof...(S) > 0)
void materialize(const S&... statements) {
  const auto all = detail::as_statements(statements...);
  detail::execute(*all.node, detail::stage_table(typename decltype(all)::Stages{}), detail::thread_options());
}

/// The same as `materialize(into(target) = source)`.
template <State Target, class Source>
  requires(!Statement<Target> && !Statement<Source>)
void materialize(const Target& target, const Source& source) {
  materialize(detail::as_statements(target, source));
}

/// Returns a new field with the values of an expression, or a state of new fields for a state of expressions.
template <class Source>
  requires((Expression<Source> || State<Source>) && !Statement<Source>)
[[nodiscard]] auto materialize(const Source& source) try {
  const auto result = detail::map_leaves(source, [](const auto& x) { return detail::field_for(x, {}); });
  materialize(result, source);
  return result;
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace fuse
