// Sizes a kernel for a GPU and launches it.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include <fuse/backends/cuda/interpreter/packed_plan.hpp>
#include <fuse/backends/cuda/tile_shape.hpp>
#include <fuse/device/cuda_runtime.cuh>
#include <fuse/core/held_exceptions.hpp>

namespace fuse::detail {

/// All that CUDA is given for one launch.
struct KernelCall {
  const void* function = nullptr;
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes = 0;
  /// Whether the kernel was compiled to wait by itself for the one before it.
  bool starts_early = false;
  KernelArgument argument;

  FUSE_DETAIL_HOT void launch(const CudaRuntime& runtime) {
    void* arguments[] = {&argument};
    cudaLaunchAttribute overlap{};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    runtime.queue().add([&](cudaStream_t stream) {
      const cudaLaunchConfig_t launch{blocks, threads,  shared_bytes,
                                      stream, &overlap, starts_early ? 1U : 0U};
      FUSE_DETAIL_CUDA(cudaLaunchKernelExC(&launch, function, arguments));
    });
  }
};

class CudaLaunch {
 public:
  FUSE_DETAIL_SETUP CudaLaunch(const Plan& plan, const Kernel& kernel, const StageTable& table)
      : grid_(*plan.grid),
        runtime_(static_cast<CudaRuntime&>(*grid_.runtime())),
        packed_(plan, kernel, table),
        bytes_moved_(kernel.bytes_moved()) {
    const HeldExceptions held;
    const CurrentGpu current(runtime_.ordinal());
    fit(table.on_chip_kernel, kernel);
    if (!tile.on_chip) {
      function_ = table.off_chip_kernel;
      registers = attributes().numRegs;
    }
    packed_.header.column_stride = tile.column_stride;
    packed_.header.tile_places = tile.places;
  }

  /// Does all that `run` needs but the launch.
  FUSE_DETAIL_SETUP void get_ready() {
    const int plan_bytes = packed_.bytes.size();
    plan_ = Buffer(grid_.runtime(), plan_bytes > KernelArgument::capacity ? plan_bytes : 0);
    scratch_ = Buffer(grid_.runtime(), tile.on_chip ? 0 : static_cast<std::size_t>(blocks() * block_bytes()));
    call_ = std::make_unique<KernelCall>();
    call_->function = function_;
    call_->starts_early = starts_early_;
    call_->blocks = static_cast<unsigned>(blocks());
    call_->threads = dim3(tile.lanes, tile.columns);
    call_->shared_bytes = tile.on_chip ? block_bytes() : 0;
    call_->argument.header = packed_.header;
    call_->argument.plan_in_memory = plan_.data();
    call_->argument.scratch_in_memory = scratch_.data();
    if (plan_.data() == nullptr) {
      std::memcpy(call_->argument.bytes, packed_.bytes.begin(), plan_bytes);
    } else {
      runtime_.upload(plan_.data(), packed_.bytes.begin(), plan_bytes);
    }
  }

  void run(FailureTicket ticket) {
    call_->argument.header.ticket = ticket;
    call_->launch(runtime_);
  }

  [[nodiscard]] const KernelCall& call() const { return *call_; }
  [[nodiscard]] const List<PackedPlan::Constants>& constants() const { return packed_.constants; }

  /// The shared memory of one block, or its scratch in device memory.
  [[nodiscard]] std::int64_t block_bytes() const {
    return tile.scratch_bytes(packed_.header.profile_bytes + (tile.on_chip ? packed_.bytes.size() : 0));
  }

  TileShape tile;
  int registers = 0;

 private:
  /// On an H100, times change by 2% between 40 and 160.
  static constexpr int traffic_per_start_up_byte = 120;

  [[nodiscard]] cudaFuncAttributes attributes() const {
    cudaFuncAttributes found{};
    FUSE_DETAIL_CUDA(cudaFuncGetAttributes(&found, function_));
    return found;
  }

  FUSE_DETAIL_SETUP void fit(const void* function, const Kernel& kernel) {
    function_ = function;
    const cudaDeviceProp& gpu = runtime_.properties();
    const cudaFuncAttributes attributes = this->attributes();
    const int most_shared = static_cast<int>(gpu.sharedMemPerBlockOptin - attributes.sharedSizeBytes);
    // Always the most, so that two threads that launch one kernel cannot undo each other's setting.
    if (attributes.maxDynamicSharedSizeBytes < most_shared) {
      FUSE_DETAIL_CUDA(
          cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared));
    }
    registers = attributes.numRegs;
    // Before CUDA 12.3 such a launch could not be captured into a graph.
    starts_early_ = CUDART_VERSION >= 12030 && attributes.ptxVersion >= 90;
    // Registers are dealt out to warps in eights, from each of a processor's four partitions.
    const int by_registers =
        gpu.regsPerMultiprocessor / 4 / (round_up(registers, 8) * warp_size) * 4 * warp_size;
    const GpuLimits limits{
        most_shared, static_cast<int>(gpu.sharedMemPerMultiprocessor),
        by_registers < gpu.maxThreadsPerMultiProcessor ? by_registers : gpu.maxThreadsPerMultiProcessor};
    ColumnWork work = work_of(kernel, grid_.rows(Place::faces), chunk_width(grid_.real));
    work.moves_across = packed_.moves_across;
    tile = choose_tile(limits, work, kernel.column_bytes, kernel.profile_bytes + packed_.bytes.size(),
                       size_of(grid_.real));
  }

  // A block takes enough tiles in turn to repay loading the plan and the profiles. It takes no more, because
  // its warps drift apart as they go, and memory serves them fastest while they read neighbouring columns
  // together.
  [[nodiscard]] std::int64_t blocks() const {
    const std::int64_t tiles = (std::int64_t{packed_.header.places} + tile.places - 1) / tile.places;
    const std::int64_t resident =
        std::int64_t{tile.blocks_per_processor} * runtime_.properties().multiProcessorCount;
    const std::int64_t start_up_bytes = std::int64_t{packed_.bytes.size()} + packed_.header.profile_bytes;
    const std::int64_t repaying = 1 + bytes_moved_ / (traffic_per_start_up_byte * start_up_bytes);
    const std::int64_t wanted = tile.on_chip ? round_up(repaying, resident) : resident;
    return tiles < wanted ? tiles : wanted;
  }

  const GridData& grid_;
  CudaRuntime& runtime_;
  PackedPlan packed_;
  std::int64_t bytes_moved_;
  const void* function_ = nullptr;
  bool starts_early_ = false;
  Buffer plan_;
  Buffer scratch_;
  std::unique_ptr<KernelCall> call_;
};

}  // namespace fuse::detail
