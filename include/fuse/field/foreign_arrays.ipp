// The definitions of foreign_arrays.hpp.
#pragma once

#include <cstdint>

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/field/foreign_arrays.hpp>

namespace fuse::detail {

FUSE_DETAIL_ONCE Strides strides_of_array(const GridData& grid, Place place, int rank,
                                          const std::int64_t* extents, const std::int64_t* strides,
                                          ArrayOrder order) {
  const int wanted = place == Place::surface ? 1 : 2;
  if (rank != wanted) refuse({"make_view: this location takes an array of rank ", wanted, ", not ", rank});
  const int by_column = rank == 2 && order.level_first ? 1 : 0;
  const std::int64_t levels = rank == 2 ? extents[1 - by_column] : 1;
  if (extents[by_column] != grid.columns.count() || levels != grid.rows(place)) {
    refuse({"make_view: the array has ", extents[by_column], " columns of ", levels, ", but the grid has ",
            grid.columns.count(), " of ", grid.rows(place),
            rank == 2 ? "; level_first says which index is the level" : ""});
  }
  return {.column = strides[by_column],
          .level = rank == 2 ? strides[1 - by_column] : 1,
          .top_down = order.top_down,
          .broadcast = true};
}

}  // namespace fuse::detail
