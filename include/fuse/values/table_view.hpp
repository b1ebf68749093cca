// A lookup table as a point function sees it.
#pragma once

#include <concepts>
#include <type_traits>

#include <fuse/core/macros.hpp>
#include <fuse/values/dual_math.hpp>
#include <fuse/values/scalars.hpp>

namespace fuse {

template <class V, int Rank>
struct TableView;

namespace detail {

/// The entry at a flat index. Gradients overload this for tables whose entries have slopes.
template <class V, int Rank>
FUSE_HD V table_entry(const TableView<V, Rank>& table, int index) {
  return table.values[index];
}

template <class Table>
inline constexpr int table_rank = 0;
template <class V, int Rank>
inline constexpr int table_rank<TableView<V, Rank>> = Rank;

template <class Table, int Rank>
concept TableOfRank = table_rank<Table> == Rank;

template <int Dimension, class Table>
FUSE_HD auto along_table(const Table& table, int offset) {
  return table_entry(table, offset);
}

/// Resolves the indices from `Dimension` on. `outer` is the flat index that the earlier dimensions gave.
template <int Dimension, class Table, class Index, class... Rest>
FUSE_HD auto along_table(const Table& table, int outer, Index index, Rest... rest) {
  const int start = outer * table.extent(Dimension);
  const int last = table.extent(Dimension) - 1;
  // Beyond 2^24 entries, a float can round up past the last. An index with slopes keeps two entries even at
  // the last.
  const int lower = fuse::min(static_cast<int>(plain(index)), is_dual<Index> ? fuse::max(last - 1, 0) : last);
  const auto below = along_table<Dimension + 1>(table, start + lower, rest...);
  using V = std::remove_const_t<decltype(below)>;
  if constexpr (std::is_integral_v<Index>) {
    return below;
  } else {
    static_assert(std::floating_point<RealOf<V>>, "fuse: only a table of real numbers takes a real index");
    const auto share = factor_for<V>(index - Index(lower));
    const V above = along_table<Dimension + 1>(table, start + fuse::min(lower + 1, last), rest...);
    const bool on_entry = share == 0 && !(is_dual<Index> && fuse::is_finite(above - below));
    return on_entry ? Joined<V, Index>(below) : below + share * (above - below);
  }
}

template <class Table, class... Index>
FUSE_HD auto look_up(const Table& table, Index... indices) {
  int dimension = 0;
  bool inside = true;
  ((inside &= (indices >= 0) & (indices <= Index(table.extent(dimension++) - 1))), ...);
  const auto value = along_table<0>(table, 0, (inside ? indices : Index(0))...);
  return inside ? value : missing_value<std::remove_const_t<decltype(value)>>();
}

}  // namespace detail

/// Reads the entries of a `Table`, and is valid only within a kernel. The last index runs fastest in memory.
template <class V, int Rank>
struct TableView {
  const V* values;
  int extents[Rank];

  [[nodiscard]] FUSE_HD int extent(int dimension) const { return extents[dimension]; }

  /// An int picks an entry, and a real number interpolates linearly between two. An index outside 0 to
  /// `extent - 1` gives NaN, or 0 in a table of ints. A real index may carry derivatives.
  template <detail::RealScalar... Index>
    requires(sizeof...(Index) == Rank)
  [[nodiscard]] FUSE_HD auto operator()(Index... indices) const {
    return detail::look_up(*this, indices...);
  }
};

}  // namespace fuse
