// Gives statements their meaning: which version of a field each one reads, and which lists are ambiguous.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include <fuse/core/containers.hpp>
#include <fuse/core/error.hpp>
#include <fuse/expr/statement_node.hpp>
#include <fuse/plan/passes/step_builder.hpp>

namespace fuse::detail {

class Lowering {
 public:
  FUSE_DETAIL_SETUP static Program run(const StatementNode& root, bool check_finite) {
    Lowering lowering(root.grid.get(), check_finite);
    lowering.lower(root, none);
    lowering.check_scatters();
    return std::move(lowering.builder_.program);
  }

 private:
  using Kind = StatementNode::Kind;

  /// How a statement or group writes one array.
  enum How : int { assigned = 1, assigned_under_mask = 2, incremented = 4, read_after_written = 8 };

  struct Write {
    int array;
    /// A combination of the bits of `How`.
    int how;
    /// The array's latest value ahead of the statement.
    int before;
  };
  /// A list of writes names each array once.
  using Writes = std::vector<Write>;

  Lowering(const GridData* grid, bool check_finite) : builder_(grid, check_finite) {}

  /// Adds a statement's steps, and returns what it writes. The visible versions stay as they were, because
  /// only the group around the statement knows who may see its results.
  FUSE_DETAIL_SETUP Writes lower(const StatementNode& node, int mask) {
    if (node.kind == Kind::assign) return lower_assignment(node, mask);
    if (node.kind == Kind::when) return lower_when(node, mask);
    if (node.kind == Kind::loop) return lower_loop(node, mask);
    if (node.kind == Kind::scatter) {
      lower_scatter(node, mask);
    } else if (node.kind == Kind::require) {
      const int condition = builder_.evaluate(*node.value, mask)[0];
      const std::vector<int> range = range_of(node, mask);
      builder_.add_check(condition, range, mask, builder_.new_unfused_kernel(), node.message,
                         node.undefined_bottom, node.undefined_top);
    } else {
      return length(node.children) == 1 ? lower(*node.children[0], mask) : lower_group(node, mask);
    }
    return {};
  }

  FUSE_DETAIL_SETUP std::vector<int> range_of(const StatementNode& node, int mask) {
    return node.range ? builder_.evaluate(*node.range, mask) : std::vector<int>{};
  }

  /// Adds a step that makes one value, with the shape of its last input.
  FUSE_DETAIL_SETUP int add_step(StepKind kind, int mask, int unfused_kernel, std::vector<int> inputs) {
    std::vector<PlanValue>& values = builder_.program.values;
    const int result = builder_.add_value(values[inputs.back()].shape);
    for (const int input : inputs) values[result].unassigned |= values[input].unassigned;
    builder_.add_step(kind, mask, unfused_kernel, std::move(inputs)).outputs = {result};
    return result;
  }

  /// Adds a store, unless it is inside a loop, which stores its results once it has ended. A value with an
  /// extra axis does not fit in a slot, so it is stored in every pass.
  FUSE_DETAIL_SETUP void store(const ScalarArray& target, int value, int mask, int unfused_kernel) {
    if (target.shape.local || (builder_.in_loop() && target.shape.points == 0)) return;
    builder_.add_step(StepKind::store, mask, unfused_kernel, {value}).array = &target;
  }

  FUSE_DETAIL_SETUP Writes lower_assignment(const StatementNode& node, int mask) {
    Writes writes;
    const std::vector<int> values = builder_.evaluate(*node.value, mask);
    const StageNode* stage = node.value->input_count == 0 ? nullptr : node.value->inputs()[0].stage;
    const bool increment = stage != nullptr && stage->reason == StageReason::increment;
    const std::vector<int> range = range_of(node, mask);
    const int unfused_kernel = builder_.new_unfused_kernel();
    for (int scalar = 0; scalar < length(values); ++scalar) {
      const ScalarArray* target = node.target->arrays[scalar].get();
      int value = node.range ? builder_.within(range[0], values[scalar]) : values[scalar];
      if (node.target->checked)
        builder_.add_finite_check(value, range, mask, unfused_kernel,
                                  text({"the statement into '", target->name, "'"}));
      const int array = builder_.array_number(target), old = arrays_[array].latest;
      if (node.range && target->shape.place != Place::surface) {
        value = target->shape.local && node.target->own_range == node.range.object()
                    ? builder_.merge_into_local(range, value, old, mask, unfused_kernel)
                    : add_step(StepKind::merge, mask, unfused_kernel, {range[0], range[1], value, old});
      }
      store(*target, value, mask, unfused_kernel);
      arrays_[array].latest = value;
      writes.push_back({array, increment ? incremented : assigned, old});
    }
    return writes;
  }

