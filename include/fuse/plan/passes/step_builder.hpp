// Turns the graph of an expression into steps, computing each stage once for each set of input values.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>

#include <fuse/core/containers.hpp>
#include <fuse/core/index_map.hpp>
#include <fuse/expr/graph.hpp>
#include <fuse/plan/passes/stage_memory.hpp>
#include <fuse/plan/program.hpp>

namespace fuse::detail {

/// The version of an array that a statement reads.
struct Version {
  int value;
  /// The value that the array still has in the columns that the outermost mask leaves out.
  int unmasked;
};

/// The state of an array at the point that the program has reached.
struct ArrayState {
  const ScalarArray* array;
  Version visible;
  /// The value that memory will hold once all the stores so far are done.
  int latest;
  /// This count rises at the first read of `visible` after `forget_readers`, and perhaps at later reads.
  /// Comparing two counts tells whether the array was read in between.
  int reads = 0;
  Readers readers{};
};

class StepBuilder {
 public:
  StepBuilder(const GridData* grid, bool check_finite) : grid_(grid), check_finite_(check_finite) {}

  Program program;
  /// The arrays, in the order of `array_number`.
  std::vector<ArrayState> arrays;

  FUSE_DETAIL_SETUP int array_number(const ScalarArray* array) {
    const int number = array_numbers_.number(array);
    if (number < length(arrays)) return number;
    const int value = add_value(array->shape, array);
    arrays.push_back({array, {value, value}, value});
    make_room(array->rows - grid_->rows(array->shape.place));
    return number;
  }

  void forget_readers(int array) { memory_.forget(arrays[array].readers); }

  void show(int array, Version version) {
    arrays[array].visible = version;
    forget_readers(array);
  }

  /// Lets the statements that follow under `mask` read the latest value.
  void show_latest(int array, int mask) {
    const ArrayState& state = arrays[array];
    show(array, {state.latest, mask == none ? state.latest : state.visible.unmasked});
  }

  FUSE_DETAIL_SETUP int add_value(ArrayShape shape, const ScalarArray* origin = nullptr) {
    const bool unassigned = std::exchange(shape.local, false) && origin != nullptr;
    program.has_axis = program.has_axis || shape.points != 0;
    program.values.push_back({shape, origin, origin == nullptr ? length(loops_) : 0, unassigned});
    return length(program.values) - 1;
  }

  FUSE_DETAIL_SETUP Step& add_step(StepKind kind, int mask, int unfused_kernel, std::vector<int> inputs) {
    Step& step = program.steps.emplace_back();
    step.kind = kind;
    step.mask = mask;
    step.unfused_kernel = loops_.empty() ? unfused_kernel : loop_kernel_;
    step.inputs = std::move(inputs);
    return step;
  }

  /// `range` is empty, or the two values that bound the active cells.
  FUSE_DETAIL_SETUP void add_check(int value, const std::vector<int>& range, int mask, int unfused_kernel,
                                   const std::string& message, int undefined_bottom, int undefined_top) {
    Step& step = add_step(StepKind::check, mask, unfused_kernel, range);
    step.inputs.push_back(value);
    step.message = length(program.messages);
    step.undefined_bottom = undefined_bottom;
    step.undefined_top = undefined_top;
    program.messages.push_back(message);
  }

  FUSE_DETAIL_SETUP void add_finite_check(int value, const std::vector<int>& range, int mask,
                                          int unfused_kernel, const std::string& what,
                                          int undefined_bottom = 0, int undefined_top = 0) {
    if (!check_finite_ || program.values[value].shape.type == ScalarType::int32) return;
    add_check(value, range, mask, unfused_kernel, text({what, " gave a NaN or infinity"}), undefined_bottom,
              undefined_top);
  }

  int new_unfused_kernel() { return unfused_kernels_++; }

  /// Opens a loop. Even in an unfused call, a loop and all its steps are one kernel.
  FUSE_DETAIL_SETUP void open_loop(int mask, int unfused_kernel) {
    if (loops_.empty()) loop_kernel_ = unfused_kernel;
    loops_.push_back({length(program.steps), mask});
    add_step(StepKind::loop_start, none, none, {});
  }

  FUSE_DETAIL_SETUP void close_loop() {
    add_step(StepKind::loop_end, none, none, {});
    take_last(loops_);
  }

  [[nodiscard]] bool in_loop() const { return !loops_.empty(); }

