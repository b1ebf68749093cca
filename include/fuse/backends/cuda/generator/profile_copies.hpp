// Chooses the profiles that a block copies into its shared memory. A read from there needs no instructions
// for its address, where one from device memory needs two or three.
#pragma once

#include <vector>

#include <fuse/backends/cuda/generator/tuning.hpp>

namespace fuse::detail::generator {

struct ProfileCopies {
  FUSE_DETAIL_SETUP explicit ProfileCopies(const Outline& outline) : offsets(outline.arrays.size(), none) {
    std::vector<int> reads(outline.values.size());
    for (const OutlineStep& step : outline.steps) {
      for (const int value : step.inputs) ++reads[value];
    }
    for (const OutlineStep& step : outline.steps) {
      if (step.kind != StepKind::fetch || offsets[step.array] != none) continue;
      const OutlineArray& array = outline.arrays[step.array];
      const bool can_copy = array.shape.profile && array.shape.has_levels() && array.shape.width == 1 &&
                            !array.written && !array.is_view;
      if (!can_copy || !pays_to_copy_profile(outline, reads[step.outputs[0]]) ||
          bytes + array.column_bytes > most_profile_bytes)
        continue;
      offsets[step.array] = bytes;
      bytes += round_up(array.column_bytes, bank_bytes);
    }
  }

  /// For each array, the place of its copy in shared memory, or `none`.
  std::vector<int> offsets;
  int bytes = 0;
};

}  // namespace fuse::detail::generator
