// Writes a kernel's steps in the form that the GPU reads.
#pragma once

#include <cstddef>
#include <cstring>
#include <variant>

#include <fuse/backends/cuda/interpreter/plan_format.hpp>
#include <fuse/backends/cuda/interpreter/view_groups.hpp>
#include <fuse/backends/step_arguments.hpp>
#include <fuse/core/containers.hpp>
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
    int mask = none;
    std::vector<int> starts(length(kernel.steps) + 1);
    int next_wait = 0;
    int next_load = 0;
    for (int index = 0; index < length(kernel.steps); ++index) {
      const Step& step = kernel.steps[index];
      const std::vector<Slot>& slots = kernel.slots[index];
      // A jump may arrive here. It either brings the mask of the previous step, or arrives at a step that
      // sets the mask.
      starts[index] = position();
      require_features(table, step, *plan.grid);
      if (step.mask != mask) {
        mask = step.mask;
        add_mask(plan.program, kernel, index);
      }
      const bool waits = next_wait < length(kernel.waits) && kernel.waits[next_wait] == index;
      if (step.kind == StepKind::fetch ||
          (step.kind == StepKind::store && (step.array->shape.points != 0 || step.array->is_view))) {
        add_move(step, slots[0].offset,
                 waits || index + 1 == length(kernel.steps) || !share_a_step(&step, kernel.steps[index + 1]));
      } else {
        add_step(plan, step, slots, table);
      }
      if (!waits) continue;
      ++next_wait;
      step_.loads = position();
      for (; next_load < length(kernel.loads) && kernel.loads[next_load].after_step <= index; ++next_load) {
        const Load& load = kernel.loads[next_load];
        if (load.after_step != none) add_transfer(*load.array, load.offset);
      }
      extend_step(false);
      // The next step may store a value that has only now arrived, so it must not be attached to this one.
      step_start_ = none;
      moves_ = nullptr;
    }
    header.end = starts.back() = position();
    for (const int jump : jumps_) {
      int step = 0;
      std::memcpy(&step, &bytes[jump], sizeof step);
      std::memcpy(&bytes[jump], &starts[step], sizeof step);
    }
    open_step(store_only);  // The kernel reads one header ahead, but never runs this one.
    header.plan_bytes = position();
  }

  LaunchHeader header;
  std::vector<std::byte> bytes;
  /// Whether any view has neighbouring columns moved together.
  bool moves_across = false;

  struct Constants {
    const StageNode* stage;
    int position;
  };
  std::vector<Constants> constants;

 private:
  [[nodiscard]] int position() const { return length(bytes); }

  FUSE_DETAIL_SETUP void append(const void* data, int size, bool pad = true) {
    const auto* start = static_cast<const std::byte*>(data);
    bytes.insert(bytes.end(), start, start + size);
    if (pad) bytes.resize(round_up(length(bytes), 16));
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

  /// Extends the open step up to here. With `before_stores`, the step's stores start here too.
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

  /// Notes that the first argument of the next step is the index of a step, which must be replaced by its
  /// position.
  void expect_jump() { jumps_.push_back(position() + static_cast<int>(sizeof(StepHeader))); }

  FUSE_DETAIL_SETUP void add_mask(const Program& program, const Kernel& kernel, int index) {
    const int mask = kernel.steps[index].mask;
    if (mask == none) return add_built_in(set_mask, MaskArguments{none, none});
    // A mask is set again after each mask within it. It then ends where it did before, so the search need not
    // start over.
    int& after = mask_ends_[mask];
    if (after < index) after = index;
    while (after < length(kernel.steps) && program.encloses(mask, kernel.steps[after].mask)) ++after;
    expect_jump();
    add_built_in(set_mask, MaskArguments{after, kernel.slots[index].back().offset});
  }

  /// Neighbouring fetches share a step, and so wait only once. Stores of chunks and stores of views do the
  /// same.
  static bool share_a_step(const Step* move, const Step& next) {
    return move != nullptr && move->kind == next.kind && move->mask == next.mask &&
           move->array->shape.points == next.array->shape.points &&
           move->array->is_view == next.array->is_view;
  }

  /// Adds a fetch, or a store of a chunk or a view. Views are packed in groups, which are complete only when
  /// the `last` move of the step has come.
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
      if (views_.add(*step.array, slot, step.mask == none && !grouped_)) moves_across = true;
      if (!last) return;
      moves_ = nullptr;
      bytes.resize(step_start_ + static_cast<int>(sizeof(StepHeader)));
      views_.write_to(bytes);
    } else {
      add_transfer(*step.array, slot);
    }
    extend_step(true);
  }

  FUSE_DETAIL_SETUP void add_step(const Plan& plan, const Step& step, const std::vector<Slot>& slots,
                                  const StageTable& table) {
    if (step.kind == StepKind::compute) {
      const bool other_levels = has_other_levels(*step.stage, *plan.grid);
      if (other_levels) add_built_in(set_levels, shape_of(*step.stage, *plan.grid));
      open_step(index_of(table, *step.stage));
      const int count = length(step.inputs) + length(step.outputs);
      for (int slot = 0; slot < count; ++slot) append(&slots[slot].offset, sizeof(int), slot + 1 == count);
      if (!step.stage->constants.empty()) constants.push_back({step.stage, position()});
      append(step.stage->constants.data(), length(step.stage->constants));
      extend_step(true);
      if (other_levels) add_built_in(set_levels, header.shape);
      return;
    }
    if (step.kind == StepKind::store) {
      moves_ = nullptr;
      if (step_start_ == none) add_built_in(store_only, MaskArguments{none, none});
      add_transfer(*step.array, slots[0].offset);
      return extend_step(false);
    }
    if (step.kind == StepKind::copy && slots[0].offset == slots[1].offset) return;
    if (step.jump != none) expect_jump();
    std::visit([&](const auto& arguments) { add_control(arguments); },
               control_arguments(plan, step, [&](int slot) { return slots[slot].offset; }));
    if (step.kind < StepKind::loop_start) return;
    // No store may be attached to a step that jumps, or be moved across the start of a loop.
    moves_ = nullptr;
    step_start_ = none;
  }

  void add_control(std::monostate /*start_of_a_loop*/) {}
  void add_control(const ChooseArguments& arguments) { add_built_in(choose_value, arguments); }
  void add_control(const LoopArguments& arguments) { add_built_in(test_loop, arguments); }
  void add_control(const JumpArguments& arguments) { add_built_in(repeat_loop, arguments); }
  void add_control(const AxisArguments& arguments) { add_built_in(next_chunk, arguments); }
  void add_control(const MergeArguments& arguments) { add_built_in(merge_rows, arguments); }
  void add_control(const CheckArguments& arguments) { add_built_in(check_value, arguments); }
  void add_control(const ScatterArguments& arguments) { add_built_in(scatter_rows, arguments); }

  /// The positions of the jumps, which hold indices of steps until all steps have their positions.
  std::vector<int> jumps_;
  IndexMap mask_ends_;
  int step_start_ = none;
  /// The last step, if it was one of those that `add_move` takes.
  const Step* moves_ = nullptr;
  /// Whether the kernel has groups, in which case the columns of a tile need not be neighbours in memory.
  bool grouped_;
  ViewGroups views_;
  StepHeader step_{};
};

}  // namespace fuse::detail
