// The compiled code for a set of stage types, which is all that a back end needs from the templates.
#pragma once

#include <cstddef>
#include <memory>
#include <typeinfo>

#include <fuse/core/error.hpp>
#include <fuse/kernel/failure_record.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/expr/graph.hpp>
#include <fuse/kernel/stage.hpp>
#include <fuse/plan/program.hpp>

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

/// The slots of the next column in the group lie `peer_stride` further on.
using CpuStage = void (*)(std::byte* const* slots, const std::byte* constants, ColumnShape shape,
                          int peer_stride);

struct StageEntry {
  const std::type_info* type;
  CpuStage run_on_cpu;
};

/// A kernel's work on the nodes that ranks share. Its other nodes run between the two calls.
class BorderWork {
 public:
  BorderWork() = default;
  BorderWork(const BorderWork&) = delete;
  BorderWork& operator=(const BorderWork&) = delete;
  virtual ~BorderWork() = default;
  virtual void start() = 0;
  virtual void finish(FailureTicket ticket) = 0;
};

struct Plan;
struct Kernel;

struct StageTable {
  const StageEntry* entries = nullptr;
  int count = 0;
  /// The two forms of the GPU kernel; null unless nvcc compiled the table.
  const void* on_chip_kernel = nullptr;
  const void* off_chip_kernel = nullptr;
  /// Null unless a stage reads other columns, so that most files compile none of it.
  std::unique_ptr<BorderWork> (*make_border_work)(const Plan&, const Kernel&, const StageTable&) = nullptr;

  [[nodiscard]] FUSE_DETAIL_SETUP int index_of(const std::type_info& stage) const {
    for (int index = 0; index < count; ++index) {
      if (entries[index].type == &stage) return index;
    }
    // A shared library may have its own copy of the type's description.
    for (int index = 0; index < count; ++index) {
      if (*entries[index].type == stage) return index;
    }
    throw Error("internal error: a stage was not compiled into its kernel");
  }
};

/// A GPU's kernel would pass over a step that it has no code for. The CPU asks too, so that its tests would
/// tell.
FUSE_DETAIL_SETUP void require_steps(const StageTable& table, const Step& step, const GridData& grid) {
  if (step.stage != nullptr && has_other_levels(*step.stage, grid))
    static_cast<void>(table.index_of(typeid(LevelSteps)));
  if (step.guard != none || step.kind == StepKind::merge)
    static_cast<void>(table.index_of(typeid(ControlSteps)));
  if (step.kind == StepKind::scatter) static_cast<void>(table.index_of(typeid(ScatterSteps)));
  if (step.kind != StepKind::choose && step.array != nullptr && step.array->is_view)
    static_cast<void>(table.index_of(typeid(ViewSteps)));
}

}  // namespace fuse::detail
