// A few launches as a CUDA graph, which costs the host less than a single one of them does.
#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <type_traits>

#include <fuse/backends/cuda/launch.cuh>

namespace fuse::detail {

class LaunchGraph {
 public:
  LaunchGraph() = default;

  FUSE_DETAIL_SETUP LaunchGraph(const CudaRuntime& runtime, const List<CudaLaunch>& launches) {
    const CurrentGpu current(runtime.ordinal());
    cudaGraph_t graph = nullptr;
    FUSE_DETAIL_CUDA(cudaGraphCreate(&graph, 0));
    const std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> owner(graph, &cudaGraphDestroy);
    cudaGraphNode_t last = nullptr;
    for (const CudaLaunch& launch : launches) {
      const KernelCall& call = launch.call();
      void* arguments[] = {const_cast<KernelArgument*>(&call.argument)};
      const cudaKernelNodeParams kernel{const_cast<void*>(call.function),         call.blocks, call.threads,
                                        static_cast<unsigned>(call.shared_bytes), arguments,   nullptr};
      const cudaGraphNode_t before = last;
      FUSE_DETAIL_CUDA(cudaGraphAddKernelNode(&last, graph, &before, before == nullptr ? 0 : 1, &kernel));
    }
    cudaGraphExec_t ready = nullptr;
    FUSE_DETAIL_CUDA(cudaGraphInstantiateWithFlags(&ready, graph, 0));
    ready_.reset(ready);
  }

  /// Returns false if there is no graph, or if the stream is itself being captured into one.
  [[nodiscard]] bool launch(const CudaRuntime& runtime) const {
    if (!ready_ || runtime.capturing()) return false;
    runtime.queue().add(
        [&](cudaStream_t stream) { FUSE_DETAIL_CUDA(cudaGraphLaunch(ready_.get(), stream)); });
    return true;
  }

 private:
  // CUDA lets a launch that is still queued finish. A destructor has nobody to tell of a failure.
  std::unique_ptr<CUgraphExec_st, decltype(&cudaGraphExecDestroy)> ready_{nullptr, &cudaGraphExecDestroy};
};

}  // namespace fuse::detail
