// The definitions of explain.hpp.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <fuse/plan/print.hpp>
#include <fuse/run/explain.hpp>
#include <fuse/run/ready_plan.hpp>

namespace fuse::detail {

FUSE_DETAIL_SETUP std::string describe_engine(const SpecialisedKernel& engine) {
  if (engine.built == nullptr) return text({"interpreted, since ", engine.why_not_tried});
  if (!engine.runs()) return text({"interpreted, since ", engine.built->failure});
  return text(
      {"specialised as ", engine.built->name, ", which spills ", engine.built->spill_bytes, " bytes"});
}

/// The engine of each kernel. Where the call itself would throw, this only tells the reason.
FUSE_DETAIL_SETUP std::vector<SpecialisedKernel> engines_to_explain(Plan& plan, const StageTable& table) {
  if (plan.kernels.empty()) return {};
  check_reachable(*plan.grid, table);
  if (!plan.grid->device.is_gpu()) return std::vector<SpecialisedKernel>(plan.kernels.size());
  if (plan.engine == Engine::specialised_only) plan.engine = Engine::specialised;
  return choose_engines(plan, table);
}

FUSE_DETAIL_SETUP std::string describe_resources(const Plan& plan, const Kernel& kernel,
                                                 const StageTable& table, const SpecialisedKernel& engine) {
  if (plan.grid->device.is_gpu()) {
    const CudaLaunch launch(plan, kernel, table, engine);
    const TileShape& tile = launch.tile;
    const bool too_large = !tile.on_chip && kernel.mapping == Mapping::levels_across_lanes;
    return text({tile.columns, " columns x ", tile.lanes, " threads per block, ", launch.registers(),
                 " registers, ", bytes_text(launch.block_bytes()),
                 tile.on_chip ? " of shared memory" : " of scratch in device memory",
                 too_large ? text({", since one ", kernel.groups.size > 1 ? "group" : "column",
                                   " does not fit in shared memory"})
                           : std::string(),
                 "; ", describe_engine(engine)});
  }
  return text({bytes_text(std::int64_t{kernel.column_bytes} * kernel.groups.size), " of scratch per ",
               kernel.mapping == Mapping::columns_across_lanes ? "column of a batch" : "thread"});
}

FUSE_DETAIL_ONCE std::string explain_plan(const StatementNode& statements, const StageTable& table) try {
  Plan plan = make_plan(statements, thread_options(), table.features);
  const std::vector<SpecialisedKernel> engines = engines_to_explain(plan, table);
  std::vector<std::string> resources;
  resources.reserve(plan.kernels.size());
  for (int index = 0; index < length(plan.kernels); ++index)
    resources.push_back(describe_resources(plan, plan.kernels[index], table, engines[index]));
  return PlanPrinter(plan).words(resources);
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE std::vector<std::string> plan_as_sources(const StatementNode& statements,
                                                          const StageTable& table) try {
  Plan plan = make_plan(statements, thread_options(), table.features);
  std::vector<std::string> sources;
  for (const SpecialisedKernel& engine : engines_to_explain(plan, table))
    sources.push_back(engine.built == nullptr ? "" : engine.built->source);
  return sources;
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE std::string plan_as_graphviz(const StatementNode& statements) try {
  return PlanPrinter(make_plan(statements, thread_options())).graphviz();
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse::detail
