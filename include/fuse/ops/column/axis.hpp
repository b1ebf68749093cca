// Operators along an extra axis: the index of a point, and the sum over all the points.
#pragma once

#include <concepts>

#include <fuse/expr/lazy.hpp>
#include <fuse/grid/extra_axis.hpp>
#include <fuse/kernel/column/axis.hpp>

namespace fuse {

/// The index along an extra axis, as a surface value of type int: 0 at the first point, 1 at the next, and so
/// on.
template <AnyGrid G>
[[nodiscard]] auto axis_index(const G& grid, ExtraAxis axis) {
  return detail::Expr<G, detail::AxisIndex<detail::axis_width<G>>>(
      detail::capture_nothing(detail::Access::inside(grid), axis.count()));
}

/// The sum of `x` over the points of its extra axis. The order of the additions depends only on the number of
/// points.
template <Expression X>
[[nodiscard]] auto axis_sum(const X& x) {
  using Tree = detail::TreeOf<X>;
  using Value = typename X::Value;
  static_assert(Tree::width > 1, "fuse::axis_sum takes an expression with an extra axis");
  static_assert((detail::Number<Value> && !std::same_as<Value, bool>) || detail::is_vector<Value>,
                "fuse::axis_sum takes numbers or vectors; count a condition with where(condition, 1, 0)");
  const auto terms = detail::staged_if_costly<1>(detail::lift(x), "operand of axis_sum");
  using Stage = detail::AxisSumStage<typename decltype(terms)::Tree>;
  return detail::add_stage<Stage, typename Stage::Result>(terms, detail::StageReason::helper, "axis_sum");
}

}  // namespace fuse
