// Sizes a kernel for a GPU and launches it.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include <fuse/backends/cuda/packed_plan.hpp>
#include <fuse/backends/cuda/tile_shape.hpp>
#include <fuse/core/cuda_runtime.cuh>

namespace fuse::detail {

class CudaLaunch {
 public:
  FUSE_DETAIL_SETUP CudaLaunch(const Plan& plan, const Kernel& kernel, const StageTable& table)
      : grid_(*plan.grid), runtime_(static_cast<CudaRuntime&>(*grid_.runtime())), packed_(plan, kernel, table) {
    const CurrentGpu current(runtime_.ordinal());
    const bool small = packed_.bytes.size() <= InlinePlan::capacity;
    fit(small ? table.on_chip_kernel : table.general_kernel, kernel);
    if (small && !tile.on_chip) fit(table.general_kernel, kernel);
    plan_is_argument = small && tile.on_chip;
    packed_.header.column_stride = tile.column_stride;
  }

  FUSE_DETAIL_SETUP void run(FailureTicket ticket) {
    const CurrentGpu current(runtime_.ordinal());
    packed_.header.ticket = ticket;
    if (plan_is_argument) {
      InlinePlan argument{.header = packed_.header, .bytes = {}};
      std::memcpy(argument.bytes, packed_.bytes.begin(), packed_.bytes.size());
      return launch(&argument);
    }
    const Buffer plan(grid_.runtime(), packed_.bytes.size());
    runtime_.upload(plan.data(), packed_.bytes.begin(), packed_.bytes.size());
    const Buffer scratch(grid_.runtime(), tile.on_chip ? 0 : static_cast<std::size_t>(blocks() * block_bytes()));
    PlanInMemory argument{packed_.header, plan.data(), scratch.data()};
    launch(&argument);
  }

  /// The scratch of one block.
  [[nodiscard]] std::int64_t block_bytes() const { return tile.scratch_bytes(packed_.header.profile_bytes); }

  TileShape tile;
  int registers = 0;
  bool plan_is_argument = false;

 private:
  FUSE_DETAIL_SETUP void fit(const void* function, const Kernel& kernel) {
    const cudaDeviceProp& gpu = runtime_.properties();
    cudaFuncAttributes attributes{};
    FUSE_DETAIL_CUDA(cudaFuncGetAttributes(&attributes, function));
    const int most_shared = static_cast<int>(gpu.sharedMemPerBlockOptin - attributes.sharedSizeBytes);
    // Always the most, so that two threads that launch one kernel cannot undo each other's setting.
    if (attributes.maxDynamicSharedSizeBytes < most_shared) {
      FUSE_DETAIL_CUDA(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared));
    }
    function_ = function;
    registers = attributes.numRegs;
    // Registers are dealt out to warps in eights, from each of a processor's four partitions.
    const int by_registers = gpu.regsPerMultiprocessor / 4 / (round_up(registers, 8) * warp_size) * 4 * warp_size;
    const GpuLimits limits{most_shared, static_cast<int>(gpu.sharedMemPerMultiprocessor),
                           by_registers < gpu.maxThreadsPerMultiProcessor ? by_registers : gpu.maxThreadsPerMultiProcessor};
    tile = choose_tile(limits, grid_.rows(Place::faces), kernel.column_bytes, kernel.profile_bytes, size_of(grid_.real));
  }

  // A block takes several tiles in turn, so that it loads the profiles once for them all.
  [[nodiscard]] std::int64_t blocks() const {
    const std::int64_t tiles = (grid_.columns.count() + tile.columns - 1) / tile.columns;
    const std::int64_t resident = std::int64_t{tile.blocks_per_processor} * runtime_.properties().multiProcessorCount * (getenv("W") ? atoi(getenv("W")) : 1);
    return tiles < resident ? tiles : resident;
  }

  void launch(void* argument) {
    FUSE_DETAIL_CUDA(cudaLaunchKernel(function_, dim3(static_cast<unsigned>(blocks())), dim3(tile.lanes, tile.columns), &argument,
                                      tile.on_chip ? block_bytes() : 0, runtime_.stream()));
  }

  const GridData& grid_;
  CudaRuntime& runtime_;
  PackedPlan packed_;
  const void* function_ = nullptr;
};

}  // namespace fuse::detail
