// Helps to call CUDA: checks the status of each call, and makes the right GPU current.
#pragma once

#include <cuda_runtime.h>
#include <dlfcn.h>

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>

#define FUSE_DETAIL_CUDA(call) ::fuse::detail::check_cuda((call), #call)

namespace fuse::detail {

FUSE_DETAIL_SETUP void check_cuda(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // This clears the error, so that it does not surface again in the user's next call.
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

/// Makes a GPU current for as long as it lives, and then restores the caller's GPU, if that one was in use.
///
/// A thread that never chose a GPU is on GPU 0. Going back there would create a context, which fails if
/// another rank has that GPU to itself, so such a thread stays on the new GPU.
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

/// While any stream is captured into a graph, CUDA by default forbids freeing memory, even on other streams.
/// This lifts that rule in the calling thread for as long as it lives.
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
