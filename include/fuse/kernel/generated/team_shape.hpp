// How the threads of a generated kernel lie over the columns. A *team* is the threads that share barriers.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/kernel/launch_argument.hpp>

namespace fuse::detail {

/// A warp solves a system in its registers if each lane has no more rows than this.
inline constexpr int most_rows_in_lane = 5;

struct TeamShape {
  /// The threads of one column.
  int lanes = 1;
  /// The columns of a block, and how many of those are used. The others only fill the last warp.
  int columns = 1;
  int places = 1;
  /// Whether neighbouring threads take neighbouring columns, although a column has several lanes. Arrays with
  /// columns fastest are then read and written where they lie.
  bool sideways = false;
  /// How many columns read each other's slots, and whether a list gives the order of the columns.
  int group = 1;
  bool ordered = false;
  /// The bytes of one column's scratch, and whether it is in shared memory.
  int stride = 0;
  bool on_chip = true;
  /// The bytes of the block's copies of profiles, with which its shared memory starts.
  int profile_bytes = 0;
  /// Whether each lane has so few levels that the loops over them are written out. A value can then stay in
  /// registers from one loop to the next.
  bool unrolled = false;

  friend bool operator==(const TeamShape&, const TeamShape&) = default;

  [[nodiscard]] FUSE_HD constexpr int threads() const { return lanes * columns; }
  [[nodiscard]] FUSE_HD constexpr bool has_groups() const { return group > 1; }
  /// Otherwise a team is a warp or, with one lane for each column, a single thread.
  [[nodiscard]] FUSE_HD constexpr bool is_block() const { return lanes > warp_size || sideways; }
  [[nodiscard]] FUSE_HD constexpr bool has_one_column() const {
    return lanes == 1 || columns == 1 || (lanes == warp_size && !sideways);
  }
  /// Whether a team may have a place without a column. Its threads must then still pass the barriers.
  [[nodiscard]] FUSE_HD constexpr bool has_gaps() const {
    return has_groups() ? ordered || group < columns : !has_one_column();
  }
};

}  // namespace fuse::detail
