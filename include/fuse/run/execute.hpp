// Where a plan meets a back end.
#pragma once

#include <memory>
#include <typeinfo>
#include <utility>

#include <fuse/backends/cpu/executor.hpp>
#include <fuse/backends/cpu/frame.hpp>
#include <fuse/backends/stage_table.hpp>
#include <fuse/core/list.hpp>
#include <fuse/core/type_set.hpp>
#include <fuse/plan/planner.hpp>

#ifdef __CUDACC__
#include <fuse/backends/cuda/column_kernel.cuh>
#include <fuse/backends/cuda/launch.cuh>
#endif

namespace fuse::detail {

/// Lends a plan's temporaries their memory for a scope.
class BorrowedTemporaries {
 public:
  FUSE_DETAIL_SETUP explicit BorrowedTemporaries(const Plan& plan) : plan_(plan) {
    for (const auto& plane : plan.temporaries) plane->buffer = plan.grid->pool.take(plane->bytes());
  }
  BorrowedTemporaries(const BorrowedTemporaries&) = delete;
  BorrowedTemporaries& operator=(const BorrowedTemporaries&) = delete;
  FUSE_DETAIL_SETUP ~BorrowedTemporaries() {
    for (const auto& plane : plan_.temporaries) plan_.grid->pool.give_back(std::move(plane->buffer));
  }

 private:
  const Plan& plan_;
};

inline namespace FUSE_DETAIL_COMPILER {

/// Compiles the stages for every back end that this compiler has.
template <class... Stages>
const StageTable& stage_table(TypeSet<Stages...> /*stages*/) {
  static const StageEntry entries[] = {{&typeid(Stages), &run_stage_on_cpu<Stages>}..., {}};
  static const StageTable table{
      .entries = entries,
      .count = sizeof...(Stages),
#ifdef __CUDACC__
      .on_chip_kernel = reinterpret_cast<const void*>(&column_kernel<true, Stages...>),
      .off_chip_kernel = reinterpret_cast<const void*>(&column_kernel<false, Stages...>),
#endif
  };
  return table;
}

inline void check_reachable([[maybe_unused]] const GridData& grid) {
#ifndef __CUDACC__
  if (grid.device.is_gpu()) {
    throw Error(
        "these fields are on a GPU, but the file that computes with them was compiled without CUDA; compile "
        "it with nvcc");
  }
#endif
}

FUSE_DETAIL_SETUP void run_plan(const Plan& plan, const StageTable& table) {
  if (plan.kernels.empty()) return;
  const GridData& grid = *plan.grid;
  check_reachable(grid);
  if (grid.columns.count() == 0) return;
  const BorrowedTemporaries temporaries(plan);
  const List<std::string> no_messages;
  for (const Kernel& kernel : plan.kernels) {
    grid.failures.with_ticket(kernel.checks > 0 ? plan.program.messages : no_messages,
                              [&](FailureTicket ticket) {
#ifdef __CUDACC__
                                if (grid.device.is_gpu()) return CudaLaunch(plan, kernel, table).run(ticket);
#endif
                                CpuExecutor(plan, kernel, table, ticket).run();
                              });
    ++grid.runtime()->kernels_launched;
  }
}

FUSE_DETAIL_SETUP void execute(const StatementNode& statements, const StageTable& table,
                               const Options& options) {
  run_plan(make_plan(statements, options), table);
}

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace fuse::detail
