// Writes a kernel's steps in the form that the GPU reads.
#pragma once

#include <cstddef>
#include <cstring>

#include <fuse/backends/cuda/interpreter/plan_format.hpp>
#include <fuse/backends/cuda/interpreter/view_groups.hpp>
#include <fuse/core/list.hpp>
#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

class PackedPlan {
 public:
  FUSE_DETAIL_SETUP PackedPlan(const Plan& plan, const Kernel& kernel, const StageTable& table)
      : grouped_(kernel.groups.size > 1) {
    header.order = kernel.groups.order;
    header.places =
        static_cast<unsigned>(kernel.groups.size > 1 ? kernel.groups.places : plan.grid->columns.count());
    header.shape = shape_of(*plan.grid);
    header.profile_bytes = kernel.profile_bytes;
    header.poisoned_bytes = plan.poisoned ? kernel.column_bytes : 0;
    bytes.reserve(KernelArgument::capacity);
    for (const Load& load : kernel.loads)
      header.longest_load = largest(header.longest_load, load.array->column_bytes);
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
      // A jump arrives with the mask of the step before its target, or at a step that sets one.
      starts[index] = position();
      require_steps(table, step, *plan.grid);
      if (step.guard != guard) {
        guard = step.guard;
        add_guard(plan.program, kernel, index);
      }
      const bool waits = next_wait < kernel.waits.size() && kernel.waits[next_wait] == index;
      if (step.kind == StepKind::fetch ||
          (step.kind == StepKind::store && (step.array->shape.points != 0 || step.array->is_view))) {
        add_move(step, slots[0].offset,
                 waits || index + 1 == kernel.steps.size() || !share_a_step(&step, kernel.steps[index + 1]));
      } else {
        add_step(plan, step, slots, table);
      }
      if (!waits) continue;
      ++next_wait;
      step_.loads = position();
      for (; next_load < kernel.loads.size() && kernel.loads[next_load].after_step <= index; ++next_load) {
        const Load& load = kernel.loads[next_load];
        if (load.after_step != none) add_transfer(*load.array, load.offset);
      }
      extend_step(false);
      // A store that comes next may be of what was waited for.
      step_start_ = none;
      moves_ = nullptr;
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
  /// Whether any view has neighbouring columns moved together.
  bool moves_across = false;

  struct Constants {
    const StageNode* stage;
    int position;
  };
  List<Constants> constants;

 private:
  [[nodiscard]] int position() const { return bytes.size(); }

  FUSE_DETAIL_SETUP void append(const void* data, int size, bool pad = true) {
    bytes.append(static_cast<const std::byte*>(data), size);
    if (pad) bytes.resize(round_up(bytes.size(), 16));
  }

  void add_transfer(const ScalarArray& array, int slot) {
    const Transfer transfer{array.buffer.data(), slot, static_cast<unsigned>(array.column_bytes)};
    append(&transfer, sizeof transfer);
  }

  FUSE_DETAIL_SETUP void add_loads(const Kernel& kernel, bool profile, bool surface) {
    for (const Load& load : kernel.loads) {
      const ArrayShape& shape = load.array->shape;
      if (shape.profile != profile || (shape.place == Place::surface && !profile) != surface ||
          load.after_step != none)
        continue;
      add_transfer(*load.array, load.offset);
    }
  }

  void open_step(int code) {
    step_start_ = position();
    moves_ = nullptr;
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

  /// The first argument of the next step is a step's index, which becomes a position.
  void expect_jump() { jumps_.add(position() + static_cast<int>(sizeof(StepHeader))); }

  FUSE_DETAIL_SETUP void add_guard(const Program& program, const Kernel& kernel, int index) {
    const int guard = kernel.steps[index].guard;
    if (guard == none) return add_built_in(set_guard, GuardArguments{none, none});
    // A mask is set again after each that lies within it, and then ends where it did before.
    int& after = guard_ends_[guard];
    if (after < index) after = index;
    while (after < kernel.steps.size() && program.encloses(guard, kernel.steps[after].guard)) ++after;
    expect_jump();
    add_built_in(set_guard, GuardArguments{after, kernel.slots[index].back().offset});
  }

  /// Neighbouring fetches share a step, and so a wait; likewise stores of chunks and of views.
  static bool share_a_step(const Step* move, const Step& next) {
    return move != nullptr && move->kind == next.kind && move->guard == next.guard &&
           move->array->shape.points == next.array->shape.points &&
           move->array->is_view == next.array->is_view;
  }

  /// Views are written in groups, which are known once the `last` of a step has come.
  FUSE_DETAIL_SETUP void add_move(const Step& step, int slot, bool last) {
    const bool view = step.array->is_view;
    if (!share_a_step(moves_, step)) {
      add_built_in(step.kind == StepKind::fetch ? (view ? read_views : fetch_arrays)
                                                : (view ? write_views : store_chunks),
                   MoveArguments{step.array->shape.points, 0});
      views_ = {};
    }
    moves_ = &step;
    if (view) {
      if (views_.add(*step.array, slot, step.guard == none && !grouped_)) moves_across = true;
      if (!last) return;
      moves_ = nullptr;
      bytes.resize(step_start_ + static_cast<int>(sizeof(StepHeader)));
      views_.write_to(bytes);
    } else {
      add_transfer(*step.array, slot);
    }
    extend_step(true);
  }

  FUSE_DETAIL_SETUP void add_step(const Plan& plan, const Step& step, const List<Slot>& slots,
                                  const StageTable& table) {
    if (step.kind == StepKind::compute) {
      const bool other_levels = has_other_levels(*step.stage, *plan.grid);
      if (other_levels) add_built_in(set_levels, shape_of(*step.stage, *plan.grid));
      open_step(table.index_of(*step.stage->kind.type));
      const int count = step.inputs.size() + step.outputs.size();
      for (int slot = 0; slot < count; ++slot) append(&slots[slot].offset, sizeof(int), slot + 1 == count);
      if (!step.stage->constants.empty()) constants.add({step.stage, position()});
      append(step.stage->constants.begin(), step.stage->constants.size());
      extend_step(true);
      if (other_levels) add_built_in(set_levels, header.shape);
      return;
    }
    if (step.kind == StepKind::store) {
      moves_ = nullptr;
      if (step_start_ == none) add_built_in(store_only, GuardArguments{none, none});
      add_transfer(*step.array, slots[0].offset);
      return extend_step(false);
    }
    if (step.jump != none || step.kind == StepKind::loop_start || step.kind == StepKind::axis_start)
      return add_loop_step(step, slots);
    if (step.kind == StepKind::scatter) {
      const ScalarArray& array = *step.array;
      const bool whole = step.inputs.size() == 2;
      const RangeArguments rows{whole ? none : slots[2].offset,
                                whole ? none : slots[3].offset,
                                array.rows,
                                1,
                                array.shape.type,
                                array.shape.place};
      return add_built_in(scatter_rows,
                          ScatterArguments{axis_memory(array), rows, slots[0].offset, slots[1].offset});
    }
    const ArrayShape shape = plan.program.values[step.inputs.back()].shape;
    const int value_bytes = plan.grid->value_bytes(shape);
    if (step.kind == StepKind::copy && slots[0].offset == slots[1].offset) return;
    if (step.kind == StepKind::copy || step.kind == StepKind::carry) {
      return add_built_in(choose_value,
                          ChooseArguments{none, slots[0].offset, none, slots[1].offset, value_bytes});
    }
    if (step.kind == StepKind::choose) {
      return add_built_in(choose_value, ChooseArguments{slots[0].offset, slots[1].offset, slots[2].offset,
                                                        slots[3].offset, value_bytes});
    }
    const int last = step.inputs.size() - 1;
    const RangeArguments range{last == 0 ? none : slots[0].offset,
                               last == 0 ? none : slots[1].offset,
                               plan.grid->rows(shape.place),
                               plan.grid->width(shape),
                               shape.type,
                               shape.place};
    if (step.kind == StepKind::merge) {
      return add_built_in(
          merge_rows,
          MergeArguments{range, slots[2].offset, last == 3 ? slots[3].offset : none, slots[last + 1].offset});
    }
    add_built_in(check_value, CheckArguments{range, slots[last].offset, step.undefined_bottom,
                                             step.undefined_top, step.message});
  }

  FUSE_DETAIL_SETUP void add_loop_step(const Step& step, const List<Slot>& slots) {
    if (step.jump != none) expect_jump();
    if (step.kind == StepKind::loop_test) {
      add_built_in(test_loop, LoopArguments{step.jump, slots[0].offset, slots[1].offset, slots[2].offset,
                                            slots[3].offset, slots[4].offset, slots[5].offset});
    } else if (step.kind == StepKind::loop_end) {
      add_built_in(repeat_loop, LoopArguments{step.jump, none, none, none, none, none, none});
    } else if (step.kind != StepKind::loop_start) {
      add_built_in(next_chunk, AxisArguments{step.jump, step.points});
    }
    moves_ = nullptr;
    step_start_ = none;  // no store may ride on a step that jumps
  }

  /// The places that hold a step's index until all steps have their positions.
  List<int> jumps_;
  IndexMap guard_ends_;
  int step_start_ = none;
  /// The last step, if it was one of those that `add_move` takes.
  const Step* moves_ = nullptr;
  /// The columns of such a tile need not be neighbours in memory.
  bool grouped_;
  ViewGroups views_;
  StepHeader step_{};
};

}  // namespace fuse::detail