  /// Adds the steps that a capture needs, and returns its values. Arrays are read in their visible version,
  /// except that an increment reads the latest version of its target.
  FUSE_DETAIL_SETUP std::vector<int> evaluate(const CaptureNode& capture, int mask) {
    const std::vector<Input> roots = capture.all_inputs();
    for (const Input& root : roots) {
      if (root.stage != nullptr && root.stage->reason == StageReason::increment)
        memory_.of(root.stage).step = none;
    }
    // The walk is depth first. It keeps a stack of its own, because a chain of stages can be far longer than
    // the call stack allows.
    struct Visit {
      const StageNode* stage;
      int mask;
      int next;
    };
    std::vector<Visit> stack{{nullptr, mask, 0}};
    while (true) {
      Visit& visit = stack.back();
      const std::vector<Input>& inputs = visit.stage == nullptr ? roots : visit.stage->inputs;
      if (visit.next < length(inputs)) {
        const StageNode* child = inputs[visit.next++].stage;
        if (child == nullptr) continue;
        // A stage that reads other columns runs in all columns whatever the mask, and so do the stages that
        // it reads.
        const int wanted = child->kind.groups != nullptr && !in_loop() ? none : visit.mask;
        const StageResult& known = memory_.of(child);
        if (known.step == none || !program.encloses(program.steps[known.step].mask, wanted)) {
          stack.push_back({child, wanted, 0});
        } else if (!program.encloses(known.mask, wanted)) {
          // The stage is computed in these columns already, and only its checks are missing there.
          for (int index = length(known.checked); index-- > 0;)
            stack.push_back({known.checked[index], wanted, 0});
        }
      } else if (visit.stage == nullptr) {
        return values_of(roots, 0);
      } else {
        compute(*visit.stage, visit.mask);
        take_last(stack);
      }
    }
  }

  /// Gives `value` in the active cells and `old` in the others, for a local variable that was made for these
  /// active cells. Such a variable need not have been assigned elsewhere. Most of its readers keep to the
  /// same cells and read `value` directly, so the merge is usually dropped as dead.
  FUSE_DETAIL_SETUP int merge_into_local(const std::vector<int>& range, int value, int old, int mask,
                                         int unfused_kernel) {
    if (const Step* earlier = local_merge(old, range[0]))
      old = length(earlier->inputs) == 4 ? earlier->inputs[3] : none;
    std::vector<int> inputs{range[0], range[1], value};
    if (old != none && !program.values[old].unassigned) inputs.push_back(old);
    const int result = add_value(program.values[value].shape);
    local_merges_[result] = length(program.steps);
    add_step(StepKind::merge, mask, unfused_kernel, std::move(inputs)).outputs = {result};
    return result;
  }

  /// The value that a reader should use for `value` if it keeps to the active cells whose lower bound is
  /// `range`.
  [[nodiscard]] int within(int range, int value) const {
    const Step* merge = local_merge(value, range);
    return merge == nullptr ? value : merge->inputs[2];
  }

 private:
  /// A stage with more checked stages behind it than this is listed in their place, which keeps the lists
  /// short.
  static constexpr int most_checked = 8;

  struct OpenLoop {
    int start;
    int mask;
  };

  [[nodiscard]] FUSE_DETAIL_SETUP const Step* local_merge(int value, int range) const {
    const int step = local_merges_.find(value);
    return step != none && program.steps[step].inputs[0] == range ? &program.steps[step] : nullptr;
  }

  void make_room(int extra_rows) {
    if (extra_rows > program.extra_rows) program.extra_rows = extra_rows;
  }

  /// How many more rows a stage's values have than those of the call's own grid.
  [[nodiscard]] int extra_rows(const StageNode& stage, Place place) const {
    return stage.tree->grid ? stage.tree->grid->rows(place) - grid_->rows(place) : 0;
  }

  FUSE_DETAIL_SETUP std::vector<int> values_of(const std::vector<Input>& inputs, int targets) {
    std::vector<int> values;
    values.reserve(length(inputs));
    for (const Input& input : inputs) {
      if (input.stage != nullptr) {
        values.push_back(program.steps[memory_.of(input.stage).step].outputs[input.scalar]);
        continue;
      }
      const int array = array_number(input.array);
      if (length(values) < targets) {
        values.push_back(arrays[array].latest);
      } else {
        ++arrays[array].reads;
        values.push_back(arrays[array].visible.value);
      }
    }
    return values;
  }

  FUSE_DETAIL_SETUP void compute(const StageNode& stage, int mask) {
    std::vector<int> inputs =
        values_of(stage.inputs, stage.reason == StageReason::increment ? length(*stage.kind.outputs) : 0);
    if (stage.ranged()) {
      for (int& input : inputs) input = within(inputs[length(inputs) - 2], input);
    }
    int& step = step_that_computes(computed_, program.steps, &stage, inputs);
    if (step == none) {
      step = length(program.steps);
      add_computation(stage, std::move(inputs), mask);
    } else {
      // The stage is computed only once, under a mask that covers all its readers.
      program.steps[step].mask = program.around(program.steps[step].mask, mask);
      check_stage(stage, step, mask, none);
    }
    remember(stage, step, mask);
  }

