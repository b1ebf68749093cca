// The CUDA calls behind launcher.hpp.
#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <span>
#include <string>

#include <fuse/backends/cuda/launcher.hpp>
#include <fuse/backends/cuda/profile_ranges.hpp>
#include <fuse/device/cuda_runtime.cuh>

namespace fuse::detail {

inline const CudaRuntime& as_cuda(const Runtime& gpu) { return static_cast<const CudaRuntime&>(gpu); }

class CudaLaunchGraph final : public LaunchGraph {
 public:
  CudaLaunchGraph(const Runtime& gpu, std::span<const KernelCall* const> calls) {
    const CurrentGpu current(as_cuda(gpu).ordinal());
    cudaGraph_t graph = nullptr;
    FUSE_DETAIL_CUDA(cudaGraphCreate(&graph, 0));
    const std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> owner(graph, &cudaGraphDestroy);
    cudaGraphNode_t last = nullptr;
    for (const KernelCall* call : calls) {
      void* arguments[] = {const_cast<KernelArgument*>(&call->argument)};
      const cudaKernelNodeParams kernel{
          const_cast<void*>(call->function),         call->blocks, dim3(call->lanes, call->columns),
          static_cast<unsigned>(call->shared_bytes), arguments,    nullptr};
      const cudaGraphNode_t before = last;
      FUSE_DETAIL_CUDA(cudaGraphAddKernelNode(&last, graph, &before, before == nullptr ? 0 : 1, &kernel));
    }
    cudaGraphExec_t ready = nullptr;
    FUSE_DETAIL_CUDA(cudaGraphInstantiateWithFlags(&ready, graph, 0));
    ready_.reset(ready);
  }

  void launch(const Runtime& gpu) const override {
    as_cuda(gpu).queue().add(
        [&](cudaStream_t stream) { FUSE_DETAIL_CUDA(cudaGraphLaunch(ready_.get(), stream)); });
  }

 private:
  // CUDA lets a launch that is still queued finish. A destructor has nobody to tell of a failure.
  std::unique_ptr<CUgraphExec_st, decltype(&cudaGraphExecDestroy)> ready_{nullptr, &cudaGraphExecDestroy};
};

class CudaLauncher final : public GpuLauncher {
 public:
  [[nodiscard]] int ordinal_of(const Runtime& gpu) const override { return as_cuda(gpu).ordinal(); }

  [[nodiscard]] int architecture_of(const Runtime& gpu) const override {
    return 10 * as_cuda(gpu).properties().major + as_cuda(gpu).properties().minor;
  }

  [[nodiscard]] std::string why_no_loader() const override {
    return CUDART_VERSION >= 12080
               ? ""
               : "loading a kernel needs a program that was built with CUDA 12.8 or later";
  }

  [[nodiscard]] const void* load([[maybe_unused]] const Runtime& gpu,
                                 [[maybe_unused]] const KernelImage& image) const override {
#if CUDART_VERSION >= 12080
    cudaKernel_t kernel = nullptr;
    const CurrentGpu current(ordinal_of(gpu));
    // A kernel's first call may be captured into a graph, and loading is no part of that.
    const RelaxedCapture relaxed;
    cudaLibrary_t library = nullptr;
    FUSE_DETAIL_CUDA(
        cudaLibraryLoadData(&library, image.cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    FUSE_DETAIL_CUDA(cudaLibraryGetKernel(&kernel, library, image.name.c_str()));
    return kernel;
#else
    return nullptr;
#endif
  }

  [[nodiscard]] KernelLimits limits_of(const Runtime& gpu, const void* kernel) const override {
    const CurrentGpu current(ordinal_of(gpu));
    const cudaDeviceProp& card = as_cuda(gpu).properties();
    cudaFuncAttributes attributes{};
    FUSE_DETAIL_CUDA(cudaFuncGetAttributes(&attributes, kernel));
    const int most_shared = static_cast<int>(card.sharedMemPerBlockOptin - attributes.sharedSizeBytes);
    // It is always set to the most, so that two threads that launch one kernel cannot undo each other's
    // setting.
    if (attributes.maxDynamicSharedSizeBytes < most_shared)
      FUSE_DETAIL_CUDA(
          cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared));
    // Registers are dealt out to warps in eights, from each of a processor's four partitions.
    const int by_registers =
        card.regsPerMultiprocessor / 4 / (round_up(attributes.numRegs, 8) * warp_size) * 4 * warp_size;
    const int most_threads = card.maxThreadsPerMultiProcessor;
    return {.shared_per_block = most_shared,
            .shared_per_processor = static_cast<int>(card.sharedMemPerMultiprocessor),
            .threads_per_processor = by_registers < most_threads ? by_registers : most_threads,
            .processors = card.multiProcessorCount,
            .registers = attributes.numRegs,
            // Before CUDA 12.3 such a launch could not be captured into a graph.
            .starts_early = CUDART_VERSION >= 12030 && attributes.ptxVersion >= 90,
            .memory_bytes = card.totalGlobalMem};
  }

  void launch(const Runtime& gpu, const KernelCall& call) const override {
    void* arguments[] = {const_cast<KernelArgument*>(&call.argument)};
    cudaLaunchAttribute overlap{};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    as_cuda(gpu).queue().add([&](cudaStream_t stream) {
      const cudaLaunchConfig_t shape{call.blocks, dim3(call.lanes, call.columns), call.shared_bytes, stream,
                                     &overlap,    call.starts_early ? 1U : 0U};
      FUSE_DETAIL_CUDA(cudaLaunchKernelExC(&shape, call.function, arguments));
    });
  }

  [[nodiscard]] std::unique_ptr<LaunchGraph> make_graph(
      const Runtime& gpu, std::span<const KernelCall* const> calls) const override {
    return std::make_unique<CudaLaunchGraph>(gpu, calls);
  }

  void begin_profile_range(const char* name) const override { begin_nvtx_range(name); }
  void end_profile_range() const override { end_nvtx_range(); }
};

inline constexpr CudaLauncher cuda_launcher;

}  // namespace fuse::detail
