// Marks ranges in the timeline of a profiler. NVTX is all headers, and compiling it would add an eighth to
// the time of a small CUDA file. So the compiled library holds it.
#pragma once

#include <fuse/core/macros.hpp>

namespace fuse::detail {

void begin_nvtx_range(const char* name);
void end_nvtx_range();

}  // namespace fuse::detail

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/backends/cuda/profile_ranges.ipp>
#endif
