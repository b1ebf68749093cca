// The definitions of border.hpp.
#pragma once

#include <cstdint>
#include <vector>

#include <fuse/core/macros.hpp>
#include <fuse/grid/mesh/topology.hpp>
#include <fuse/grid/shares/border.hpp>

namespace fuse::detail {

FUSE_DETAIL_ONCE Border::Border(const GridData& grid, std::vector<Copies>& nodes)
    : share(*share_of(grid.columns)) {
  const auto count = static_cast<int>(grid.columns.count());
  std::vector<Copies> shared;
  std::vector<int> origins;
  std::erase_if(nodes, [&](const Copies& node) {
    bool has_ghost = false;
    for (int copy = 0; copy < node.count; ++copy) has_ghost = has_ghost || node.columns[copy] >= count;
    if (has_ghost) shared.push_back(node);
    return has_ghost;
  });
  for (const Copies& node : shared) {
    for (int copy = 0; copy < node.count; ++copy) own += node.columns[copy] < count ? 1 : 0;
  }
  for (Copies& node : shared) {
    for (int copy = 0; copy < node.count; ++copy) {
      int& column = node.columns[copy];
      if (column < count) origins.push_back(column);
      column = column < count ? static_cast<int>(origins.size()) - 1 : own + (column - count);
    }
  }
  origins.resize(own + share.ghosts.size(), -1);
  const std::vector<int> places = pack_copies(shared);
  columns = uploaded(grid.runtime(), origins);
  sent = uploaded(grid.runtime(), share.sent);
  order = uploaded(grid.runtime(), places);
  groups = {most_copies, static_cast<std::int64_t>(places.size()),
            reinterpret_cast<const int*>(order.data())};
}

}  // namespace fuse::detail
