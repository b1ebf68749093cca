// What one kernel does in each column, with every value in a slot of the column's scratch memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <fuse/core/list.hpp>
#include <fuse/grid/storage/scalar_array.hpp>
#include <fuse/plan/program.hpp>
#include <fuse/plan/tuning.hpp>

namespace fuse::detail {

struct Slot {
  /// In bytes, within the column's scratch or, for a profile, within the scratch that all columns share.
  int offset = 0;
  /// The load that fills it, or `none`.
  int load = none;
};

struct Load {
  int value = none;
  const ScalarArray* array = nullptr;
  int offset = 0;
  /// The kernel writes the array before it is done with this value, so it cannot read it where it lies.
  bool overwritten = false;
  /// The step after which it starts, or `none` for before the first. It has arrived by the time that the next
  /// loads start, and by its first reader.
  int after_step = none;
};

struct Kernel {
  /// In the order of their first readers.
  List<Load> loads;
  List<Step> steps;
  /// For each step: its inputs, its outputs, and last its mask if it has one.
  List<List<Slot>> slots;
  int column_bytes = 0;
  int profile_bytes = 0;
  int checks = 0;
  /// Whether some of its steps may be skipped or repeated, or read memory themselves.
  bool branches = false;
  /// The steps after which loads are waited for, in order.
  List<int> waits;
  /// Of size 1 unless a stage reads other columns.
  ColumnGroups groups;
  /// Why it is apart from the kernel before it, or null if only because the call is unfused.
  const char* split_reason = nullptr;

  /// Through device memory, counting each value that is read or written once.
  [[nodiscard]] std::int64_t bytes_moved() const {
    std::int64_t bytes = 0;
    for (const Load& load : loads) bytes += load.array->value_bytes();
    for (const Step& step : steps) {
      if (step.kind == StepKind::store || step.kind == StepKind::fetch) bytes += step.array->value_bytes();
    }
    return bytes;
  }

  /// Of the arrays that it reads, each counted once, but for profiles.
  [[nodiscard]] FUSE_DETAIL_SETUP int column_bytes_read() const {
    IndexMap arrays;
    int bytes = 0;
    const auto count = [&](const ScalarArray* array) {
      if (!array->shape.profile && arrays.insert(array)) bytes += array->chunks * array->column_bytes;
    };
    for (const Load& load : loads) count(load.array);
    for (const Step& step : steps) {
      if (step.kind == StepKind::fetch) count(step.array);
    }
    return bytes;
  }
};

struct Plan {
  GridPointer grid;
  PlanTuning tuning;
  /// Its steps have moved into the kernels.
  Program program;
  List<Kernel> kernels;
  /// For values that pass between kernels. They have memory only while the plan runs.
  List<std::shared_ptr<ScalarArray>> temporaries;
  bool unfused = false;
  /// See `poisons_scratch`.
  bool poisoned = false;
};

}  // namespace fuse::detail
