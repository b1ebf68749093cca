// Turns the graph of an expression into steps, computing each stage once for each set of input values.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>

#include <fuse/core/index_map.hpp>
#include <fuse/core/list.hpp>
#include <fuse/expr/graph.hpp>
#include <fuse/plan/program.hpp>
#include <fuse/plan/passes/stage_memory.hpp>

namespace fuse::detail {

/// What a statement finds in an array.
struct Version {
  int value;
  /// What the columns that the outermost mask leaves out still hold.
  int unmasked;
};

/// An array at the point that the program has reached.
struct ArrayState {
  const ScalarArray* array;
  Version visible;
  /// What memory holds once all the stores so far are done.
  int latest;
  /// It rises with the first read of `visible` after `forget_readers`, and perhaps with later ones.
  int reads = 0;
  Readers readers{};
};

class StepBuilder {
 public:
  StepBuilder(const GridData* grid, bool check_finite) : grid_(grid), check_finite_(check_finite) {}

  Program program;
  /// By their numbers.
  List<ArrayState> arrays;

  FUSE_DETAIL_SETUP int array_number(const ScalarArray* array) {
    const int number = array_numbers_.number(array);
    if (number < arrays.size()) return number;
    const int value = add_value(array->shape, array);
    arrays.add({array, {value, value}, value});
    make_room(array->rows - grid_->rows(array->shape.place));
    return number;
  }

  void forget_readers(int array) { memory_.forget(arrays[array].readers); }

  void show(int array, Version version) {
    arrays[array].visible = version;
    forget_readers(array);
  }

  /// Lets the statements that follow under `guard` read the latest value.
  void show_latest(int array, int guard) {
    const ArrayState& state = arrays[array];
    show(array, {state.latest, guard == none ? state.latest : state.visible.unmasked});
  }

  FUSE_DETAIL_SETUP int add_value(ArrayShape shape, const ScalarArray* origin = nullptr) {
    const bool unassigned = std::exchange(shape.local, false) && origin != nullptr;
    program.has_axis = program.has_axis || shape.points != 0;
    program.values.add({shape, origin, origin == nullptr ? loops_.size() : 0, unassigned});
    return program.values.size() - 1;
  }

  FUSE_DETAIL_SETUP Step& add_step(StepKind kind, int guard, int unit, List<int> inputs) {
    Step& step = program.steps.add();
    step.kind = kind;
    step.guard = guard;
    step.unit = loops_.empty() ? unit : loop_unit_;
    step.inputs = std::move(inputs);
    return step;
  }

  /// `range` is empty, or the two values that bound the active cells.
  FUSE_DETAIL_SETUP void add_check(int value, const List<int>& range, int guard, int unit,
                                   const std::string& message, int undefined_bottom, int undefined_top) {
    Step& step = add_step(StepKind::check, guard, unit, range);
    step.inputs.add(value);
    step.message = program.messages.size();
    step.undefined_bottom = undefined_bottom;
    step.undefined_top = undefined_top;
    program.messages.add(message);
  }

  FUSE_DETAIL_SETUP void add_finite_check(int value, const List<int>& range, int guard, int unit,
                                          const std::string& what, int undefined_bottom = 0,
                                          int undefined_top = 0) {
    if (!check_finite_ || program.values[value].shape.type == ScalarType::int32) return;
    add_check(value, range, guard, unit, text({what, " gave a NaN or infinity"}), undefined_bottom,
              undefined_top);
  }

  int new_unit() { return units_++; }

  /// Unfused, a loop is one kernel with all that it holds.
  FUSE_DETAIL_SETUP void open_loop(int guard, int unit) {
    if (loops_.empty()) loop_unit_ = unit;
    loops_.add({program.steps.size(), guard});
    add_step(StepKind::loop_start, none, none, {});
  }

  FUSE_DETAIL_SETUP void close_loop() {
    add_step(StepKind::loop_end, none, none, {});
    loops_.take_last();
  }

  [[nodiscard]] bool in_loop() const { return !loops_.empty(); }

