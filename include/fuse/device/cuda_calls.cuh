// Checked calls of CUDA, on the right GPU.
#pragma once

#include <cuda_runtime.h>
#include <dlfcn.h>

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>

#define FUSE_DETAIL_CUDA(call) ::fuse::detail::check_cuda((call), #call)

namespace fuse::detail {

FUSE_DETAIL_SETUP void check_cuda(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // reported here, so that it does not surface again in the user's next call
  refuse({call, " failed: ", cudaGetErrorString(status)});
}

/// Whether this process has started to use a GPU. Only the driver can say so without starting to use it.
FUSE_DETAIL_SETUP bool has_context(int ordinal) {
  static const auto state_of = reinterpret_cast<int (*)(int, unsigned*, int*)>(
      dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuDevicePrimaryCtxGetState"));
  unsigned flags = 0;
  int active = 0;
  if (state_of == nullptr || state_of(ordinal, &flags, &active) != 0)
    refuse({"the CUDA driver cannot say whether GPU ", ordinal, " is in use"});
  return active != 0;
}

/// Makes a GPU current, and puts back the caller's. A thread that never chose one is on GPU 0, and going back
/// there would create a context, which fails if another rank has that GPU to itself. Such a thread stays.
class CurrentGpu {
 public:
  explicit CurrentGpu(int ordinal) {
    FUSE_DETAIL_CUDA(cudaGetDevice(&previous_));
    if (previous_ == ordinal) return;
    goes_back_ = has_context(previous_);
    FUSE_DETAIL_CUDA(cudaSetDevice(ordinal));
  }
  CurrentGpu(const CurrentGpu&) = delete;
  CurrentGpu& operator=(const CurrentGpu&) = delete;
  ~CurrentGpu() {
    if (goes_back_) cudaSetDevice(previous_);
  }

 private:
  int previous_ = 0;
  bool goes_back_ = false;
};

/// While any stream is captured, CUDA by default forbids freeing memory even on the others.
class RelaxedCapture {
 public:
  RelaxedCapture() { FUSE_DETAIL_CUDA(cudaThreadExchangeStreamCaptureMode(&mode_)); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

class CudaEvent {
 public:
  explicit CudaEvent(unsigned flags = cudaEventDefault) {
    FUSE_DETAIL_CUDA(cudaEventCreateWithFlags(&event_, flags));
  }
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;
  ~CudaEvent() { cudaEventDestroy(event_); }
  [[nodiscard]] cudaEvent_t get() const { return event_; }

 private:
  cudaEvent_t event_{};
};

}  // namespace fuse::detail
