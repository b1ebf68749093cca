// Reads a lookup table in an expression.
#pragma once

#include <type_traits>

#include <fuse/expr/apply.hpp>
#include <fuse/field/table.hpp>
#include <fuse/kernel/column/lookup.hpp>

namespace fuse {

/// The table's entry at each point. An int index picks an entry, and a real one interpolates linearly between
/// two. An index outside the table gives NaN, or 0 in a table of ints.
template <class V, int Rank, Operand... Index>
  requires detail::AnyExpression<Index...>
[[nodiscard]] auto lookup(const Table<V, Rank>& table, const Index&... indices) {
  using G = detail::GridOf<Index...>;
  static_assert(sizeof...(Index) == Rank, "fuse::lookup takes one index for each dimension of the table");
  static_assert(!std::is_floating_point_v<V> || std::is_same_v<V, typename G::Real>,
                "fuse::lookup: the table has another precision than the grid; make it from this grid");
  return detail::apply_at_points<detail::Lookup>(detail::lift<G>(table), detail::lift<G>(indices)...);
}

}  // namespace fuse
