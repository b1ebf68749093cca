// The planner, which turns statements into kernels.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/core/options.hpp>
#include <fuse/expr/statement_node.hpp>
#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

/// Plans a call, without touching any device. The plan points to the statements' stages and fields, so the
/// statements must outlive it.
Plan make_plan(const StatementNode& statements, const Options& options, const PlanTuning& tuning);

}  // namespace fuse::detail

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/plan/planner.ipp>
#endif
