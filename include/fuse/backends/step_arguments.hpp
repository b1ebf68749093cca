// What a back end needs to know of a step in order to run it.
#pragma once

#include <concepts>
#include <variant>

#include <fuse/backends/stage_table.hpp>
#include <fuse/kernel/control/steps.hpp>
#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

inline ColumnShape shape_of(const GridData& grid) {
  return {grid.rows(Place::centers), grid.rows(Place::faces), 0, 0};
}

/// A stage keeps to the levels of its own grid.
inline ColumnShape shape_of(const StageNode& stage, const GridData& call_grid) {
  return shape_of(stage.tree->grid ? *stage.tree->grid : call_grid);
}

inline bool has_other_levels(const StageNode& stage, const GridData& call_grid) {
  const ColumnShape own = shape_of(stage, call_grid), call = shape_of(call_grid);
  return own.centers != call.centers || own.faces != call.faces;
}

/// The index of a stage's type in the table.
FUSE_DETAIL_SETUP int index_of(const StageTable& table, const StageNode& stage) {
  for (int index = 0; index < table.count; ++index) {
    if (table.entries[index].type == stage.kind.type) return index;
  }
  // A shared library may have its own copy of the type's description.
  for (int index = 0; index < table.count; ++index) {
    if (*table.entries[index].type == *stage.kind.type) return index;
  }
  throw Error("internal error: a stage was not compiled into its kernel");
}

/// A GPU's kernel would silently pass over a step that it has no code for. The CPU makes the same check, so
/// that tests without a GPU notice a builder that forgets to ask for a feature.
FUSE_DETAIL_SETUP void require_features(const StageTable& table, const Step& step, const GridData& grid) {
  const auto require = [&](Feature feature, bool needed) {
    if (needed && !table.features.has(feature))
      throw Error("internal error: a feature was not compiled into its kernel");
  };
  require(Feature::other_levels, step.stage != nullptr && has_other_levels(*step.stage, grid));
  require(Feature::control, step.mask != none || step.kind == StepKind::merge);
  require(Feature::scatters, step.kind == StepKind::scatter);
  require(Feature::views, step.kind != StepKind::choose && step.array != nullptr && step.array->is_view);
}

/// The arguments of a control step. The variant is empty for a stage, a fetch, a store and the start of a
/// loop.
using ControlArguments = std::variant<std::monostate, ChooseArguments, LoopArguments, JumpArguments,
                                      AxisArguments, MergeArguments, CheckArguments, ScatterArguments>;

/// `slot(n)` is the back end's name for the step's n-th slot. The targets of jumps are indices of steps.
template <std::invocable<int> SlotName>
ControlArguments control_arguments(const Plan& plan, const Step& step, const SlotName& slot) {
  const int last = length(step.inputs) - 1;
  const auto shape = [&] { return plan.program.values[step.inputs[last]].shape; };
  const auto range = [&] {
    return RangeArguments{last == 0 ? none : slot(0),
                          last == 0 ? none : slot(1),
                          plan.grid->rows(shape().place),
                          plan.grid->width(shape()),
                          shape().type,
                          shape().place};
  };
  switch (step.kind) {
    case StepKind::copy:
    case StepKind::carry:
      return ChooseArguments{none, slot(0), none, slot(1), plan.grid->value_bytes(shape())};
    case StepKind::choose:
      return ChooseArguments{slot(0), slot(1), slot(2), slot(3), plan.grid->value_bytes(shape())};
    case StepKind::loop_test:
      return LoopArguments{step.jump, slot(0), slot(1), slot(2), slot(3), slot(4), slot(5)};
    case StepKind::loop_end:
      return JumpArguments{step.jump};
    case StepKind::axis_start:
    case StepKind::axis_end:
      return AxisArguments{step.jump, step.points};
    case StepKind::merge:
      return MergeArguments{range(), slot(2), last == 3 ? slot(3) : none, slot(last + 1)};
    case StepKind::check:
      return CheckArguments{range(), slot(last), step.undefined_bottom, step.undefined_top, step.message};
    case StepKind::scatter: {
      const ScalarArray& array = *step.array;
      return ScatterArguments{
          {array.buffer.data(), array.column_bytes, array.width, array.points(), size_of(array.shape.type)},
          {last == 1 ? none : slot(2), last == 1 ? none : slot(3), array.rows, 1, array.shape.type,
           array.shape.place},
          slot(0),
          slot(1)};
    }
    default:
      return {};
  }
}

}  // namespace fuse::detail
