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
  CudaRuntime(int ordinal, cudaStream_t stream, bool unified)
      : ordinal_(ordinal), stream_(stream), unified_(unified) {
    FUSE_DETAIL_CUDA(cudaGetDeviceProperties(&properties_, ordinal));
    if (unified && properties_.concurrentManagedAccess == 0)
      refuse({name(), " cannot share unified memory with the host while it runs"});
  }

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] const cudaDeviceProp& properties() const { return properties_; }
  [[nodiscard]] bool is_gpu() const override { return true; }
  /// Less some room for the plan and the profiles.
  [[nodiscard]] int tile_bytes() const override {
    return static_cast<int>(properties_.sharedMemPerBlockOptin) - (12 << 10);
  }
  [[nodiscard]] FUSE_DETAIL_SETUP std::string name() const final { return properties_.name; }

  FUSE_DETAIL_SETUP void* allocate(std::size_t bytes, Purpose purpose) override {
    refuse_capture("allocate memory");
    const CurrentGpu current(ordinal_);
    void* memory = nullptr;
    cudaError_t status = cudaErrorMemoryAllocation;
    if (is_unified(purpose)) {
      status = cudaMallocManaged(&memory, bytes);
    } else if (bytes <= properties_.totalGlobalMem) {
      status = cudaMallocAsync(&memory, bytes, stream_);
    }
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      refuse({"out of memory: cannot allocate ", bytes, " bytes on ", name()});
    }
    check_cuda(status, "allocating memory");
    const cudaError_t cleared = cudaMemsetAsync(memory, 0, bytes, stream_);
    if (cleared != cudaSuccess) release(memory, purpose);
    check_cuda(cleared, "cudaMemsetAsync");
    return memory;
  }

  // A destructor has nobody to tell. This fails only at exit, or after a fault that the next call reports.
  FUSE_DETAIL_SETUP void release(void* memory, Purpose purpose) noexcept override {
    try {
      const CurrentGpu current(ordinal_);
      // Unified memory cannot be freed in a stream's order.
      if (is_unified(purpose)) FUSE_DETAIL_CUDA(cudaStreamSynchronize(stream_));
      FUSE_DETAIL_CUDA(is_unified(purpose) ? cudaFree(memory) : cudaFreeAsync(memory, stream_));
    } catch (const Error&) {
    }
  }

  // From pageable memory the copy is staged before the call returns.
  FUSE_DETAIL_SETUP void upload(void* to, const void* from, std::size_t bytes) override {
    refuse_capture("copy from the host");
    transfer(to, from, bytes);
  }

  FUSE_DETAIL_SETUP void download(void* to, const void* from, std::size_t bytes) override {
    refuse_capture("copy to the host");
    transfer(to, from, bytes);
    wait();
  }

  FUSE_DETAIL_SETUP void copy(void* to, const void* from, std::size_t bytes) override {
    transfer(to, from, bytes);
  }

  FUSE_DETAIL_SETUP void copy_strided(const StridedCopy& copy) override {
    refuse_capture("copy to or from the host");
    const CurrentGpu current(ordinal_);
    FUSE_DETAIL_CUDA(cudaMemcpy2DAsync(copy.to, copy.to_pitch, copy.from, copy.from_pitch, copy.bytes,
                                       copy.count, cudaMemcpyDefault, stream_));
  }

  [[nodiscard]] FUSE_DETAIL_SETUP bool reaches(const void* memory) const override {
    const cudaPointerAttributes found = attributes_of(memory);
    return found.type == cudaMemoryTypeManaged ||
           (found.type == cudaMemoryTypeDevice && found.device == ordinal_);
  }

  [[nodiscard]] FUSE_DETAIL_SETUP bool capturing() const override {
    if (stream_ == cudaStreamLegacy) return false;
    cudaStreamCaptureStatus status{};
    FUSE_DETAIL_CUDA(cudaStreamIsCapturing(stream_, &status));
    return status != cudaStreamCaptureStatusNone;
  }

  FUSE_DETAIL_SETUP void prefetch(const void* memory, std::size_t bytes, bool to_host) override {
    if (bytes == 0 || attributes_of(memory).type != cudaMemoryTypeManaged) return;
    const CurrentGpu current(ordinal_);
#if CUDART_VERSION >= 13000
    cudaMemLocation place{};
    place.type = to_host ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
    place.id = to_host ? 0 : ordinal_;
    FUSE_DETAIL_CUDA(cudaMemPrefetchAsync(memory, bytes, place, 0, stream_));
#else
    FUSE_DETAIL_CUDA(cudaMemPrefetchAsync(memory, bytes, to_host ? cudaCpuDeviceId : ordinal_, stream_));
#endif
  }

  FUSE_DETAIL_SETUP void wait() override {
    refuse_capture("wait for the GPU");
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
  [[nodiscard]] bool is_unified(Purpose purpose) const { return unified_ && purpose == Purpose::field; }

  static cudaPointerAttributes attributes_of(const void* memory) {
    cudaPointerAttributes found{};
    FUSE_DETAIL_CUDA(cudaPointerGetAttributes(&found, memory));
    return found;
  }

  /// A graph would keep the address of memory that is gone when it runs.
  FUSE_DETAIL_SETUP void refuse_capture(const char* action) const {
    if (capturing())
      refuse({"fuse cannot ", action,
              " while its stream is captured into a graph; make fields, set parameters and call prepare "
              "before the capture"});
  }

  void transfer(void* to, const void* from, std::size_t bytes) {
    if (bytes == 0) return;
    const CurrentGpu current(ordinal_);
    FUSE_DETAIL_CUDA(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_));
  }

  int ordinal_;
  cudaStream_t stream_;
  bool unified_;
  cudaDeviceProp properties_{};
};

}  // namespace fuse::detail
