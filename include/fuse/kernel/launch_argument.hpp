// What a GPU's kernel is given at its launch.
#pragma once

#include <cstddef>

#include <fuse/kernel/failure_record.hpp>
#include <fuse/kernel/stage.hpp>

namespace fuse::detail {

inline constexpr int warp_size = 32;

struct LaunchHeader {
  /// The order of the columns, which is null for the natural one, their number, and how many of them a tile
  /// has.
  const int* order = nullptr;
  unsigned places = 0;
  unsigned tile_places = 0;
  /// The members from here up to the ticket serve the interpreter alone.
  ColumnShape shape{};
  int profile_bytes = 0;
  int column_stride = 0;
  /// The most bytes in a column of any array that is loaded.
  int longest_load = 0;
  int level_loads = 0;
  int surface_loads = 0;
  int steps = 0;
  int end = 0;
  int plan_bytes = 0;
  /// The most slots that any stage has.
  int most_slots = 0;
  /// How much of a column's scratch is filled with NaN first, which only tests ask for.
  int poisoned_bytes = 0;
  FailureTicket ticket;
};

/// A generated kernel names only as many bytes as it needs, and CUDA then copies no more.
template <int Capacity>
struct ArgumentOfSize {
  static constexpr int capacity = Capacity;
  LaunchHeader header;
  /// This is null if the plan is small enough to travel in `bytes`.
  const std::byte* plan_in_memory;
  /// This is null if the scratch is in shared memory.
  std::byte* scratch_in_memory;
  alignas(16) std::byte bytes[capacity];
};

using KernelArgument = ArgumentOfSize<3984>;
static_assert(sizeof(KernelArgument) <= 4096, "before CUDA 12.1, a kernel's arguments can be no larger");

}  // namespace fuse::detail
