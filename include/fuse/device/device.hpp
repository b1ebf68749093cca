// The devices that a grid can live on.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/device/cpu_runtime.hpp>
#include <fuse/device/runtime.hpp>

#ifdef __CUDACC__
#include <fuse/device/cuda_runtime.cuh>
#endif

struct CUstream_st;  // NOLINT(readability-identifier-naming): what a cudaStream_t points to

namespace fuse {

namespace detail {
/// Gives the rest of the library access to the private parts of the public handles, such as `Grid` and
/// `Field`.
struct Access {
  template <class Handle>
  static const auto& inside(const Handle& handle) {
    return handle.inside_;
  }
  template <class Handle, class... Parts>
  static Handle make(Parts&&... parts) {
    return Handle(std::forward<Parts>(parts)...);
  }
};
}  // namespace detail

/// A device stores fields and runs kernels. `cpu()`, `gpu()` and `best_device()` make one.
class Device {
 public:
  [[nodiscard]] bool is_gpu() const { return inside_->is_gpu(); }
  [[nodiscard]] std::string name() const { return inside_->name(); }

 private:
  friend detail::Access;
  explicit Device(std::shared_ptr<detail::Runtime> runtime) : inside_(std::move(runtime)) {}
  std::shared_ptr<detail::Runtime> inside_;
};

struct GpuOptions {
  /// All work is queued on this stream, or on CUDA's legacy default stream if it is null. The stream must
  /// outlive the device's grids and fields.
  CUstream_st* stream = nullptr;
  /// Puts fields in unified memory, which the host can read and write without a copy.
  bool unified_memory = false;
};

/// The host, with as many threads as OpenMP offers.
Device cpu();

inline namespace FUSE_DETAIL_COMPILER {

/// How many GPUs the calling file can use: none unless nvcc compiled it.
inline int gpu_count() {
#ifdef __CUDACC__
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess) return count;
  cudaGetLastError();  // There is no driver or no card. This clears the error.
#endif
  return 0;
}

/// The GPU that CUDA numbers `ordinal`. Throws if there is no such GPU, or if nvcc did not compile the
/// calling file.
inline Device gpu(int ordinal = 0, [[maybe_unused]] const GpuOptions& options = {}) {
#ifdef __CUDACC__
  int count = 0;
  detail::check_cuda(cudaGetDeviceCount(&count),
                     detail::text({"gpu(", ordinal, "): looking for a GPU"}).c_str());
  if (ordinal < 0 || ordinal >= count)
    detail::refuse({"gpu(", ordinal, "): GPUs are numbered 0 to ", count - 1});
  return detail::Access::make<Device>(std::make_shared<detail::CudaRuntime>(
      ordinal, options.stream == nullptr ? cudaStreamLegacy : options.stream, options.unified_memory));
#else
  detail::refuse({"gpu(", ordinal, "): this file was compiled without CUDA; compile it with nvcc"});
#endif
}

/// The first GPU if there is one, else the CPU.
inline Device best_device() { return gpu_count() > 0 ? gpu() : cpu(); }

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace fuse

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/device/device.ipp>
#endif
