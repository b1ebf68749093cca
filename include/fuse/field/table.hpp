// Lookup tables in a device's memory.
#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/grid/grid.hpp>
#include <fuse/values/table_view.hpp>

namespace fuse {
namespace detail {

struct TableData {
  GridPointer grid;
  Buffer values;
};

void check_table(const int* extents, int rank, std::size_t given);

std::shared_ptr<const TableData> upload_table(const GridPointer& grid, const void* values, std::size_t bytes);

}  // namespace detail

/// A table is a shared handle to values that no statement changes. A point function that is given a table
/// receives a `TableView`.
template <detail::Storable V, int Rank>
  requires(Rank > 0)
class Table {
 public:
  using View = TableView<V, Rank>;

  [[nodiscard]] int extent(int dimension) const {
    if (dimension < 0 || dimension >= Rank)
      detail::refuse({"a table of rank ", Rank, " has no dimension ", dimension});
    return inside_.view.extent(dimension);
  }

  /// Replaces all the values, for the calls from now on.
  template <std::convertible_to<V> Given = double>
  void from_host(const std::vector<Given>& values) const try {
    detail::check_table(inside_.view.extents, Rank, values.size());
    const std::vector<V> stored(values.begin(), values.end());
    inside_.data->grid->runtime()->upload(inside_.data->values.data(), stored.data(),
                                          stored.size() * sizeof(V));
  }
  FUSE_DETAIL_CATCH_NO_MEMORY

 private:
  friend detail::Access;

  Table(std::shared_ptr<const detail::TableData> data, const int (&extents)[Rank])
      : inside_{std::move(data), {}} {
    inside_.view.values = reinterpret_cast<const V*>(inside_.data->values.data());
    for (int dimension = 0; dimension < Rank; ++dimension)
      inside_.view.extents[dimension] = extents[dimension];
  }

  struct {
    std::shared_ptr<const detail::TableData> data;
    View view;
  } inside_;
};

namespace detail {
template <class T>
inline constexpr bool is_table = false;
template <class V, int Rank>
inline constexpr bool is_table<Table<V, Rank>> = true;
}  // namespace detail

/// Makes a table on the device of `grid`, as in `make_table(grid, {rows, columns}, values)`. The last index
/// runs fastest, and real values take the grid's precision. The table can be used with every grid on that
/// device.
template <AnyGrid G, int Rank, class Given = double>
[[nodiscard]] auto make_table(const G& grid, const int (&extents)[Rank],
                              const std::vector<Given>& values) try {
  static_assert(!std::is_same_v<Given, bool>, "fuse::make_table: store conditions as ints");
  using V = std::conditional_t<std::is_floating_point_v<Given>, typename G::Real, Given>;
  detail::check_table(extents, Rank, values.size());
  const std::vector<V> stored(values.begin(), values.end());
  return detail::Access::make<Table<V, Rank>>(
      detail::upload_table(detail::Access::inside(grid), stored.data(), stored.size() * sizeof(V)), extents);
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/field/table.ipp>
#endif
