// Exchanges and runs a border on the CPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>

#include <fuse/backends/border_work.hpp>
#include <fuse/backends/cpu/executor.hpp>
#include <fuse/plan/border_kernel.hpp>

namespace fuse::detail {

FUSE_DETAIL_SETUP void move_on_cpu(const std::vector<ColumnMove>& moves) {
  for (const ColumnMove& move : moves) {
    const bool contiguous = move.array.memory.level == move.value_bytes;
    const std::int64_t runs = contiguous ? 1 : move.array.rows;
    const std::int64_t bytes = std::int64_t{move.value_bytes} * (contiguous ? move.array.rows : 1);
    for (int index = 0; index < move.count; ++index) {
      std::byte* column = move.in_array(index);
      for (std::int64_t run = 0; column != nullptr && run < runs; ++run) {
        std::byte* spread = column + run * move.array.memory.level;
        std::byte* packed = move.in_packed(index) + run * bytes;
        std::memcpy(move.packs ? packed : spread, move.packs ? spread : packed, bytes);
      }
    }
  }
}

class CpuBorder final : public BorderWork {
 public:
  FUSE_DETAIL_SETUP CpuBorder(const Plan& plan, const Kernel& kernel, const StageTable& table)
      : small_(*plan.grid, kernel), executor_(plan, small_.kernel, table) {}

  void start() override {
    move_on_cpu(small_.packing);
    small_.exchange->start(small_.mailbox->out.data(), small_.mailbox->in.data());
  }

  void finish(FailureTicket ticket) override {
    small_.exchange->finish();
    move_on_cpu(small_.unpacking);
    executor_.run(small_.with_columns(ticket));
    move_on_cpu(small_.storing);
  }

 private:
  BorderKernel small_;
  CpuExecutor executor_;
};

}  // namespace fuse::detail
