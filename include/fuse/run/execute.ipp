// The definitions of execute.hpp.
#pragma once

#include <optional>

#include <fuse/run/execute.hpp>
#include <fuse/run/ready_plan.hpp>

namespace fuse::detail {

FUSE_DETAIL_ONCE void execute(const StatementNode& statements, const StageTable& table,
                              const Options& options) try {
  const bool can_repeat = table.gpu.launcher != nullptr && statements.grid &&
                          statements.grid->device.is_gpu() && !options.unfused && !options.check_finite &&
                          !poisons_scratch();
  RecentCalls* recent = can_repeat ? RecentCalls::of_thread() : nullptr;
  std::optional<Signature> signature;
  if (recent != nullptr) {
    signature.emplace(statements, &table);
    if (recent->repeat(*signature, *table.gpu.launcher, *statements.grid->runtime())) return;
  }
  const Plan plan = make_plan(statements, options);
  ReadyPlan ready(plan, table);
  ready.run();
  if (recent != nullptr) ready.offer_to(*recent, *signature);
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE std::int64_t planned_bytes(const StatementNode& statements, const Options& options) {
  const Plan plan = make_plan(statements, options);
  std::int64_t bytes = 0;
  for (const Kernel& kernel : plan.kernels) bytes += kernel.bytes_moved();
  return bytes;
}

FUSE_DETAIL_ONCE void forget_recent_calls() {
  if (RecentCalls* recent = RecentCalls::of_thread()) recent->forget();
}

}  // namespace fuse::detail
