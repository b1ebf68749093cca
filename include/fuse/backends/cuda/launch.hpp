// Sizes a kernel for a GPU and launches it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include <fuse/backends/cuda/interpreter/packed_plan.hpp>
#include <fuse/backends/cuda/launcher.hpp>
#include <fuse/backends/cuda/tile_shape.hpp>
#include <fuse/core/held_exceptions.hpp>

namespace fuse::detail {

class CudaLaunch {
 public:
  FUSE_DETAIL_SETUP CudaLaunch(const Plan& plan, const Kernel& kernel, const StageTable& table)
      : grid_(*plan.grid),
        launcher_(*table.gpu.launcher),
        packed_(plan, kernel, table),
        bytes_moved_(kernel.bytes_moved()) {
    const HeldExceptions held;
    limits_ = launcher_.limits_of(*grid_.runtime(), table.gpu.on_chip_kernel);
    ColumnWork work = work_of(kernel, grid_.rows(Place::faces), chunk_width(grid_.real));
    work.moves_across = packed_.moves_across;
    tile = choose_tile(limits_, work, kernel.column_bytes, kernel.profile_bytes + length(packed_.bytes),
                       size_of(grid_.real));
    function_ = tile.on_chip ? table.gpu.on_chip_kernel : table.gpu.off_chip_kernel;
    registers = tile.on_chip ? limits_.registers : launcher_.registers_of(*grid_.runtime(), function_);
    packed_.header.column_stride = tile.column_stride;
    packed_.header.tile_places = tile.places;
  }

  /// Allocates and uploads all that `run` needs.
  FUSE_DETAIL_SETUP void get_ready() {
    const int plan_bytes = length(packed_.bytes);
    plan_ = Buffer(grid_.runtime(), plan_bytes > KernelArgument::capacity ? plan_bytes : 0);
    scratch_ = Buffer(grid_.runtime(), tile.on_chip ? 0 : static_cast<std::size_t>(blocks() * block_bytes()));
    call_ = std::make_unique<KernelCall>();
    call_->function = function_;
    call_->starts_early = limits_.starts_early;
    call_->blocks = static_cast<unsigned>(blocks());
    call_->lanes = tile.lanes;
    call_->columns = tile.columns;
    call_->shared_bytes = tile.on_chip ? block_bytes() : 0;
    call_->argument.header = packed_.header;
    call_->argument.plan_in_memory = plan_.data();
    call_->argument.scratch_in_memory = scratch_.data();
    if (plan_.data() == nullptr) {
      std::memcpy(call_->argument.bytes, packed_.bytes.data(), plan_bytes);
    } else {
      grid_.runtime()->upload(plan_.data(), packed_.bytes.data(), plan_bytes);
    }
  }

  void run(FailureTicket ticket) {
    call_->argument.header.ticket = ticket;
    launcher_.launch(*grid_.runtime(), *call_);
  }

  [[nodiscard]] const KernelCall& call() const { return *call_; }
  [[nodiscard]] const std::vector<PackedPlan::Constants>& constants() const { return packed_.constants; }

  /// The shared memory of one block, or its scratch in device memory.
  [[nodiscard]] std::int64_t block_bytes() const {
    return tile.scratch_bytes(packed_.header.profile_bytes + (tile.on_chip ? length(packed_.bytes) : 0));
  }

  TileShape tile;
  int registers = 0;

 private:
  /// A block should move about this many bytes of fields for each byte that it loads when it starts. On an
  /// H100, times change by only 2% between 40 and 160.
  static constexpr int traffic_per_start_up_byte = 120;

  // Chooses the number of blocks, each of which takes several tiles in turn. A block takes enough tiles to
  // repay loading the plan and the profiles. It takes no more, because its warps drift apart as they go, and
  // memory serves them fastest while they read neighbouring columns together.
  [[nodiscard]] std::int64_t blocks() const {
    const std::int64_t tiles = (std::int64_t{packed_.header.places} + tile.places - 1) / tile.places;
    const std::int64_t resident = std::int64_t{tile.blocks_per_processor} * limits_.processors;
    const std::int64_t start_up_bytes = std::int64_t{length(packed_.bytes)} + packed_.header.profile_bytes;
    const std::int64_t repaying = 1 + bytes_moved_ / (traffic_per_start_up_byte * start_up_bytes);
    const std::int64_t wanted = tile.on_chip ? round_up(repaying, resident) : resident;
    return tiles < wanted ? tiles : wanted;
  }

  const GridData& grid_;
  const GpuLauncher& launcher_;
  PackedPlan packed_;
  std::int64_t bytes_moved_;
  const void* function_ = nullptr;
  KernelLimits limits_{};
  Buffer plan_;
  Buffer scratch_;
  std::unique_ptr<KernelCall> call_;
};

}  // namespace fuse::detail
