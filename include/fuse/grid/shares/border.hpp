// The nodes that a rank shares with others.
//
// A kernel that reads a node's copies runs a second time for these, on small arrays that hold the own copies
// and then the ghosts. Each rank that has a copy does the same arithmetic on the same values, so one exchange
// of the kernel's inputs is enough, and the bits do not depend on how the elements were dealt out.
#pragma once

#include <memory>
#include <vector>

#include <fuse/device/runtime.hpp>
#include <fuse/grid/grid_data.hpp>
#include <fuse/kernel/column_groups.hpp>

namespace fuse::detail {

struct Copies;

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
  Border(const GridData& grid, std::vector<Copies>& nodes);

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

#ifndef FUSE_COMPILED_LIBRARY
#include <fuse/grid/shares/border.ipp>
#endif
