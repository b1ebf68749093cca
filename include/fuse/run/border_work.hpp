// Picks the back end for the nodes that ranks share.
#pragma once

#include <cstdint>
#include <memory>

#include <fuse/backends/cpu/border.hpp>

#ifdef __CUDACC__
#include <fuse/backends/cuda/border.cuh>
#endif

namespace fuse::detail {
inline namespace FUSE_DETAIL_COMPILER {

template <class Word>
FUSE_DETAIL_SETUP std::unique_ptr<BorderWork> make_border_work(const Plan& plan, const Kernel& kernel,
                                                               const StageTable& table) {
#ifdef __CUDACC__
  if (plan.grid->device.is_gpu()) return std::make_unique<CudaBorder<Word>>(plan, kernel, table);
#endif
  return std::make_unique<CpuBorder>(plan, kernel, table);
}

template <bool Needed>
constexpr decltype(StageTable::make_border_work) border_work_maker() {
  if constexpr (Needed) {
    return &make_border_work<std::uint32_t>;
  } else {
    return nullptr;
  }
}

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace fuse::detail
