// A kernel's steps as the GPU reads them: in units of 16 bytes, which one instruction loads.
//
//   transfers: profiles, then columns of levels, then surface values
//   steps, each: a StepHeader, its slots, its constants, the transfers that store results after it, and
//   those that then start loading later inputs
#pragma once

#include <cstddef>
#include <cstdint>

#include <fuse/backends/axis_memory.hpp>
#include <fuse/backends/check.hpp>
#include <fuse/backends/stage_table.hpp>
#include <fuse/kernel/failure_record.hpp>
#include <fuse/kernel/active_range.hpp>
#include <fuse/plan/program.hpp>

namespace fuse::detail {

/// One array's column, to or from a slot.
struct alignas(16) Transfer {
  std::byte* memory;
  int slot;
  unsigned column_bytes;
};

/// Codes from 0 up are indices into the kernel's stage types.
enum BuiltInStep : int {
  store_only = -1,
  set_guard = -2,
  choose_value = -3,
  check_value = -4,
  test_loop = -5,
  repeat_loop = -6,
  merge_rows = -7,
  fetch_arrays = -8,
  store_chunks = -9,
  next_chunk = -10,
  scatter_rows = -11,
  read_views = -12,
  write_views = -13,
  set_levels = -14
};

/// Positions are in bytes from the start of the plan.
struct alignas(16) StepHeader {
  int code;
  int stores;
  /// `none` if the step neither waits for loads nor starts any.
  int loads;
  int next;
};

struct GuardArguments {
  /// Where to go if the mask leaves out every column that shares a barrier, or `none`.
  int target;
  int slot;  // `none` for all columns
};

struct ChooseArguments {
  int condition;  // `none` to take `taken` always
  int taken;
  int otherwise;
  int result;
  int bytes;
};

struct LoopArguments {
  /// Where to go when no column makes another pass or, at a loop's end, to start one.
  int target;
  int counter;
  int proceed;
  int enclosing;
  int count;
  int active;
  int again;
};

/// The slots that bound the active cells, or `none`, and the shape of the value that they apply to.
struct RangeArguments {
  int begin;
  int end;
  int rows;
  int width;
  ScalarType type;
  Place place;
};

struct MergeArguments {
  RangeArguments range;
  int inside;
  int outside;  // `none` for missing values
  int result;
};

struct CheckArguments {
  RangeArguments range;
  int slot;
  int undefined_bottom;
  int undefined_top;
  int message;
};

struct ScatterArguments {
  AxisMemory target;
  RangeArguments range;
  int point;
  int value;
};

/// Its transfers follow it.
struct alignas(16) MoveArguments {
  /// Whether they are of the current chunk.
  int chunked;
  /// Whether the whole block moves some of them together.
  int across;
};

/// Follows a step that reads or writes views. Its `count` transfers follow it, and share its layout: their
/// `column_bytes` are a number of words.
struct alignas(16) ViewGroup {
  /// Its `start` is null, and its rows are the most that any transfer has.
  ViewPart part;
  int count;
  short word_bytes;
  short across;
};

struct AxisArguments {
  /// Where a pass starts, or `none` to start the first.
  int target;
  int points;
};

struct LaunchHeader {
  /// The columns, in `order` unless that is null, and how many of them a tile has.
  const int* order = nullptr;
  unsigned places = 0;
  unsigned tile_places = 0;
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
  /// How much of a column's scratch is filled with NaN first, which only tests ask for.
  int poisoned_bytes = 0;
  FailureTicket ticket;
};

struct KernelArgument {
  static constexpr int capacity = 3984;
  LaunchHeader header;
  /// Null if the plan is small enough to travel in `bytes`.
  const std::byte* plan_in_memory;
  /// Null if the scratch is in shared memory.
  std::byte* scratch_in_memory;
  alignas(16) std::byte bytes[capacity];
};
static_assert(sizeof(KernelArgument) <= 4096, "before CUDA 12.1, a kernel's arguments can be no larger");

}  // namespace fuse::detail