  FUSE_DETAIL_SETUP void remember(const StageNode& stage, int step, int mask) {
    StageResult& result = memory_.of(&stage);
    result.step = step;
    result.checked.clear();
    result.masked_array = none;
    for (const Input& input : stage.inputs) {
      if (input.stage != nullptr) {
        StageResult& source = memory_.of(input.stage);
        memory_.add_reader(source.readers, &stage);
        for (const StageNode* checked : source.checked) {
          if (length(result.checked) <= most_checked &&
              std::find(result.checked.begin(), result.checked.end(), checked) == result.checked.end())
            result.checked.push_back(checked);
        }
        if (source.masked_array != none) result.masked_array = source.masked_array;
      } else {
        const int array = array_number(input.array);
        memory_.add_reader(arrays[array].readers, &stage);
        if (arrays[array].visible.value != arrays[array].visible.unmasked) result.masked_array = array;
      }
    }
    if (is_checked(stage) || length(result.checked) > most_checked) result.checked = {&stage};
    result.mask = result.checked.empty() ? program.steps[step].mask : mask;
    if (stage.kind.groups != nullptr && result.masked_array != none && !in_loop()) {
      refuse({stage.name, " reads '", arrays[result.masked_array].array->name,
              "' in other columns, after it was written under the same mask; end the when(...) before it"});
    }
  }

  FUSE_DETAIL_SETUP void add_computation(const StageNode& stage, std::vector<int> inputs, int mask) {
    const StageKind& kind = stage.kind;
    if (kind.groups != nullptr && in_loop()) {
      refuse(
          {stage.name,
           " reads other columns, and so cannot run in a loop that each column takes by itself; repeat the "
           "statements with a std::vector, or assign its result to a local variable before the loop"});
    }
    program.has_groups = program.has_groups || kind.groups != nullptr;
    program.has_axis = program.has_axis || stage.tree->points != 0;
    const int unfused_kernel = stage.reason == StageReason::lazy ? new_unfused_kernel() : none;
    Step& step = add_step(StepKind::compute, mask, unfused_kernel, std::move(inputs));
    step.stage = &stage;
    for (const Place place : {Place::centers, Place::faces}) {
      program.other_levels = program.other_levels || extra_rows(stage, place) != 0;
      make_room(extra_rows(stage, place));
    }
    for (ArrayShape shape : *kind.outputs) {
      if (shape.points != 0) shape.points = stage.tree->points;
      step.outputs.push_back(add_value(shape));
    }
    hoist(step);
    check_stage(stage, length(program.steps) - 1, mask, unfused_kernel);
  }

  /// Marks a step to go ahead of the loops that change none of its inputs.
  FUSE_DETAIL_SETUP void hoist(Step& step) {
    int depth = 0;
    for (const int input : step.inputs)
      depth = program.values[input].depth > depth ? program.values[input].depth : depth;
    if (depth >= length(loops_)) return;
    step.ahead_of = loops_[depth].start;
    step.mask = loops_[depth].mask;
    for (const int output : step.outputs) program.values[output].depth = depth;
  }

  [[nodiscard]] bool is_checked(const StageNode& stage) const {
    return stage.kind.failure != nullptr || (check_finite_ && stage.reason == StageReason::lazy);
  }

  /// A value is checked in the columns of each reader, and not in others that it happens to be computed for.
  FUSE_DETAIL_SETUP void check_stage(const StageNode& stage, int step, int mask, int unfused_kernel) {
    if (!is_checked(stage) || program.covers(checked_, step, mask)) return;
    checked_.insert({step, mask});
    if (unfused_kernel == none) unfused_kernel = new_unfused_kernel();
    const std::vector<int>& inputs = program.steps[step].inputs;
    std::vector<int> range;
    if (stage.ranged()) range.assign(inputs.end() - 2, inputs.end());
    // A check counts the rows of the call's own grid, unless it has a range.
    const auto beyond = [&](int value) {
      return stage.ranged() ? 0 : extra_rows(stage, program.values[value].shape.place);
    };
    if (stage.kind.failure != nullptr) {
      const int condition = program.steps[step].outputs.back();
      const bool has_levels = program.values[condition].shape.place != Place::surface;
      return add_check(condition, range, mask, unfused_kernel, stage.kind.failure,
                       has_levels ? stage.kind.undefined_bottom : 0,
                       has_levels ? stage.kind.undefined_top - beyond(condition) : 0);
    }
    for (const int output : std::vector<int>(program.steps[step].outputs)) {
      add_finite_check(output, range, mask, unfused_kernel, describe_stage(stage),
                       stage.kind.undefined_bottom, stage.kind.undefined_top - beyond(output));
    }
  }

  const GridData* grid_;
  bool check_finite_;
  IndexMap array_numbers_;
  StageMemory memory_;
  /// The steps, by their stage and inputs.
  IndexMap computed_;
  /// The pairs of a step and a mask under which it is checked.
  IndexMap checked_;
  /// The steps that `merge_into_local` made, by their result.
  IndexMap local_merges_;
  std::vector<OpenLoop> loops_;
  int loop_kernel_ = none;
  int unfused_kernels_ = 0;
};

}  // namespace fuse::detail
