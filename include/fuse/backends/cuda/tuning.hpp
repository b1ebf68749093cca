// How the planner should shape a plan for a GPU. The figures were chosen on an H100.
#pragma once

#include <cstdint>

#include <fuse/device/runtime.hpp>
#include <fuse/plan/tuning.hpp>

namespace fuse::detail {

/// A kernel that moves less than this may end before the host has launched the next.
inline constexpr std::int64_t short_kernel_bytes = 32 << 20;

inline PlanTuning gpu_tuning(const Runtime& gpu) {
  return {.inputs_in_slots = true,
          .chunk_padding_rows = 0,
          .tile_bytes = gpu.tile_bytes(),
          // With fewer, the parts would be so small that running from device memory is faster.
          .least_tile_slots = 8,
          // Smaller columns let a processor keep more of them at hand. A long kernel hides its waits behind
          // its arithmetic, and so settles for a smaller gain.
          .late_loads = {.allowed = true,
                         .long_kernel_steps = 48,
                         .least_gain_if_short = 150,
                         .least_gain_if_long = 110},
          // With columns across lanes every value passes through device memory. On an H200 that takes about 3
          // ps each time, which counts as 8 here. A sweep's unit of waiting counts as 1 for each kilobyte.
          .mapping = {.most_column_bytes = 256 << 10,
                      .wait_per_kilobyte = 1,
                      .value_across = 10,
                      .value_along = 10,
                      .value_in_slot = 8}};
}

}  // namespace fuse::detail
