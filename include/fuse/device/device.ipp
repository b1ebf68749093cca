// The definitions of device.hpp that are the same for all compilers.
#pragma once

#include <memory>

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/device/cpu_runtime.hpp>
#include <fuse/device/device.hpp>

namespace fuse {

FUSE_DETAIL_ONCE Device cpu() try {
  return detail::Access::make<Device>(std::make_shared<detail::CpuRuntime>());
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse
