// A kernel's steps as the GPU reads them: in units of 16 bytes, which one instruction loads.
//
//   transfers: profiles, then columns of levels, then surface values
//   steps, each: a StepHeader, its slots, its constants, the transfers that store results after it, and
//   those that then start loading later inputs
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include <fuse/backends/stage_table.hpp>
#include <fuse/core/failure_log.hpp>
#include <fuse/core/list.hpp>
#include <fuse/expr/tree.hpp>
#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

/// One plane's column, to or from a slot.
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
  repeat_loop = -6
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
  int active;
};

struct CheckArguments {
  int slot;
  int begin;
  int end;
  int message;
  ScalarType type;
  bool surface;
};

struct LaunchHeader {
  unsigned columns = 0;
  ColumnRows rows{};
  int profile_bytes = 0;
  int column_stride = 0;
  /// The most bytes in a column of any plane that is loaded.
  int longest_load = 0;
  int level_loads = 0;
  int surface_loads = 0;
  int steps = 0;
  int end = 0;
  int plan_bytes = 0;
  FailureTicket ticket;
};

struct KernelArgument {
  static constexpr int capacity = 4000;
  LaunchHeader header;
  /// Null if the plan is small enough to travel in `bytes`.
  const std::byte* plan_in_memory;
  /// Null if the scratch is in shared memory.
  std::byte* scratch_in_memory;
  alignas(16) std::byte bytes[capacity];
};

class PackedPlan {
 public:
  FUSE_DETAIL_SETUP PackedPlan(const Plan& plan, const Kernel& kernel, const StageTable& table) {
    header.columns = static_cast<unsigned>(plan.grid->columns.count());
    header.rows = rows_of(*plan.grid);
    header.profile_bytes = kernel.profile_bytes;
    bytes.reserve(KernelArgument::capacity);
    for (const Load& load : kernel.loads)
      header.longest_load = largest(header.longest_load, load.plane->column_bytes);
    add_loads(kernel, true, false);
    header.level_loads = position();
    add_loads(kernel, false, false);
    header.surface_loads = position();
    add_loads(kernel, false, true);
    header.steps = position();
    int guard = none;
    List<int> starts(kernel.steps.size() + 1);
    int next_wait = 0;
    int next_load = 0;
    for (int index = 0; index < kernel.steps.size(); ++index) {
      const Step& step = kernel.steps[index];
      const List<Slot>& slots = kernel.slots[index];
      // Jumps leave steps that have no mask, and so arrive with none set.
      starts[index] = position();
      if (step.guard != guard) {
        guard = step.guard;
        add_built_in(set_guard, GuardArguments{guard == none ? none : slots.back().offset});
      }
      add_step(plan, step, slots, table);
      if (next_wait == kernel.waits.size() || kernel.waits[next_wait] != index) continue;
      ++next_wait;
      step_.loads = position();
      for (; next_load < kernel.loads.size() && kernel.loads[next_load].after_step <= index; ++next_load) {
        const Load& load = kernel.loads[next_load];
        if (load.after_step != none) add_transfer(*load.plane, load.offset);
      }
      extend_step(false);
      step_start_ = none;  // a store that comes next may be of what was waited for
    }
    header.end = starts.back() = position();
    for (const int jump : jumps_) {
      int step = 0;
      std::memcpy(&step, &bytes[jump], sizeof step);
      std::memcpy(&bytes[jump], &starts[step], sizeof step);
    }
    open_step(store_only);  // read ahead, and never run
    header.plan_bytes = position();
  }

  LaunchHeader header;
  List<std::byte> bytes;

 private:
  [[nodiscard]] int position() const { return bytes.size(); }

  FUSE_DETAIL_SETUP void append(const void* data, int size, bool pad = true) {
    bytes.append(static_cast<const std::byte*>(data), size);
    if (pad) bytes.resize(round_up(bytes.size(), 16));
  }

  void add_transfer(const Plane& plane, int slot) {
    const Transfer transfer{plane.buffer.data(), slot, static_cast<unsigned>(plane.column_bytes)};
    append(&transfer, sizeof transfer);
  }

  FUSE_DETAIL_SETUP void add_loads(const Kernel& kernel, bool profile, bool surface) {
    for (const Load& load : kernel.loads) {
      const PlaneShape& shape = load.plane->shape;
      if (shape.profile != profile || (shape.place == Place::surface) != surface || load.after_step != none)
        continue;
      add_transfer(*load.plane, load.offset);
    }
  }

  void open_step(int code) {
    step_start_ = position();
    step_ = {.code = code, .stores = 0, .loads = none, .next = 0};
    append(&step_, sizeof step_);
  }

  /// Ends the open step here; with `before_stores`, its stores start here too.
  void extend_step(bool before_stores) {
    step_.next = position();
    if (before_stores) step_.stores = step_.next;
    std::memcpy(&bytes[step_start_], &step_, sizeof step_);
  }

  template <class Arguments>
  void add_built_in(BuiltInStep code, const Arguments& arguments) {
    open_step(code);
    append(&arguments, sizeof arguments);
    extend_step(true);
  }

  FUSE_DETAIL_SETUP void add_step(const Plan& plan, const Step& step, const List<Slot>& slots,
                                  const StageTable& table) {
    if (step.kind == StepKind::compute) {
      open_step(table.index_of(*step.stage));
      const int count = step.inputs.size() + step.outputs.size();
      for (int slot = 0; slot < count; ++slot) append(&slots[slot].offset, sizeof(int), slot + 1 == count);
      append(step.stage->constants.begin(), step.stage->constants.size());
      return extend_step(true);
    }
    if (step.kind == StepKind::store) {
      if (step_start_ == none) add_built_in(store_only, GuardArguments{none});
      add_transfer(*step.plane, slots[0].offset);
      return extend_step(false);
    }
    if (step.jump != none || step.kind == StepKind::loop_start) return add_loop_step(step, slots);
    const PlaneShape shape = plan.program.values[step.inputs.back()].shape;
    const int rows = plan.grid->rows(shape.place);
    if (step.kind == StepKind::copy || step.kind == StepKind::carry) {
      return add_built_in(choose_value, ChooseArguments{none, slots[0].offset, none, slots[1].offset,
                                                        rows * size_of(shape.type)});
    }
    if (step.kind == StepKind::choose) {
      return add_built_in(choose_value, ChooseArguments{slots[0].offset, slots[1].offset, slots[2].offset,
                                                        slots[3].offset, rows * size_of(shape.type)});
    }
    add_built_in(check_value,
                 CheckArguments{slots[0].offset, step.undefined_bottom, rows - step.undefined_top,
                                step.message, shape.type, shape.place == Place::surface});
  }

  FUSE_DETAIL_SETUP void add_loop_step(const Step& step, const List<Slot>& slots) {
    if (step.jump != none) jumps_.add(position() + static_cast<int>(sizeof(StepHeader)));
    if (step.kind == StepKind::loop_test) {
      add_built_in(test_loop, LoopArguments{step.jump, slots[0].offset, slots[1].offset, slots[2].offset,
                                            slots[3].offset});
    } else if (step.kind == StepKind::loop_end) {
      add_built_in(repeat_loop, LoopArguments{step.jump, none, none, none, none});
    }
    step_start_ = none;  // no store may ride on a step that jumps
  }

  /// The places that hold a step's index until all steps have their positions.
  List<int> jumps_;
  int step_start_ = none;
  StepHeader step_{};
};

}  // namespace fuse::detail
