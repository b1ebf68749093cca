// Levels as values: counting them, shifting by them, and finding one in each column.
#pragma once

#include <concepts>

#include <fuse/expr/functions.hpp>
#include <fuse/ops/scan.hpp>
#include <fuse/ops/stencil.hpp>

namespace fuse {
namespace detail {

template <Place P>
struct LevelIndex : Pointwise<> {
  using Value = int;
  static constexpr Place place = P;

  template <class C>
  FUSE_HD static int at(C /*cursor*/, int k) {
    return k;
  }
};

struct OnlyNeighbour {
  static constexpr int cost = 0;
  template <class V, int Offset>
  FUSE_HD V operator()(const Neighbours<V, Offset, Offset>& x) const {
    return x[Offset];
  }
};

/// Keeps the first level that is not -1.
struct FirstFound {
  FUSE_HD int operator()(int found, int level) const { return found < 0 ? level : found; }
};

struct HighestOrNan {
  template <class T>
  FUSE_HD T operator()(T highest, T value) const {
    return highest < value || value != value ? value
                                             : highest;  // NOLINT(misc-redundant-expression): tests for NaN
  }
};

}  // namespace detail

/// 0 at the lowest centre or face, 1 at the next, and so on.
template <AnyGrid G, LevelLocation L>
[[nodiscard]] auto level_index(const G& grid, L /*location*/) {
  return detail::Expr<G, detail::LevelIndex<L::place>>(detail::capture_nothing(detail::Access::inside(grid)));
}

/// x[k + Offset]. Points for which that lies outside the column have no value until `set_boundary` gives them
/// one.
template <int Offset, Expression X>
[[nodiscard]] auto shift(const X& x) {
  return detail::make_stencil<detail::place_of<X>>("shift", detail::OnlyNeighbour{},
                                                   window<Offset, Offset>(x));
}

/// The level at which `condition` first holds, going `upward` or `downward`; -1 in a column where it never
/// does.
template <Direction D, Expression Condition>
[[nodiscard]] auto find_first(D /*direction*/, const Condition& condition) {
  static_assert(std::same_as<typename Condition::Value, bool>,
                "fuse::find_first takes a condition, such as x > 0");
  const auto level = level_index(condition.grid(), detail::LocationAt<detail::place_of<Condition>>{});
  return detail::make_scan<detail::Place::surface, D>("find_first", detail::FirstFound{},
                                                      where(condition, level, -1), detail::FirstValue{});
}

/// The highest value in each column, which is NaN if any is.
template <Expression X>
[[nodiscard]] auto column_max(const X& x) {
  return detail::make_scan<detail::Place::surface, Upward>("column_max", detail::HighestOrNan{}, x,
                                                           detail::FirstValue{});
}

/// The lowest level at which a column has its highest value; -1 if it holds a NaN.
template <Expression X>
[[nodiscard]] auto argmax(const X& x) {
  // Both sides read one stored value, so that rounding cannot make them differ.
  const auto stored = detail::staged(detail::lift(x), detail::Role::helper, "operand of argmax");
  return find_first(upward, stored == column_max(stored));
}

}  // namespace fuse
