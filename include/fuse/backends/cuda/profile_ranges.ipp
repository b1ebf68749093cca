// The definitions of profile_ranges.hpp. They do nothing if the compiler does not see the CUDA Toolkit.
#pragma once

#include <fuse/backends/cuda/profile_ranges.hpp>

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define FUSE_DETAIL_NVTX(call) call
#else
#define FUSE_DETAIL_NVTX(call)
#endif

namespace fuse::detail {

FUSE_DETAIL_ONCE void begin_nvtx_range([[maybe_unused]] const char* name) {
  FUSE_DETAIL_NVTX(nvtxRangePushA(name));
}

FUSE_DETAIL_ONCE void end_nvtx_range() { FUSE_DETAIL_NVTX(nvtxRangePop()); }

}  // namespace fuse::detail
