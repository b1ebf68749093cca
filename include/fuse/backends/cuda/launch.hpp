// Sizes a kernel for a GPU and launches it.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include <fuse/backends/cuda/generator/specialise.hpp>
#include <fuse/backends/cuda/interpreter/strided_plan.hpp>
#include <fuse/backends/cuda/interpreter/tile_plan.hpp>
#include <fuse/backends/cuda/launcher.hpp>
#include <fuse/backends/cuda/tile_shape.hpp>
#include <fuse/core/held_exceptions.hpp>

namespace fuse::detail {

/// The scratch of a launch in device memory. It comes from the grid's pool, unless a graph is to keep it.
class LaunchScratch {
 public:
  FUSE_DETAIL_SETUP LaunchScratch(const GridData& grid, std::size_t bytes)
      : pool_(grid.runtime()->capturing() ? nullptr : &grid.pool),
        // The pool keeps a list for each size, so rounding lets calls share their scratch.
        buffer_(pool_ == nullptr ? Buffer(grid.runtime(), bytes, Purpose::graph)
                                 : pool_->take(std::bit_ceil(bytes))) {}
  LaunchScratch(const LaunchScratch&) = delete;
  LaunchScratch& operator=(const LaunchScratch&) = delete;
  ~LaunchScratch() {
    if (pool_ != nullptr) pool_->give_back(std::move(buffer_));
  }

  [[nodiscard]] std::byte* data() const { return buffer_.data(); }

 private:
  BufferPool* pool_;
  Buffer buffer_;
};

class CudaLaunch {
 public:
  FUSE_DETAIL_SETUP CudaLaunch(const Plan& plan, const Kernel& kernel, const StageTable& table,
                               SpecialisedKernel specialised)
      : grid_(*plan.grid),
        launcher_(*table.gpu.launcher_for(*grid_.runtime())),
        bytes_moved_(kernel.bytes_moved()),
        specialised_(specialised.runs()) {
    const HeldExceptions held;
    if (specialised_) {
      const TeamShape& team = specialised.built->team;
      packed_ = std::move(specialised.arguments);
      use(specialised.built->function);
      // Its loads of inputs may be moved anywhere by the compiler, and so cannot wait for an earlier kernel.
      limits_.starts_early = false;
      tile = {team.lanes,  team.columns, team.places,
              team.stride, team.on_chip, limits_.threads_per_processor / team.threads()};
      fixed_shared_bytes_ = packed_.header.profile_bytes = team.profile_bytes;
      return;
    }
    ColumnWork work = work_of(kernel, grid_.rows(Place::faces), chunk_width(grid_.real));
    const bool by_levels = kernel.mapping == Mapping::levels_across_lanes;
    if (by_levels || !table.gpu.is_strided) packed_ = TilePlan(plan, kernel, table).take();
    if (by_levels) {
      use(table.gpu.on_chip_kernel);
      work.moves_across = packed_.moves_across;
      tile = choose_tile(limits_, work, kernel.column_bytes, kernel.profile_bytes + length(packed_.bytes),
                         size_of(grid_.real));
    }
    if (!tile.on_chip) use(table.gpu.off_chip_kernel);
    if (!by_levels) tile = thread_for_each_column(limits_, work, kernel.column_bytes);
    if (!tile.on_chip && table.gpu.is_strided) {
      packed_ = StridedPlan(plan, kernel, table, tile.lanes).take();
      tile.column_stride = packed_.header.column_stride;
      fixed_shared_bytes_ =
          sizeof(SlotRows) * packed_.header.most_slots * tile.columns / interleaved_columns(tile.lanes);
    }
    packed_.header.column_stride = tile.column_stride;
    packed_.header.tile_places = tile.places;
  }

  /// Allocates and uploads all that `run` needs.
  FUSE_DETAIL_SETUP void get_ready() {
    const int plan_bytes = length(packed_.bytes);
    plan_ = Buffer(grid_.runtime(), plan_bytes > KernelArgument::capacity ? plan_bytes : 0);
    if (!tile.on_chip && block_bytes() > 0)
      scratch_ = std::make_unique<LaunchScratch>(grid_, blocks() * block_bytes());
    call_ = std::make_unique<KernelCall>();
    call_->function = function_;
    call_->starts_early = limits_.starts_early;
    call_->blocks = static_cast<unsigned>(blocks());
    // A generated kernel finds a thread's lane and column by itself.
    call_->lanes = specialised_ ? tile.lanes * tile.columns : tile.lanes;
    call_->columns = specialised_ ? 1 : tile.columns;
    call_->shared_bytes = tile.on_chip ? block_bytes() : fixed_shared_bytes_;
    call_->argument.header = packed_.header;
    call_->argument.plan_in_memory = plan_.data();
    call_->argument.scratch_in_memory = scratch_ ? scratch_->data() : nullptr;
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
    return tile.scratch_bytes(packed_.header.profile_bytes +
                              (tile.on_chip && !specialised_ ? length(packed_.bytes) : 0));
  }

  [[nodiscard]] int registers() const { return limits_.registers; }

  TileShape tile;

 private:
  /// A block should move about this many bytes of fields for each byte that it loads when it starts. On an
  /// H100, times change by only 2% between 40 and 160.
  static constexpr int traffic_per_start_up_byte = 120;

  /// Fewer blocks run at once if their scratch would be larger than this.
  [[nodiscard]] std::int64_t most_scratch_bytes() const {
    return static_cast<std::int64_t>(
        std::bit_floor(std::max<std::size_t>(1 << 30, limits_.memory_bytes / 16)));
  }

  void use(const void* function) {
    function_ = function;
    limits_ = launcher_.limits_of(*grid_.runtime(), function);
  }

  // Chooses the number of blocks, each of which takes several tiles in turn. A block takes enough tiles to
  // repay loading the plan and the profiles. It takes no more, because its warps drift apart as they go, and
  // memory serves them fastest while they read neighbouring columns together.
  [[nodiscard]] std::int64_t blocks() const {
    const std::int64_t tiles = (std::int64_t{packed_.header.places} + tile.places - 1) / tile.places;
    const std::int64_t resident = std::int64_t{tile.blocks_per_processor} * limits_.processors;
    if (!tile.on_chip) {
      const std::int64_t most =
          std::clamp<std::int64_t>(most_scratch_bytes() / largest<std::int64_t>(1, block_bytes()), 1,
                                   largest<std::int64_t>(1, resident));
      // All blocks take equally many tiles, so that the last round fills the GPU as well as the first.
      const std::int64_t rounds = largest<std::int64_t>(1, (tiles + most - 1) / most);
      return (tiles + rounds - 1) / rounds;
    }
    if (specialised_) return tiles;
    const std::int64_t start_up_bytes = std::int64_t{length(packed_.bytes)} + packed_.header.profile_bytes;
    const std::int64_t repaying = 1 + bytes_moved_ / (traffic_per_start_up_byte * start_up_bytes);
    return std::min(tiles, round_up(repaying, resident));
  }

  const GridData& grid_;
  const GpuLauncher& launcher_;
  PackedPlan packed_;
  std::int64_t bytes_moved_;
  bool specialised_;
  /// The shared memory of a kernel whose scratch is in device memory.
  std::size_t fixed_shared_bytes_ = 0;
  const void* function_ = nullptr;
  KernelLimits limits_{};
  Buffer plan_;
  std::unique_ptr<LaunchScratch> scratch_;
  std::unique_ptr<KernelCall> call_;
};

}  // namespace fuse::detail
