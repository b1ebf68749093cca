// Chooses how a block of threads is laid over columns. No result depends on the choice.
#pragma once

#include <cstdint>

#include <fuse/backends/cuda/launcher.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/device/runtime.hpp>
#include <fuse/kernel/tree.hpp>
#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

/// A tile is the columns that one block works on at a time.
struct TileShape {
  /// The number of threads for each column, which is a power of two. Short columns share a warp, and tall
  /// ones take several.
  int lanes = max_block_threads;
  int columns = 1;
  /// How many of the columns are used, which is a number of whole groups. The others only fill the last warp.
  int places = 1;
  /// The bytes from one column's scratch to the next.
  int column_stride = 0;
  /// Whether the scratch is in shared memory. It is in device memory with columns across lanes, and if one
  /// column does not fit.
  bool on_chip = false;
  int blocks_per_processor = 2;

  [[nodiscard]] std::int64_t scratch_bytes(int profile_bytes) const {
    return profile_bytes + std::int64_t{columns} * column_stride;
  }
};

/// What a kernel does in one column.
struct ColumnWork {
  /// The points that a stage computes: the levels, times the width of a chunk if there is an extra axis.
  int points;
  int least_lanes;
  /// How long the sweeps take. One pass is the time that a warp needs to take 32 points through all the other
  /// stages.
  double serial_passes;
  /// How many columns must be in one tile.
  int group;
  /// Whether it reads or writes arrays in which columns are the fastest index.
  bool moves_across = false;
  /// The points of a chunk, or 1 without an extra axis.
  int width = 1;
};

FUSE_DETAIL_SETUP ColumnWork work_of(const Kernel& kernel, int rows, int chunk_width) {
  bool chunked = false;
  // With fewer lanes, a copy instruction would take less than a cache line from each column.
  int lanes = rows >= 32 ? 8 : 4;
  double costs[2] = {1, 0};
  for (const Step& step : kernel.steps) {
    chunked = chunked || step.kind == StepKind::axis_start;
    if (step.stage == nullptr) continue;
    const StageKind& kind = step.stage->kind;
    costs[kind.serial ? 1 : 0] += kind.cost;
    if (rows > 4 * kind.serial_lanes) lanes = largest(lanes, kind.serial_lanes);
  }
  return {chunked ? rows * chunk_width : rows,
          chunked ? warp_size : lanes,
          rows * costs[1] / costs[0],
          kernel.groups.size,
          false,
          chunked ? chunk_width : 1};
}

/// The tile for columns across lanes. With an extra axis, each point of a chunk has a thread. The blocks are
/// small, so that the processors get equal shares of the columns.
inline TileShape thread_for_each_column(const KernelLimits& limits, const ColumnWork& work,
                                        int column_bytes) {
  constexpr int threads = 2 * warp_size;
  return {.lanes = work.width,
          .columns = threads / work.width,
          .places = threads / work.width,
          .column_stride = column_bytes,
          .blocks_per_processor = limits.threads_per_processor / threads};
}

/// The tile with as many groups as `threads` can take, which may be none.
inline TileShape tile_of(int lanes, int threads, int group) {
  const int places = threads / lanes / group * group;
  return {.lanes = lanes, .columns = round_up(places, largest(1, warp_size / lanes)), .places = places};
}

/// Estimates the time of each possible tile, and returns the fastest. Fewer lanes spread the cost of entering
/// each stage over more points, but leave fewer warps to hide waits. `profile_bytes` is all that a block
/// needs besides its columns, and `real_size` is the size of the grid's scalars.
FUSE_DETAIL_SETUP TileShape choose_tile(const KernelLimits& limits, const ColumnWork& work, int column_bytes,
                                        int profile_bytes, int real_size) {
  constexpr int bank_bytes = 128;
  constexpr int reserved_per_block = 1024;
  // The work of entering a stage, as a share of the work of taking 32 points through it.
  constexpr double entry_cost = 0.7;
  // With this many warps on a processor, it runs at half the speed that it would with no waiting.
  constexpr double half_speed_warps = 10;

  // The warps of a block stay in step. With serial work, smaller blocks let some load while others sweep.
  const int least_threads = (work.serial_passes > 0 ? 2 : 4) * warp_size;

  const int most_threads = work.group > 1 ? max_group_threads : max_block_threads;
  int off_chip_lanes = most_threads;
  while (off_chip_lanes * work.group > most_threads) off_chip_lanes /= 2;
  TileShape best = tile_of(off_chip_lanes, most_threads, work.group);
  best.column_stride = round_up(column_bytes, bank_bytes);
  double best_time = 0;
  for (int lanes = work.least_lanes; lanes <= max_block_threads; lanes *= 2) {
    // Columns that share a warp start in different banks.
    const int stagger = lanes < warp_size ? lanes * real_size % bank_bytes : 0;
    for (int allowed = most_threads; allowed >= lanes * work.group; allowed /= 2) {
      TileShape shape = tile_of(lanes, allowed, work.group);
      // A small block will do for groups if no larger one fits.
      if (allowed < least_threads && (work.group == 1 || best.on_chip || allowed < warp_size)) break;
      shape.on_chip = true;
      const int threads = lanes * shape.columns;
      shape.column_stride = round_up(column_bytes, bank_bytes) +
                            (work.moves_across ? largest(16, bank_bytes / shape.columns) : stagger);
      const std::int64_t bytes = shape.scratch_bytes(profile_bytes);
      if (bytes > limits.shared_per_block) continue;
      const auto by_memory = static_cast<int>(limits.shared_per_processor / (bytes + reserved_per_block));
      const int by_threads = limits.threads_per_processor / threads;
      shape.blocks_per_processor = by_memory < by_threads ? by_memory : by_threads;
      if (shape.blocks_per_processor == 0) continue;
      const int warps = shape.blocks_per_processor * threads / warp_size;
      const int passes = (work.points + lanes - 1) / lanes;
      const double issuing =
          lanes * (passes + entry_cost) + (lanes < warp_size ? lanes : warp_size) * work.serial_passes;
      const double waiting = lanes * (passes + entry_cost + work.serial_passes) * half_speed_warps / warps;
      // When views are moved across columns, each level of the tile should fill a sector of memory. Among the
      // tiles that do, the one with the most threads hides the most waiting.
      const bool whole_sectors = shape.columns * real_size >= column_alignment;
      const bool by_threads_alone = work.moves_across && work.serial_passes == 0 && lanes < 2 * work.points;
      const double time = by_threads_alone && whole_sectors
                              ? -(warps + 1.0 / shape.columns)
                              : (issuing + waiting) * shape.columns / shape.places;
      // On a tie the smaller block wins: it frees its memory sooner.
      if (!best.on_chip || time <= best_time) {
        best = shape;
        best_time = time;
      }
    }
  }
  return best;
}

}  // namespace fuse::detail
