// Chooses how each kernel lays its columns over the lanes of the device. The choice never depends on the
// number of columns, since the two mappings may round differently, and a result would then depend on the
// ranks.
#pragma once

#include <cstdint>

#include <fuse/core/options.hpp>
#include <fuse/kernel/tree.hpp>
#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

/// Adds up what only one of the two mappings would cost in a column.
class MappingChoice {
 public:
  FUSE_DETAIL_SETUP static void run(const Plan& plan, Kernel& kernel, Mapping wanted) {
    const auto choose = [&](bool columns, const char* reason) {
      kernel.mapping = columns ? Mapping::columns_across_lanes : Mapping::levels_across_lanes;
      kernel.mapping_reason = reason;
    };
    const int most_bytes = plan.tuning.mapping.most_column_bytes;
    if (most_bytes == 0) return choose(false, "this device has no other mapping");
    if (plan.program.has_groups) return choose(false, "the call has horizontal operators");
    if (kernel.column_bytes > most_bytes)
      return choose(false, "a batch of columns would need too much memory");
    if (wanted != Mapping::automatic)
      return choose(wanted == Mapping::columns_across_lanes, "the options ask for it");

    const MappingChoice costs(plan, kernel);
    if (costs.sweeps_ + costs.stage_ends_ + costs.arrays_across_ >
        costs.arrays_along_ + costs.single_columns_) {
      const std::int64_t most = largest(costs.sweeps_, costs.stage_ends_, costs.arrays_across_);
      choose(true, most == costs.sweeps_          ? "its sweeps and solves then run in vectors"
                   : most == costs.arrays_across_ ? "its arrays have columns fastest"
                                                  : "its columns are short for so many stages");
    } else {
      choose(false, costs.single_columns_ > costs.arrays_along_
                        ? "much of its work differs from column to column"
                        : "its arrays have levels fastest, and it sweeps little");
    }
  }

 private:
  FUSE_DETAIL_SETUP MappingChoice(const Plan& plan, const Kernel& kernel)
      : plan_(plan), costs_(plan.tuning.mapping) {
    for (const Load& load : kernel.loads) add_array(*load.array);
    for (const Step& step : kernel.steps) {
      if (step.kind == StepKind::fetch || step.kind == StepKind::store) add_array(*step.array);
      if (step.kind == StepKind::merge) single_columns_ += transposing_slots(step);
      if (step.kind == StepKind::compute) add_stage(step);
    }
  }

  [[nodiscard]] std::int64_t transposing(const ArrayShape& shape) const {
    if (shape.profile || (shape.place == Place::surface && shape.points == 0)) return 0;
    return std::int64_t{costs_.transposition} * plan_.grid->rows(shape.place) * largest(1, shape.points);
  }

  [[nodiscard]] std::int64_t transposing_slots(const Step& step) const {
    std::int64_t cost = 0;
    for (const auto* values : {&step.inputs, &step.outputs}) {
      for (const int value : *values) cost += transposing(plan_.program.values[value].shape);
    }
    return cost;
  }

  void add_array(const ScalarArray& array) {
    // The level stride is left out of the test, since in Fortran's order it is the number of columns.
    const bool across = !array.view.empty() && array.view[0].memory.column == size_of(array.shape.type);
    (across ? arrays_across_ : arrays_along_) += transposing(array.shape);
  }

  void add_stage(const Step& step) {
    const StageKind& kind = step.stage->kind;
    // A mask may leave any lanes of a batch out, and the others are then gathered.
    if (!kind.takes_batches || step.mask != none) single_columns_ += transposing_slots(step);
    if (!kind.takes_batches) return;
    const std::int64_t alone = std::int64_t{costs_.lone_lane - 1} * kind.cost;
    stage_ends_ += costs_.stage_entry + alone;
    // The cost of a solve is that of one among its lanes, which are more than a vector has.
    if (kind.serial)
      sweeps_ += alone * plan_.grid->rows(Place::centers) * largest(1, kind.serial_lanes / costs_.lone_lane);
  }

  const Plan& plan_;
  const MappingCosts& costs_;
  /// These arise with levels across lanes.
  std::int64_t sweeps_ = 0;
  std::int64_t stage_ends_ = 0;
  std::int64_t arrays_across_ = 0;
  /// These arise with columns across lanes.
  std::int64_t arrays_along_ = 0;
  std::int64_t single_columns_ = 0;
};

}  // namespace fuse::detail
