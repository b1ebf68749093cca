// Spreads a kernel's loads over its steps, so that few inputs hold a slot at any time.
#pragma once

#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

/// Starts the inputs of each step that has new ones just before the previous such step, whose work hides the
/// wait.
FUSE_DETAIL_SETUP void stream_loads(const Program& program, Kernel& kernel) {
  int next_load = 0;
  int loading_steps = 0;
  int start_after = none;
  for (int index = 0; index < kernel.steps.size(); ++index) {
    bool waits = false;
    bool has_loads = false;
    program.for_each_read(kernel.steps[index], [&](int value) {
      if (next_load == kernel.loads.size() || kernel.loads[next_load].value != value) return;
      Load& load = kernel.loads[next_load++];
      // Small values are not worth a wait, and one that the kernel overwrites must be safe before it does.
      if (load.plane->shape.profile || load.plane->shape.place == Place::surface || load.overwritten) return;
      has_loads = true;
      if (start_after == none) return;
      load.after_step = start_after;
      waits = true;
    });
    if (!has_loads) continue;
    // The first two groups come with the column, since nothing could hide their wait.
    if (++loading_steps >= 2) start_after = index - 1;
    if (waits || loading_steps == 2) kernel.waits.add(index - 1);
  }
}

FUSE_DETAIL_SETUP void load_everything_first(Kernel& kernel) {
  for (Load& load : kernel.loads) load.after_step = none;
  kernel.waits.truncate(0);
}

}  // namespace fuse::detail
