// Memory, ordering and timing on an NVIDIA GPU.
#pragma once

#include <cuda_runtime.h>

#include <string>

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/core/runtime.hpp>

#define FUSE_DETAIL_CUDA(call) ::fuse::detail::check_cuda((call), #call)

namespace fuse::detail {

FUSE_DETAIL_SETUP void check_cuda(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // reported here, so that it does not surface again in the user's next call
  refuse({call, " failed: ", cudaGetErrorString(status)});
}

/// Makes a GPU current, and puts back the caller's.
class CurrentGpu {
 public:
  explicit CurrentGpu(int ordinal) : ordinal_(ordinal) {
    FUSE_DETAIL_CUDA(cudaGetDevice(&previous_));
    if (previous_ != ordinal_) FUSE_DETAIL_CUDA(cudaSetDevice(ordinal_));
  }
  CurrentGpu(const CurrentGpu&) = delete;
  CurrentGpu& operator=(const CurrentGpu&) = delete;
  ~CurrentGpu() {
    if (previous_ != ordinal_) cudaSetDevice(previous_);
  }

 private:
  int ordinal_;
  int previous_ = 0;
};

class CudaEvent {
 public:
  CudaEvent() { FUSE_DETAIL_CUDA(cudaEventCreate(&event_)); }
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;
  ~CudaEvent() { cudaEventDestroy(event_); }
  [[nodiscard]] cudaEvent_t get() const { return event_; }

 private:
  cudaEvent_t event_{};
};

class CudaRuntime final : public Runtime {
 public:
  explicit CudaRuntime(int ordinal) : ordinal_(ordinal) {
    FUSE_DETAIL_CUDA(cudaGetDeviceProperties(&properties_, ordinal));
  }

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] const cudaDeviceProp& properties() const { return properties_; }
  [[nodiscard]] bool is_gpu() const override { return true; }
  [[nodiscard]] FUSE_DETAIL_SETUP std::string name() const override { return properties_.name; }

  FUSE_DETAIL_SETUP void* allocate(std::size_t bytes) override {
    const CurrentGpu current(ordinal_);
    void* memory = nullptr;
    const cudaError_t status = bytes > properties_.totalGlobalMem ? cudaErrorMemoryAllocation
                                                                  : cudaMallocAsync(&memory, bytes, stream_);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      refuse({"out of memory: cannot allocate ", bytes, " bytes on ", name()});
    }
    check_cuda(status, "cudaMallocAsync");
    const cudaError_t cleared = cudaMemsetAsync(memory, 0, bytes, stream_);
    if (cleared != cudaSuccess) release(memory);
    check_cuda(cleared, "cudaMemsetAsync");
    return memory;
  }

  // A destructor has nobody to tell. This fails only at exit, or after a fault that the next call reports.
  FUSE_DETAIL_SETUP void release(void* memory) noexcept override {
    try {
      const CurrentGpu current(ordinal_);
      FUSE_DETAIL_CUDA(cudaFreeAsync(memory, stream_));
    } catch (const Error&) {
    }
  }

  // From pageable memory the copy is staged before the call returns.
  FUSE_DETAIL_SETUP void upload(void* to, const void* from, std::size_t bytes) override {
    transfer(to, from, bytes, cudaMemcpyHostToDevice);
  }

  FUSE_DETAIL_SETUP void download(void* to, const void* from, std::size_t bytes) override {
    transfer(to, from, bytes, cudaMemcpyDeviceToHost);
    wait();
  }

  FUSE_DETAIL_SETUP void copy(void* to, const void* from, std::size_t bytes) override {
    transfer(to, from, bytes, cudaMemcpyDeviceToDevice);
  }

  FUSE_DETAIL_SETUP void wait() override {
    const CurrentGpu current(ordinal_);
    FUSE_DETAIL_CUDA(cudaStreamSynchronize(stream_));
  }

  FUSE_DETAIL_SETUP double seconds(void (*work)(const void*), const void* argument) override {
    const CurrentGpu current(ordinal_);
    const CudaEvent start;
    const CudaEvent stop;
    FUSE_DETAIL_CUDA(cudaEventRecord(start.get(), stream_));
    work(argument);
    FUSE_DETAIL_CUDA(cudaEventRecord(stop.get(), stream_));
    FUSE_DETAIL_CUDA(cudaEventSynchronize(stop.get()));
    float milliseconds = 0;
    FUSE_DETAIL_CUDA(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()));
    return 1e-3 * milliseconds;
  }

 private:
  void transfer(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
    if (bytes == 0) return;
    const CurrentGpu current(ordinal_);
    FUSE_DETAIL_CUDA(cudaMemcpyAsync(to, from, bytes, kind, stream_));
  }

  int ordinal_;
  cudaStream_t stream_ = cudaStreamLegacy;
  cudaDeviceProp properties_{};
};

}  // namespace fuse::detail