  /// A scatter writes straight to memory, so its target has no versions.
  FUSE_DETAIL_SETUP void lower_scatter(const StatementNode& node, int mask) {
    const int point = builder_.evaluate(*node.point, mask)[0];
    const std::vector<int> values = builder_.evaluate(*node.value, mask);
    const std::vector<int> range = range_of(node, mask);
    for (int scalar = 0; scalar < length(values); ++scalar) {
      Step& step =
          builder_.add_step(StepKind::scatter, mask, builder_.new_unfused_kernel(), {point, values[scalar]});
      step.array = node.target->arrays[scalar].get();
      if (step.array->shape.place != Place::surface) append(step.inputs, range);
      scattered_.insert(step.array);
    }
  }

  FUSE_DETAIL_SETUP void check_scatters() const {
    for (const ArrayState& state : arrays_) {
      if (!scattered_.has(state.array)) continue;
      refuse({"'", state.array->name,
              "' takes saved states in this call, and cannot be read or written by it as well"});
    }
  }

  FUSE_DETAIL_SETUP Writes lower_group(const StatementNode& node, int mask) {
    Writes all;
    IndexMap places;
    // The state of each array just after the group first wrote it.
    std::vector<ArrayState> first_written;
    const auto was_read_since = [&](int place) {
      const bool read = arrays_[all[place].array].reads != first_written[place].reads;
      if (read && node.kind == Kind::plain_list) refuse_ambiguous_read(all[place].array);
      return read;
    };
    for (const StatementPointer& child : node.children) {
      for (const Write& write : lower(*child, mask)) {
        const int place = places.number(write.array);
        if (place == length(all)) {
          all.push_back(write);
          first_written.push_back(arrays_[write.array]);
          if (node.kind == Kind::plain_list) builder_.forget_readers(write.array);
        } else {
          was_read_since(place);
          all[place].how |= write.how;
          if (node.kind != Kind::in_order) check_second_write(all[place]);
        }
        if (node.kind == Kind::in_order) builder_.show_latest(write.array, mask);
      }
    }
    for (int place = 0; place < length(all); ++place) {
      const bool read = was_read_since(place);
      if (node.kind != Kind::in_order) continue;
      if (read) all[place].how |= read_after_written;
      builder_.show(all[place].array, first_written[place].visible);
    }
    return all;
  }

  FUSE_DETAIL_SETUP void refuse_ambiguous_read(int array) const {
    refuse({"a statement reads '", arrays_[array].array->name,
            "', which an earlier one in the same list writes; say which is meant: together(...), where all "
            "read the old values, or in_order(...), where each sees the results before it"});
  }

  /// Checks an array that two statements of a plain list, or of `together`, both write.
  FUSE_DETAIL_SETUP void check_second_write(const Write& both) const {
    if (both.how == incremented || both.how == assigned_under_mask) return;
    refuse({"two statements write '", arrays_[both.array].array->name,
            "' and neither comes first; put them in in_order(...), or make both += or -="});
  }

  FUSE_DETAIL_SETUP int choose(int condition, int taken, int otherwise, int mask) {
    return add_step(StepKind::choose, mask, none, {condition, taken, otherwise});
  }

  FUSE_DETAIL_SETUP int mask_of(int condition, int parent) {
    std::vector<Mask>& masks = builder_.program.masks;
    // The condition was not computed outside the parent's columns, so the parent's own value, false, is taken
    // there.
    const int value =
        parent == none ? condition : choose(masks[parent].value, condition, masks[parent].value, none);
    int& known = mask_numbers_[{value, parent}];
    if (known != none) return known;
    masks.push_back({value, parent});
    return known = length(masks) - 1;
  }

  FUSE_DETAIL_SETUP Writes lower_when(const StatementNode& node, int parent) {
    const int condition = builder_.evaluate(*node.value, parent)[0];
    Writes writes = lower(*node.children[0], mask_of(condition, parent));
    for (Write& write : writes) {
      if ((write.how & assigned) != 0) write.how = (write.how & ~assigned) | assigned_under_mask;
      ArrayState& state = arrays_[write.array];
      state.latest = choose(condition, state.latest, write.before, parent);
      builder_.program.steps.back().array = state.array;
    }
    return writes;
  }

  FUSE_DETAIL_SETUP int copy(int value, int mask, int unfused_kernel) {
    return add_step(StepKind::copy, mask, unfused_kernel, {value});
  }

