// Decides which kernels are specialised when the options leave that open. The rule looks at the whole grid
// and never at one rank's share, so that no result depends on the number of ranks.
#pragma once

#include <cstdint>

#include <fuse/kernel/tree.hpp>
#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

/// On so many points, specialising saves a kernel an estimated 10 microseconds. A few hundred thousand calls
/// then repay the seconds that NVRTC takes.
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
  // The interpreter loses its time between stages, and in the loops of a sweep, whose length it does not
  // know.
  if (stages < 2 && !sweeps) return "a lone stage gains nothing from being specialised";
  const std::int64_t cells = plan.grid->columns.whole().count() * plan.grid->levels.count();
  return cells < least_specialised_points / axis_points ? "the grid is too small to repay compiling"
                                                        : nullptr;
}

}  // namespace fuse::detail
