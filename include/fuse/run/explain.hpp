// Shows what `materialize` would do, without running anything.
#pragma once

#include <string>

#include <fuse/plan/print.hpp>
#include <fuse/run/materialize.hpp>

namespace fuse {
namespace detail {
inline namespace FUSE_DETAIL_COMPILER {

FUSE_DETAIL_SETUP std::string describe_resources(const Plan& plan, const Kernel& kernel,
                                                 [[maybe_unused]] const StageTable& table) {
  check_reachable(*plan.grid);
#ifdef __CUDACC__
  if (plan.grid->device.is_gpu()) {
    const CudaLaunch launch(plan, kernel, table);
    const TileShape& tile = launch.tile;
    return text({tile.columns, " columns x ", tile.lanes, " threads per block, ", launch.registers,
                 " registers, ", bytes_text(launch.block_bytes()),
                 tile.on_chip ? text({" of shared memory"})
                              : text({" of scratch in device memory, since one ",
                                      kernel.groups.size > 1 ? "group" : "column",
                                      " does not fit in shared memory"})});
  }
#endif
  return text({bytes_text(std::int64_t{kernel.column_bytes} * kernel.groups.size), " of scratch per thread"});
}

FUSE_DETAIL_SETUP std::string explain_plan(const StatementNode& statements, const StageTable& table) try {
  const Plan plan = make_plan(statements, thread_options());
  List<std::string> resources;
  for (const Kernel& kernel : plan.kernels) resources.add(describe_resources(plan, kernel, table));
  return PlanPrinter(plan).words(resources);
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace detail

inline namespace FUSE_DETAIL_COMPILER {

/// Takes what `materialize` takes, and describes its kernels: their stages, inputs, resources and traffic,
/// what is computed twice, and why the work is split or runs from slower memory.
template <class... Arguments>
  requires detail::Runnable<Arguments...>
[[nodiscard]] std::string explain(const Arguments&... arguments) {
  const auto all = detail::as_statements(arguments...);
  return detail::explain_plan(*all.node, detail::stage_table(typename decltype(all)::Stages{}));
}

}  // namespace FUSE_DETAIL_COMPILER

/// The flow of values from stage to stage, in Graphviz's dot language.
template <class... Arguments>
  requires detail::Runnable<Arguments...>
[[nodiscard]] std::string explain_graphviz(const Arguments&... arguments) try {
  const auto all = detail::as_statements(arguments...);
  return detail::PlanPrinter(detail::make_plan(*all.node, detail::thread_options())).graphviz();
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse
