// Turns the graph of an expression into steps, computing each stage once for each set of input values.
#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include <fuse/core/list.hpp>
#include <fuse/expr/graph.hpp>
#include <fuse/plan/address_table.hpp>
#include <fuse/plan/program.hpp>

namespace fuse::detail {

/// The value that each plane has at some point of a program, by the plane's number. `none`, or no entry,
/// stands for the one that it had before the call.
using Versions = List<int>;

class StepBuilder {
 public:
  StepBuilder(const GridData* grid, bool check_finite) : grid_(grid), check_finite_(check_finite) {}

  Program program;

  FUSE_DETAIL_SETUP int plane_number(const Plane* plane) {
    const int number = plane_numbers_.number(plane);
    if (number < initial_.size()) return number;
    initial_.add(add_value(plane->shape, plane));
    make_room(plane->rows - grid_->rows(plane->shape.place));
    return number;
  }

  [[nodiscard]] const Plane& plane(int number) const { return *program.values[initial_[number]].origin; }

  [[nodiscard]] int version(const Versions& versions, int plane) const {
    return plane < versions.size() && versions[plane] != none ? versions[plane] : initial_[plane];
  }

  FUSE_DETAIL_SETUP int add_value(PlaneShape shape, const Plane* origin = nullptr) {
    shape.local = false;
    program.values.add({shape, origin, origin == nullptr ? loops_.size() : 0});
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

  /// The values of a piece that only reads. Planes are read as `visible` has them, except the target of an
  /// increment, which is read as `latest` has it. The planes read through `visible` are added to `reads`.
  FUSE_DETAIL_SETUP List<int> evaluate(const Piece& piece, const Versions& visible, const Versions& latest,
                                       int guard, List<int>& reads) {
    return walk_from(piece.all_inputs(), {visible, latest, guard, reads, ++walks_});
  }

  /// What the columns that the outermost mask leaves out still see.
  Versions unmasked;

 private:
  struct Walk {
    const Versions& visible;
    const Versions& latest;
    int guard;
    List<int>& reads;
    int number;
  };

  /// A stage that reads other columns runs in all of them, whatever the mask, and so do those before it.
  FUSE_DETAIL_SETUP void compute_everywhere(const StageNode& stage, const Walk& masked) {
    List<int> reads;
    walk_from({{.stage = &stage}}, {masked.visible, masked.latest, none, reads, ++walks_});
    for (const int read : reads) {
      if (version(masked.visible, read) == version(unmasked, read)) continue;
      refuse({stage.name, " reads '", plane(read).name,
              "' in other columns, after it was written under the same mask; end the when(...) before it"});
    }
  }

  FUSE_DETAIL_SETUP List<int> walk_from(const List<Input>& roots, const Walk& walk) {
    // Depth first, on a stack of its own: a chain of stages can be far longer than the call stack allows.
    struct Visit {
      const StageNode* stage;
      int next;
    };
    List<Visit> stack{{nullptr, 0}};
    while (true) {
      const StageNode* stage = stack.back().stage;
      const List<Input>& inputs = stage == nullptr ? roots : stage->inputs;
      if (stack.back().next < inputs.size()) {
        const StageNode* child = inputs[stack.back().next++].stage;
        if (child == nullptr || state_of(child).walk == walk.number) continue;
        if (child->kind.groups != nullptr && walk.guard != none && !in_loop())
          compute_everywhere(*child, walk);
        stack.add({child, 0});
      } else if (stage == nullptr) {
        return values_of(roots, 0, walk);
      } else {
        compute(*stage, walk);
        stack.take_last();
      }
    }
  }

  struct OpenLoop {
    int start;
    int guard;
  };

  struct Checked {
    int step;
    int guard;
  };

  struct StageState {
    List<Checked> checked;
    /// Every step that has computed the stage, and the one that the last walk used.
    List<int> steps;
    int step = none;
    int walk = 0;
  };

  StageState& state_of(const StageNode* stage) { return stage_numbers_.item(stages_, stage); }

  void make_room(int extra_rows) {
    if (extra_rows > program.extra_rows) program.extra_rows = extra_rows;
  }

  /// How many more rows a stage's values have than those of the call's own grid.
  [[nodiscard]] int extra_rows(const StageNode& stage, Place place) const {
    return stage.tree->grid ? stage.tree->grid->rows(place) - grid_->rows(place) : 0;
  }

  FUSE_DETAIL_SETUP List<int> values_of(const List<Input>& inputs, int targets, const Walk& walk) {
    List<int> values;
    values.reserve(inputs.size());
    for (const Input& input : inputs) {
      if (input.stage != nullptr) {
        values.add(program.steps[state_of(input.stage).step].outputs[input.scalar]);
      } else if (values.size() < targets) {
        values.add(version(walk.latest, plane_number(input.plane)));
      } else {
        walk.reads.add(plane_number(input.plane));
        values.add(version(walk.visible, walk.reads.back()));
      }
    }
    return values;
  }

  FUSE_DETAIL_SETUP void compute(const StageNode& stage, const Walk& walk) {
    const StageKind& kind = stage.kind;
    List<int> inputs =
        values_of(stage.inputs, stage.role == Role::increment ? kind.outputs->size() : 0, walk);
    StageState& state = state_of(&stage);
    state.walk = walk.number;
    for (const int earlier : state.steps) {
      Step& step = program.steps[earlier];
      if (step.inputs != inputs) continue;
      // Computed once, for the columns of all its readers.
      step.guard = program.around(step.guard, walk.guard);
      state.step = earlier;
      return check_stage(stage, state, walk.guard, none);
    }
    if (kind.groups != nullptr && in_loop()) {
      refuse(
          {stage.name,
           " reads other columns, and so cannot run in a loop that each column takes by itself; repeat the "
           "statements with a std::vector, or assign its result to a local variable before the loop"});
    }
    program.has_groups = program.has_groups || kind.groups != nullptr;
    state.step = program.steps.size();
    state.steps.add(state.step);
    const int unit = stage.role == Role::lazy ? new_unit() : none;
    Step& step = add_step(StepKind::compute, walk.guard, unit, std::move(inputs));
    step.stage = &stage;
    for (const Place place : {Place::centers, Place::faces}) {
      program.other_levels = program.other_levels || extra_rows(stage, place) != 0;
      make_room(extra_rows(stage, place));
    }
    for (PlaneShape shape : *kind.outputs) {
      if (shape.points != 0) shape.points = stage.tree->points;
      step.outputs.add(add_value(shape));
    }
    hoist(step);
    check_stage(stage, state, walk.guard, unit);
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

  /// A value is checked in the columns of each reader, and not in others that it happens to be computed for.
  FUSE_DETAIL_SETUP void check_stage(const StageNode& stage, StageState& state, int guard, int unit) {
    if (stage.kind.failure == nullptr && (!check_finite_ || stage.role != Role::lazy)) return;
    for (const Checked& checked : state.checked) {
      if (checked.step == state.step && program.encloses(checked.guard, guard)) return;
    }
    state.checked.add({state.step, guard});
    if (unit == none) unit = new_unit();
    const List<int>& inputs = program.steps[state.step].inputs;
    List<int> range;
    if (stage.ranged()) range.append(inputs.end() - 2, 2);
    // A check counts the rows of the call's own grid, unless it has a range.
    const auto beyond = [&](int value) {
      return stage.ranged() ? 0 : extra_rows(stage, program.values[value].shape.place);
    };
    if (stage.kind.failure != nullptr) {
      const int condition = program.steps[state.step].outputs.back();
      return add_check(condition, range, guard, unit, stage.kind.failure, 0, -beyond(condition));
    }
    for (const int output : List<int>(program.steps[state.step].outputs)) {
      add_finite_check(output, range, guard, unit, describe_stage(stage), stage.kind.undefined_bottom,
                       stage.kind.undefined_top - beyond(output));
    }
  }

  const GridData* grid_;
  bool check_finite_;
  AddressTable plane_numbers_;
  AddressTable stage_numbers_;
  List<int> initial_;
  List<StageState> stages_;
  List<OpenLoop> loops_;
  int loop_unit_ = none;
  int walks_ = 0;
  int units_ = 0;
};

}  // namespace fuse::detail
