// The tree that multiplies each column by a matrix which all columns share.
#pragma once

#include <utility>

#include <fuse/kernel/tree.hpp>
#include <fuse/values/table_view.hpp>

namespace fuse::detail {

/// Row k of a matrix times the column `X`. The constants are the two tables of a `StoredMatrix`, which
/// describes their layout.
template <class Entry, bool Sparse, class X>
struct MatrixTimes : Pointwise<Constant<TableView<ScalarOf<Entry>, 3>>, Constant<TableView<int, 2>>, X> {
  using Values = Constant<TableView<ScalarOf<Entry>, 3>>;
  using Columns = Constant<TableView<int, 2>>;
  using Value = decltype(std::declval<Entry>() * std::declval<typename X::Value>());
  static constexpr int cost = 100;  // a guess
  static constexpr SlotReach reach = whole_column(X::slots);

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    Value sum{};
    for_each_entry(cursor, k, [&](const Entry& entry, int level) FUSE_DETAIL_FORCE_INLINE {
      sum = sum + entry * X::at(cursor.template child<2, Values, Columns>(), level);
    });
    return sum;
  }

  /// Calls `visit(entry, level)` for each entry of row k, with the level that it multiplies.
  template <class C, class Visit>
  FUSE_HD static void for_each_entry(C cursor, int k, const Visit& visit) {
    const auto values = Values::at(cursor, k);
    const int* columns = Columns::at(cursor.template child<1, Values>(), k).values;
    const int size = values.extent(2);
    const int scalar_stride = values.extent(1) * size;
    const int count = Sparse ? columns[k] : size;
    for (int place = 0, index = k; place < count; ++place, index += size) {
      Entry entry{};
      for_each_scalar(entry, [&](auto& scalar, int part) FUSE_DETAIL_FORCE_INLINE {
        scalar = values.values[part * scalar_stride + index];
      });
      visit(entry, Sparse ? columns[index + size] : place);
    }
  }
};

}  // namespace fuse::detail
