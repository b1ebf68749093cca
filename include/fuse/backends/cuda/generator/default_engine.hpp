// Decides which kernels are specialised when the options leave that open. The rule looks at the whole grid
// and never at one rank's share, so that no result depends on the number of ranks.
#pragma once

#include <cstdint>

#include <fuse/kernel/tree.hpp>
#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

/// On so many points, specialising saves a kernel about 10 microseconds. A few hundred thousand calls then
/// repay the seconds that NVRTC takes.
inline constexpr std::int64_t least_specialised_points = 1 << 19;

/// Returns null if the kernel should be specialised.
FUSE_DETAIL_SETUP const char* why_not_worth_specialising(const Plan& plan, const Kernel& kernel) {
  int stages = 0, axis_points = 1;
  bool sweeps = false;
  for (const Step& step : kernel.steps) {
    if (step.stage == nullptr) continue;
    ++stages;
    sweeps = sweeps || step.stage->kind.serial;
    axis_points = largest(axis_points, step.stage->tree->points);
  }
  // A thread with a column to itself gains even in a lone sweep, whose values then stay in registers.
  if (stages < 2 && !(sweeps && kernel.mapping == Mapping::columns_across_lanes))
    return "a lone stage gains nothing from being specialised";
  const std::int64_t cells = plan.grid->columns.whole().count() * plan.grid->levels.count();
  return cells < least_specialised_points / axis_points ? "the grid is too small to repay compiling"
                                                        : nullptr;
}

}  // namespace fuse::detail
