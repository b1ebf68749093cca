// What the builders of all horizontal operators need: operands that other columns can read, and stages that
// run on groups of columns.
#pragma once

#include <memory>

#include <fuse/expr/apply.hpp>
#include <fuse/expr/lazy.hpp>
#include <fuse/grid/mesh/connectivity.hpp>
#include <fuse/kernel/horizontal/group_stage.hpp>

namespace fuse::detail {

/// Computes `x` into slots of its own column, where the other columns of the group can read it.
template <class X>
auto for_peers(const X& x, const char* name) {
  static_assert(TreeOf<X>::width == 1, "fuse: a horizontal operator takes no extra axis");
  static_assert(
      !has_range<typename X::Grid>,
      "fuse: a horizontal operator reads other columns, and so cannot run on active levels; apply it "
      "on the whole grid, with a mask for the inactive points");
  static_assert(!has_duals<typename X::Value>,
                "fuse: a horizontal operator has no banded Jacobian; hold its operand fixed with frozen(x)");
  return staged(in_each_column(lift_real<typename X::Grid>(x)), StageReason::helper, name);
}

/// Reads one of the grid's own arrays, which has a value for each column.
template <class V, class G>
Expr<G, Read<V, Place::surface>> column_value(const G& grid,
                                              const std::shared_ptr<const ScalarArray>& array) {
  return Expr<G, Read<V, Place::surface>>(capture_array(Access::inside(grid), array.get()));
}

/// Runs `Stage` on `leaves`, in kernels whose tiles hold whole `groups`. The result has a value of type `V`
/// wherever the leaves have values.
template <template <class> class Stage, class V, class G, class Leaves, class Stages>
auto add_group_stage(const Expr<G, Leaves, Stages>& leaves, const ColumnGroups& groups, const char* name) {
  const Expr<G, Leaves, Union<Stages, TypeSet<Needs<Feature::groups>>>> marked(leaves.capture);
  return add_stage<Stage<Leaves>, decltype(read_of<Leaves>(type_of<V>))>(marked, StageReason::helper, name,
                                                                         nullptr, &groups);
}

}  // namespace fuse::detail