  /// The values of a piece that only reads. Arrays are read as they are visible, except the target of an
  /// increment, which is read at its latest.
  FUSE_DETAIL_SETUP List<int> evaluate(const CaptureNode& piece, int guard) {
    const List<Input> roots = piece.all_inputs();
    for (const Input& root : roots) {
      if (root.stage != nullptr && root.stage->reason == StageReason::increment) memory_.of(root.stage).step = none;
    }
    // Depth first, on a stack of its own: a chain of stages can be far longer than the call stack allows.
    struct Visit {
      const StageNode* stage;
      int guard;
      int next;
    };
    List<Visit> stack{{nullptr, guard, 0}};
    while (true) {
      Visit& visit = stack.back();
      const List<Input>& inputs = visit.stage == nullptr ? roots : visit.stage->inputs;
      if (visit.next < inputs.size()) {
        const StageNode* child = inputs[visit.next++].stage;
        if (child == nullptr) continue;
        // A stage that reads other columns runs in all of them, whatever the mask, and so do those before it.
        const int wanted = child->kind.groups != nullptr && !in_loop() ? none : visit.guard;
        const StageResult& known = memory_.of(child);
        if (known.step == none || !program.encloses(program.steps[known.step].guard, wanted)) {
          stack.add({child, wanted, 0});
        } else if (!program.encloses(known.guard, wanted)) {
          // It is computed in these columns already, and only its checks are missing there.
          for (int index = known.checked.size(); index-- > 0;) stack.add({known.checked[index], wanted, 0});
        }
      } else if (visit.stage == nullptr) {
        return values_of(roots, 0);
      } else {
        compute(*visit.stage, visit.guard);
        stack.take_last();
      }
    }
  }

  /// `value` in the range of cells, and `old` elsewhere. It is for a local variable that was made for this
  /// range, and so need not have been assigned elsewhere. Most of its readers keep to the range and pass the
  /// merge by, which then costs nothing.
  FUSE_DETAIL_SETUP int merge_into_local(const List<int>& range, int value, int old, int guard, int unit) {
    if (const Step* earlier = local_merge(old, range[0]))
      old = earlier->inputs.size() == 4 ? earlier->inputs[3] : none;
    List<int> inputs{range[0], range[1], value};
    if (old != none && !program.values[old].unassigned) inputs.add(old);
    const int result = add_value(program.values[value].shape);
    local_merges_[result] = program.steps.size();
    add_step(StepKind::merge, guard, unit, std::move(inputs)).outputs = {result};
    return result;
  }

  /// The same values as `value` has in the range of cells whose first is `range`.
  [[nodiscard]] int within(int range, int value) const {
    const Step* merge = local_merge(value, range);
    return merge == nullptr ? value : merge->inputs[2];
  }

 private:
  /// A stage with more checks behind it than this stands for them all, which keeps the lists short.
  static constexpr int most_checked = 8;

  struct OpenLoop {
    int start;
    int guard;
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

  FUSE_DETAIL_SETUP List<int> values_of(const List<Input>& inputs, int targets) {
    List<int> values;
    values.reserve(inputs.size());
    for (const Input& input : inputs) {
      if (input.stage != nullptr) {
        values.add(program.steps[memory_.of(input.stage).step].outputs[input.scalar]);
        continue;
      }
      const int array = array_number(input.array);
      if (values.size() < targets) {
        values.add(arrays[array].latest);
      } else {
        ++arrays[array].reads;
        values.add(arrays[array].visible.value);
      }
    }
    return values;
  }

  FUSE_DETAIL_SETUP void compute(const StageNode& stage, int guard) {
    List<int> inputs =
        values_of(stage.inputs, stage.reason == StageReason::increment ? stage.kind.outputs->size() : 0);
    if (stage.ranged()) {
      for (int& input : inputs) input = within(inputs[inputs.size() - 2], input);
    }
    int& step = step_that_computes(computed_, program.steps, &stage, inputs);
    if (step == none) {
      step = program.steps.size();
      add_computation(stage, std::move(inputs), guard);
    } else {
      // Computed once, for the columns of all its readers.
      program.steps[step].guard = program.around(program.steps[step].guard, guard);
      check_stage(stage, step, guard, none);
    }
    remember(stage, step, guard);
  }

