// Along an extra axis: the index of a point, and the sum over all of them.
#pragma once

#include <concepts>

#include <fuse/expr/lazy.hpp>
#include <fuse/grid/extra_axis.hpp>
#include <fuse/values/math.hpp>

namespace fuse {
namespace detail {

template <int Width>
struct AxisIndex : Pointwise<> {
  using Value = int;
  static constexpr Place place = Place::surface;
  static constexpr int width = Width;

  template <class C>
  FUSE_HD static int at(C cursor, int /*k*/) {
    const ColumnShape& shape = cursor.frame.shape();
    return fuse::min(shape.first_point + cursor.point, shape.points - 1);
  }
};

/// Adds one chunk's points to its output, which it starts in the first chunk.
template <class Tree>
struct AxisSumStage : StageOver<Tree, scalar_count<typename Tree::Value>> {
  using Value = typename Tree::Value;
  using Result = Read<Value, Tree::place, Tree::undefined_bottom, Tree::undefined_top>;
  static constexpr int cost = Tree::cost + 12;

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    const bool later = frame.shape().first_point > 0;
    const Cursor<Frame, false> output{frame, 0, Tree::slots};
    constexpr bool levels = has_levels<Tree::place>;
    frame.template sum_points<Tree>(
        levels ? frame.first() + Tree::undefined_bottom : 0,
        levels ? frame.template end<Tree::place>() - Tree::undefined_top : 1,
        [&](auto interior, int k, int point) FUSE_DETAIL_FORCE_INLINE {
          return Tree::at(Cursor<Frame, decltype(interior)::value>{frame, point}, k);
        },
        [&](int k, const Value& sum) FUSE_DETAIL_FORCE_INLINE {
          write_value<1>(output, Tree::slots, k, later ? Result::at(output, k) + sum : sum);
        });
  }
};

}  // namespace detail

/// 0 at the first point of the axis, 1 at the next, and so on: an int at the surface.
template <AnyGrid G>
[[nodiscard]] auto axis_index(const G& grid, ExtraAxis axis) {
  return detail::Expr<G, detail::AxisIndex<detail::axis_width<G>>>(
      detail::capture_nothing(detail::Access::inside(grid), axis.count()));
}

/// The sum of `x` over the points of its extra axis, in an order that depends on their number alone.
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