  FUSE_DETAIL_SETUP void fetch_anew(const std::vector<int>& arrays, int mask, int unfused_kernel) {
    for (const int array : arrays) {
      ArrayState& state = arrays_[array];
      state.latest = builder_.add_value(state.array->shape);
      Step& step = builder_.add_step(StepKind::fetch, mask, unfused_kernel, {});
      step.array = state.array;
      step.outputs = {state.latest};
      builder_.show_latest(array, mask);
    }
  }

  FUSE_DETAIL_SETUP void find_targets(const StatementNode& node, IndexMap& known, Writes& writes) {
    for (const StatementPointer& child : node.children) find_targets(*child, known, writes);
    if (node.kind != Kind::assign) return;
    for (const auto& target : node.target->arrays) {
      const int array = builder_.array_number(target.get());
      if (known.insert(array)) writes.push_back({array, assigned, arrays_[array].latest});
    }
  }

  /// An array that a loop writes, and the value whose slot takes it from one pass to the next.
  struct Carried {
    int array;
    int value;
    int next = none;
  };

  FUSE_DETAIL_SETUP Writes lower_loop(const StatementNode& node, int parent) {
    Program& program = builder_.program;
    Writes writes;
    IndexMap targets;
    find_targets(node, targets, writes);
    const int count = builder_.evaluate(*node.value, parent)[0];
    const int unfused_kernel = builder_.new_unfused_kernel();
    const int counter = copy(count, parent, unfused_kernel);
    std::vector<Carried> carried;
    std::vector<int> in_memory;
    std::vector<Version> outside;
    for (const Write& write : writes) {
      ArrayState& state = arrays_[write.array];
      outside.push_back(state.visible);
      if (state.array->shape.points != 0) {
        in_memory.push_back(write.array);
        // The loop starts from memory, where another statement of the same group may have stored its result.
        if (state.latest != state.visible.value)
          store(*state.array, state.visible.value, parent, unfused_kernel);
        continue;
      }
      state.latest = copy(state.visible.value, parent, unfused_kernel);
      carried.push_back({write.array, state.latest});
      ++program.values[state.latest].depth;
      builder_.show_latest(write.array, parent);
    }

    builder_.open_loop(parent, unfused_kernel);
    fetch_anew(in_memory, parent, unfused_kernel);
    // Where there is no condition or no mask, the counter stands in for it.
    const int proceed = node.proceed ? builder_.evaluate(*node.proceed, parent)[0] : counter;
    const int active = builder_.add_value(program.values[counter].shape);
    builder_
        .add_step(StepKind::loop_test, none, unfused_kernel,
                  {counter, proceed, parent == none ? counter : program.masks[parent].value, count})
        .outputs = {active, builder_.add_value(program.values[counter].shape)};
    const int mask = length(program.masks);
    program.masks.push_back({active, parent});
    // To the statements around it a loop is an assignment, so an increment inside it counts as a read.
    for (const Write& write : lower(*node.children[0], mask)) {
      if ((write.how & incremented) != 0) ++arrays_[write.array].reads;
    }
    carry(carried, mask, unfused_kernel);
    builder_.close_loop();
    fetch_anew(in_memory, parent, unfused_kernel);

    // Each variable gets a new value after the loop. Otherwise a stage that read it in the last pass would be
    // taken for up to date.
    for (const Carried& variable : carried) {
      ArrayState& state = arrays_[variable.array];
      state.latest = copy(variable.value, parent, unfused_kernel);
      store(*state.array, state.latest, parent, unfused_kernel);
    }
    for (int index = 0; index < length(writes); ++index) builder_.show(writes[index].array, outside[index]);
    return writes;
  }

  FUSE_DETAIL_SETUP void carry(std::vector<Carried>& carried, int mask, int unfused_kernel) {
    // One variable may take another's old value, as in a swap. That value must be copied before it is
    // overwritten. The old values have consecutive numbers, which makes them easy to recognise.
    for (Carried& variable : carried) {
      variable.next = arrays_[variable.array].latest;
      if (variable.next >= carried[0].value && variable.next <= carried.back().value)
        variable.next = copy(variable.next, mask, unfused_kernel);
    }
    for (const Carried& variable : carried)
      builder_.add_step(StepKind::carry, mask, unfused_kernel, {variable.next, variable.value});
  }

  StepBuilder builder_;
  std::vector<ArrayState>& arrays_ = builder_.arrays;
  IndexMap mask_numbers_;
  IndexMap scattered_;
};

}  // namespace fuse::detail
