// Puts off freeing the memory that is released during a graph capture.
//
// Nothing can be freed during a capture, and the graph may use the memory at every launch. The first
// allocation, release or wait after the graph has been destroyed therefore frees it.
#pragma once

#include <cuda_runtime.h>

#include <atomic>
#include <list>
#include <mutex>

#include <fuse/device/cuda_queue.cuh>
#include <fuse/device/runtime.hpp>

namespace fuse::detail {

class DeferredDisposals {
 public:
  /// The process has one list of disposals, which is never destroyed, since a graph can outlive a device.
  static DeferredDisposals& all() {
    static DeferredDisposals& disposals = *new DeferredDisposals;
    return disposals;
  }

  /// Takes the disposal over if a capture keeps `queue` from being used now, and returns whether it did.
  FUSE_DETAIL_SETUP bool defer(const CudaQueue& queue, Disposal disposal) {
    const CurrentGpu current(queue.ordinal());
    cudaGraph_t graph = nullptr;
    if (!queue.is_blocked(&graph)) return false;
    const std::lock_guard lock(mutex_);
    Entry& entry = entries_.emplace_back();
    entry.ordinal = queue.ordinal();
    entry.stream = queue.stream();
    entry.disposal = disposal;
    entry.in_graph = graph != nullptr;
    ++count_;
    if (graph == nullptr) return true;
    // CUDA calls this function once the graph, its copies and their launches are gone. The function must not
    // call CUDA itself.
    const cudaHostFn_t let_go = [](void* held) { static_cast<Entry*>(held)->in_graph = false; };
    cudaUserObject_t object{};
    FUSE_DETAIL_CUDA(cudaUserObjectCreate(&object, &entry, let_go, 1, cudaUserObjectNoDestructorSync));
    FUSE_DETAIL_CUDA(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
    return true;
  }

  /// Runs the disposals whose memory is no longer in use. `queue` must be the queue of `runtime`.
  FUSE_DETAIL_SETUP void collect(const CudaQueue& queue, Runtime& runtime) {
    if (count_ == 0) return;
    const CurrentGpu current(queue.ordinal());
    const RelaxedCapture relaxed;
    if (queue.is_blocked()) return;
    std::list<Entry> ready;
    {
      const std::lock_guard lock(mutex_);
      for (auto next = entries_.begin(); next != entries_.end();) {
        const auto entry = next++;
        if (entry->ordinal != queue.ordinal()) continue;
        // The stream may be destroyed before the graph is. After this one wait, any other stream can free the
        // memory.
        if (entry->stream == queue.stream()) {
          queue.wait();
          entry->stream = nullptr;
        }
        if (entry->stream == nullptr && !entry->in_graph) ready.splice(ready.end(), entries_, entry);
      }
      count_ = entries_.size();
    }
    for (const Entry& entry : ready) entry.disposal.run(runtime, entry.disposal.thing);
  }

 private:
  struct Entry {
    int ordinal = 0;
    /// The stream on which work that uses the memory may be queued, or null if no such work is left.
    cudaStream_t stream = nullptr;
    Disposal disposal{};
    std::atomic<bool> in_graph{false};
  };

  std::mutex mutex_;
  std::list<Entry> entries_;
  std::atomic<std::size_t> count_{0};
};

}  // namespace fuse::detail
