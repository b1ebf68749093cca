// The nodes that a rank shares with others.
//
// A kernel that reads a node's copies runs a second time for these, on small arrays that hold the own copies
// and then the ghosts. Each rank that has a copy does the same arithmetic on the same values, so one exchange
// of the kernel's inputs is enough, and the bits do not depend on how the elements were dealt out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <fuse/grid/grid_data.hpp>
#include <fuse/grid/mesh/topology.hpp>
#include <fuse/kernel/column_groups.hpp>

namespace fuse::detail {

/// Room for the messages of one exchange, in the device's memory.
struct Mailbox {
  int record_bytes = 0;
  Buffer out;
  Buffer in;
  /// A GPU's copies of both on the host, if messages go through there.
  Buffer host;
};

struct Border {
  /// Takes the nodes that have ghosts out of `nodes`.
  FUSE_DETAIL_SETUP Border(const GridData& grid, std::vector<Copies>& nodes)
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

  const Share& share;
  /// How many of the small arrays' columns are this rank's.
  int own = 0;
  /// Ints: the grid's column for each of the small arrays', or -1 for a ghost.
  Buffer columns;
  /// Ints: `share.sent`.
  Buffer sent;
  Buffer order;
  ColumnGroups groups;

  // A grid's kernels run one after another, so all use the same memory.
  std::vector<std::unique_ptr<const ScalarArray>> arrays;
  std::shared_ptr<Mailbox> mailbox;
};

}  // namespace fuse::detail
