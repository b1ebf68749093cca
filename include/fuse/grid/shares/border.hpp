// A rank's border is the nodes that it shares with other ranks. Those ranks' copies of them are its *ghosts*.
//
// A kernel that reads the copies of a node runs a second time for the border. It then works on small arrays,
// which hold the rank's own copies followed by the ghosts. Each rank that has a copy does the same arithmetic
// on the same values. One exchange of the kernel's inputs is therefore enough, and the results do not depend,
// in any bit, on how the elements were dealt out.
#pragma once

#include <memory>
#include <vector>

#include <fuse/core/macros.hpp>
#include <fuse/device/runtime.hpp>
#include <fuse/grid/grid_data.hpp>
#include <fuse/kernel/column_groups.hpp>

namespace fuse::detail {

struct Copies;

/// Room for the messages of one exchange, in the device's memory.
struct Mailbox {
  /// The bytes that are sent for each column.
  int record_bytes = 0;
  Buffer out;
  Buffer in;
  /// If a GPU's messages go through the host, this holds the host's copies of `out` and `in`.
  Buffer host;
};

struct Border {
  /// Takes the nodes that have ghosts out of `nodes`, and keeps them as the border.
  Border(const GridData& grid, std::vector<Copies>& nodes);

  const Share& share;
  /// How many of the small arrays' columns are this rank's.
  int own = 0;
  /// For each column of the small arrays, an int that gives the grid's column, or -1 for a ghost.
  Buffer columns;
  /// A copy of `share.sent` on the device.
  Buffer sent;
  /// The small arrays' columns in the order of `groups`.
  Buffer order;
  ColumnGroups groups;

  // A grid's kernels run one after another, so they all use the same small arrays and the same mailbox.
  std::vector<std::unique_ptr<const ScalarArray>> arrays;
  std::shared_ptr<Mailbox> mailbox;
};

}  // namespace fuse::detail

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/grid/shares/border.ipp>
#endif
