// Operators that count levels, shift by them or search for one, and the extremes and sums of a column.
#pragma once

#include <concepts>
#include <type_traits>

#include <fuse/expr/functions.hpp>
#include <fuse/expr/records.hpp>
#include <fuse/kernel/column/search.hpp>
#include <fuse/ops/column/scan.hpp>
#include <fuse/ops/geometry/geometry.hpp>
#include <fuse/ops/vertical/stencil.hpp>
#include <fuse/values/whole_sum.hpp>

namespace fuse {
namespace detail {

/// Maps values so that the lowest becomes the highest. Doing it twice restores them. An int is subtracted
/// from -1, since the lowest int has no negative.
template <class X>
auto reversed(const X& x) {
  if constexpr (std::integral<typename X::Value>) {
    return -1 - x;
  } else {
    return 0 - x;
  }
}

}  // namespace detail

/// The level as an int: 0 at the lowest centre or face, 1 at the next, and so on.
template <AnyGrid G, LevelLocation L>
[[nodiscard]] auto level_index(const G& grid, L /*location*/) {
  return detail::Expr<G, detail::LevelIndex<L::place>>(detail::capture_nothing(detail::Access::inside(grid)));
}

/// Gives x[k + Offset] at level k. Where k + Offset lies outside the column, the result has no value until
/// `set_boundary` gives it one.
template <int Offset, Expression X>
[[nodiscard]] auto shift(const X& x) {
  return detail::make_stencil<detail::place_of<X>>("shift", detail::OnlyNeighbour{},
                                                   window<Offset, Offset>(x));
}

/// The level at which `condition` first holds, going `upward` or `downward`; -1 in a column where it never
/// does.
template <detail::SweepDirection D, Expression Condition>
[[nodiscard]] auto find_first(D /*direction*/, const Condition& condition) {
  static_assert(std::same_as<typename Condition::Value, bool>,
                "fuse::find_first takes a condition, such as x > 0");
  const auto level = level_index(condition.grid(), detail::LocationAt<detail::place_of<Condition>>{});
  return detail::make_scan<detail::Place::surface, D>("find_first", detail::FirstFound{},
                                                      where(condition, level, -1), -1);
}

/// The highest value in each column, which is NaN if any value is. A column without an active level gives
/// minus infinity, or the lowest int.
template <Expression X>
[[nodiscard]] auto column_max(const X& x) {
  using Value = typename X::Value;
  static_assert(detail::Number<Value> && detail::has_levels<detail::place_of<X>>,
                "fuse::column_max takes a real or whole scalar on centres or faces; hold a variable fixed "
                "with frozen(x)");
  detail::check_defined<detail::TreeOf<X>>();
  if constexpr (detail::TreeOf<X>::width == 1) {
    // A CPU's loop over the operand vectorises only in a stage of its own.
    const auto operand = detail::staged_if_costly<1>(detail::lift(x), "operand of column_max");
    return detail::add_stage<detail::ColumnMaxStage<typename decltype(operand)::Tree>,
                             detail::Read<Value, detail::Place::surface>>(
        operand, detail::StageReason::helper, "column_max");
  } else {
    return detail::make_scan<detail::Place::surface, Upward>("column_max", detail::HighestOrNan{}, x,
                                                             detail::lowest_value<Value>);
  }
}

/// The lowest value in each column, with the same treatment of NaN as in `column_max`.
template <Expression X>
[[nodiscard]] auto column_min(const X& x) {
  return detail::reversed(column_max(detail::reversed(x)));
}

/// The sum of a column's values from the bottom up, with no weights. A sum of ints that does not fit an int
/// is a `KernelError`.
template <Expression X>
[[nodiscard]] auto column_sum(const X& x) {
  using detail::Place;
  if constexpr (std::same_as<typename X::Value, int>) {
    const auto narrowed = detail::apply_at_points<detail::NarrowToInt>(
        detail::make_scan<Place::surface, Upward>("column_sum", detail::AddWhole{}, x, detail::WholeSum{}));
    using Tree = typename decltype(narrowed)::Tree;
    using Result = decltype(detail::read_of<Tree>(detail::type_of<detail::CheckedInt>));
    const auto checked = detail::add_stage<detail::MapStage<Tree>, Result>(
        narrowed, detail::StageReason::helper, "column_sum", "column_sum: the sum does not fit an int");
    return detail::part_at<int>(checked, 0);
  } else {
    using Value = std::conditional_t<std::same_as<typename X::Value, bool>, int, typename X::Value>;
    return detail::make_scan<Place::surface, Upward>("column_sum", detail::Add{},
                                                     detail::converted<Value>(detail::lift(x)), Value{});
  }
}

/// The lowest level at which a column has its highest value; -1 if it holds a NaN.
template <Expression X>
[[nodiscard]] auto column_argmax(const X& x) {
  // Both sides read one stored value, so that rounding cannot make them differ.
  const auto stored =
      detail::staged(detail::lift(x), detail::StageReason::helper, "operand of column_argmax");
  return find_first(upward, stored == column_max(stored));
}

/// The lowest level at which a column has its lowest value; -1 if it holds a NaN.
template <Expression X>
[[nodiscard]] auto column_argmin(const X& x) {
  return column_argmax(detail::reversed(x));
}

/// Reads `x` at a computed level, which may be one for each column or one for each point. The result is NaN
/// where `x` has no such level, as for the -1 of a search that found nothing.
template <Expression X, Expression Level>
[[nodiscard]] auto at_level(const X& x, const Level& level) {
  static_assert(detail::has_levels<detail::place_of<X>> && std::floating_point<typename X::Value>,
                "fuse::at_level with a computed level takes a real scalar on centres or faces");
  static_assert(std::same_as<typename Level::Value, int>,
                "fuse::at_level: the level must be an int; round a real one with to_int(x)");
  const auto source = detail::lift(x);
  const auto index = detail::lift<typename X::Grid>(level);
  return detail::assemble<detail::AtLevel<detail::TreeOf<X>, detail::TreeOf<Level>>>(source, index);
}

/// Interpolates `x` to the height `z`, which is a number or a surface value. The result is linear between the
/// points of `x`, and constant beyond the outermost. At a point's own height it is that point's value,
/// whatever the neighbours hold.
template <Expression X, Operand Z>
[[nodiscard]] auto at_height(const X& x, const Z& z) {
  using G = typename X::Grid;
  constexpr detail::LocationAt<detail::place_of<X>> location;
  detail::check_defined<detail::TreeOf<X>>();
  const auto target = detail::placed<detail::Place::surface, G>(detail::lift_real<G>(z));
  // The search and the interpolation read one stored height, so that rounding cannot make them differ.
  const auto heights = detail::staged(height(x.grid(), location), detail::StageReason::helper, "heights");
  const auto above = find_first(upward, heights > target);
  const auto index = level_index(x.grid(), location);
  const auto upper =
      detail::staged(where(above < 0, at_top(index), above), detail::StageReason::helper, "level above");
  const auto lower = detail::staged(where(above < 0, upper, max(above - 1, at_bottom(index))),
                                    detail::StageReason::helper, "level below");
  const auto values = detail::staged_if_costly<1>(detail::lift(x), "operand of at_height");
  const auto value = detail::apply_at_points<detail::BetweenPoints>(
      target, at_level(heights, lower), at_level(heights, upper), at_level(values, lower),
      at_level(values, upper));
  return detail::staged(value, detail::StageReason::helper, "at_height");
}

}  // namespace fuse
