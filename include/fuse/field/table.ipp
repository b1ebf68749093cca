// The definitions of table.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <utility>

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/field/table.hpp>

namespace fuse::detail {

FUSE_DETAIL_ONCE void check_table(const int* extents, int rank, std::size_t given) {
  std::int64_t count = 1;
  for (int dimension = 0; dimension < rank; ++dimension) {
    if (extents[dimension] < 1)
      refuse({"make_table: dimension ", dimension, " has ", extents[dimension],
              " entries, and needs at least one"});
    count *= extents[dimension];
    if (count > std::numeric_limits<int>::max())
      refuse({"make_table: a table holds fewer than 2^31 entries"});
  }
  if (std::cmp_not_equal(count, given))
    refuse({"a table's extents call for ", count, " values, but ", given, " were given"});
}

FUSE_DETAIL_ONCE std::shared_ptr<const TableData> upload_table(const GridPointer& grid, const void* values,
                                                               std::size_t bytes) {
  auto device = derive_grid(stored_grid(grid));
  device->overlay.device_only = true;
  auto table = std::make_shared<TableData>();
  table->grid = std::move(device);
  table->values = Buffer(grid->runtime(), bytes);
  grid->runtime()->upload(table->values.data(), values, bytes);
  return table;
}

}  // namespace fuse::detail
