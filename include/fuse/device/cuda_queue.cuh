// Keeps a GPU's work in one order, whichever thread asks for it.
#pragma once

#include <cuda_runtime.h>

#include <mutex>
#include <optional>

#include <fuse/device/cuda_calls.cuh>

namespace fuse::detail {

class CudaQueue {
 public:
  CudaQueue(int ordinal, cudaStream_t stream) : ordinal_(ordinal), stream_(stream) {}

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }

  [[nodiscard]] FUSE_DETAIL_SETUP bool capturing() const {
    if (stream_ == cudaStreamLegacy) return false;
    const CurrentGpu current(ordinal_);
    cudaStreamCaptureStatus status{};
    FUSE_DETAIL_CUDA(cudaStreamIsCapturing(stream_, &status));
    return status != cudaStreamCaptureStatusNone;
  }

  /// Whether a graph capture keeps work from running on this queue now. The legacy stream is also blocked
  /// while a stream that it waits for is captured. If the queue's own stream is captured, `graph` is set to
  /// the graph that it goes into.
  [[nodiscard]] FUSE_DETAIL_SETUP bool is_blocked(cudaGraph_t* graph = nullptr) const {
    const CurrentGpu current(ordinal_);
    cudaStreamCaptureStatus status{};
    cudaGraph_t found = nullptr;
    const cudaError_t result = cudaStreamGetCaptureInfo(stream_, &status, nullptr, &found);
    if (result != cudaSuccess) {
      // Any other error is a fault of the device, which the next call reports.
      cudaGetLastError();
      return result == cudaErrorStreamCaptureImplicit;
    }
    if (graph != nullptr && status == cudaStreamCaptureStatusActive) *graph = found;
    return status != cudaStreamCaptureStatusNone;
  }

  /// Calls `work(stream)` with the GPU current. All queued work goes through this function.
  template <class Work>
  void add(const Work& work) const {
    const CurrentGpu current(ordinal_);
    if (stream_ != cudaStreamPerThread || capturing()) return work(stream_);
    // cudaStreamPerThread names a different stream in each thread. Memory is freed and lent out on the
    // assumption that all work has one order, so an event makes each of those streams wait for the latest
    // work on the others.
    const std::lock_guard lock(mutex_);
    if (!latest_) latest_.emplace(cudaEventDisableTiming);
    FUSE_DETAIL_CUDA(cudaStreamWaitEvent(stream_, latest_->get()));
    work(stream_);
    FUSE_DETAIL_CUDA(cudaEventRecord(latest_->get(), stream_));
  }

  FUSE_DETAIL_SETUP void wait() const {
    const CurrentGpu current(ordinal_);
    add([](cudaStream_t /*stream*/) {});
    FUSE_DETAIL_CUDA(cudaStreamSynchronize(stream_));
  }

  /// Launches a kernel. Unlike `<<<...>>>`, this checks the launch's own status, and not one that an earlier
  /// call left behind.
  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), dim3 blocks, dim3 threads, const Arguments&... arguments) const {
    add([&](cudaStream_t stream) {
      const cudaLaunchConfig_t shape{blocks, threads, 0, stream, nullptr, 0};
      FUSE_DETAIL_CUDA(cudaLaunchKernelEx(&shape, kernel, arguments...));
    });
  }

 private:
  int ordinal_;
  cudaStream_t stream_;
  mutable std::mutex mutex_;
  mutable std::optional<CudaEvent> latest_;
};

}  // namespace fuse::detail