  FUSE_DETAIL_SETUP void remember(const StageNode& stage, int step, int guard) {
    StageResult& result = memory_.of(&stage);
    result.step = step;
    result.checked.truncate(0);
    result.masked_array = none;
    for (const Input& input : stage.inputs) {
      if (input.stage != nullptr) {
        StageResult& source = memory_.of(input.stage);
        memory_.add_reader(source.readers, &stage);
        for (const StageNode* checked : source.checked) {
          if (result.checked.size() <= most_checked &&
              std::find(result.checked.begin(), result.checked.end(), checked) == result.checked.end())
            result.checked.add(checked);
        }
        if (source.masked_array != none) result.masked_array = source.masked_array;
      } else {
        const int array = array_number(input.array);
        memory_.add_reader(arrays[array].readers, &stage);
        if (arrays[array].visible.value != arrays[array].visible.unmasked) result.masked_array = array;
      }
    }
    if (is_checked(stage) || result.checked.size() > most_checked) result.checked = {&stage};
    result.guard = result.checked.empty() ? program.steps[step].guard : guard;
    if (stage.kind.groups != nullptr && result.masked_array != none && !in_loop()) {
      refuse({stage.name, " reads '", arrays[result.masked_array].array->name,
              "' in other columns, after it was written under the same mask; end the when(...) before it"});
    }
  }

  FUSE_DETAIL_SETUP void add_computation(const StageNode& stage, List<int> inputs, int guard) {
    const StageKind& kind = stage.kind;
    if (kind.groups != nullptr && in_loop()) {
      refuse(
          {stage.name,
           " reads other columns, and so cannot run in a loop that each column takes by itself; repeat the "
           "statements with a std::vector, or assign its result to a local variable before the loop"});
    }
    program.has_groups = program.has_groups || kind.groups != nullptr;
    program.has_axis = program.has_axis || stage.tree->points != 0;
    const int unit = stage.reason == StageReason::lazy ? new_unit() : none;
    Step& step = add_step(StepKind::compute, guard, unit, std::move(inputs));
    step.stage = &stage;
    for (const Place place : {Place::centers, Place::faces}) {
      program.other_levels = program.other_levels || extra_rows(stage, place) != 0;
      make_room(extra_rows(stage, place));
    }
    for (ArrayShape shape : *kind.outputs) {
      if (shape.points != 0) shape.points = stage.tree->points;
      step.outputs.add(add_value(shape));
    }
    hoist(step);
    check_stage(stage, program.steps.size() - 1, guard, unit);
  }

  /// Marks a step to go ahead of the loops that change none of its inputs.
  FUSE_DETAIL_SETUP void hoist(Step& step) {
    int depth = 0;
    for (const int input : step.inputs)
      depth = program.values[input].depth > depth ? program.values[input].depth : depth;
    if (depth >= loops_.size()) return;
    step.ahead_of = loops_[depth].start;
    step.guard = loops_[depth].guard;
    for (const int output : step.outputs) program.values[output].depth = depth;
  }

  [[nodiscard]] bool is_checked(const StageNode& stage) const {
    return stage.kind.failure != nullptr || (check_finite_ && stage.reason == StageReason::lazy);
  }

  /// A value is checked in the columns of each reader, and not in others that it happens to be computed for.
  FUSE_DETAIL_SETUP void check_stage(const StageNode& stage, int step, int guard, int unit) {
    if (!is_checked(stage) || program.covers(checked_, step, guard)) return;
    checked_.insert({step, guard});
    if (unit == none) unit = new_unit();
    const List<int>& inputs = program.steps[step].inputs;
    List<int> range;
    if (stage.ranged()) range.append(inputs.end() - 2, 2);
    // A check counts the rows of the call's own grid, unless it has a range.
    const auto beyond = [&](int value) {
      return stage.ranged() ? 0 : extra_rows(stage, program.values[value].shape.place);
    };
    if (stage.kind.failure != nullptr) {
      const int condition = program.steps[step].outputs.back();
      const bool has_levels = program.values[condition].shape.place != Place::surface;
      return add_check(condition, range, guard, unit, stage.kind.failure,
                       has_levels ? stage.kind.undefined_bottom : 0,
                       has_levels ? stage.kind.undefined_top - beyond(condition) : 0);
    }
    for (const int output : List<int>(program.steps[step].outputs)) {
      add_finite_check(output, range, guard, unit, describe_stage(stage), stage.kind.undefined_bottom,
                       stage.kind.undefined_top - beyond(output));
    }
  }

  const GridData* grid_;
  bool check_finite_;
  IndexMap array_numbers_;
  StageMemory memory_;
  /// The steps, by their stage and inputs.
  IndexMap computed_;
  /// The pairs of a step and a guard under which it is checked.
  IndexMap checked_;
  /// The steps of `merge_into_local`, by their result.
  IndexMap local_merges_;
  List<OpenLoop> loops_;
  int loop_unit_ = none;
  int units_ = 0;
};

}  // namespace fuse::detail
