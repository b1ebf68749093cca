// How the planner should shape a plan for the CPU.
#pragma once

#include <fuse/device/runtime.hpp>
#include <fuse/plan/tuning.hpp>

namespace fuse::detail {

inline PlanTuning cpu_tuning(const Runtime& cpu) {
  return {.inputs_in_slots = false,
          // Slots that lie a power of two apart would compete for the same sets of the cache.
          .chunk_padding_rows = 1,
          .tile_bytes = cpu.tile_bytes(),
          // With fewer, the parts would be so small that passing values between them costs more than the
          // cache saves.
          .least_tile_slots = 8};
}

}  // namespace fuse::detail
