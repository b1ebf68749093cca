// Marks a call in the timeline of a profiler.
#pragma once

#include <string>

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define FUSE_DETAIL_NVTX(call) call
#else
#define FUSE_DETAIL_NVTX(call)
#endif

namespace fuse::detail {

class ProfileRange {
 public:
  explicit ProfileRange([[maybe_unused]] const std::string& name) {
    FUSE_DETAIL_NVTX(nvtxRangePushA(name.c_str()));
  }
  ProfileRange(const ProfileRange&) = delete;
  ProfileRange& operator=(const ProfileRange&) = delete;
  ~ProfileRange() { FUSE_DETAIL_NVTX(nvtxRangePop()); }
};

}  // namespace fuse::detail
