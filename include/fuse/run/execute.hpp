// Plans a call and runs it on the device of its fields.
#pragma once

#include <cstdint>

#include <fuse/backends/stage_table.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/core/options.hpp>
#include <fuse/expr/statement_node.hpp>

namespace fuse::detail {

void execute(const StatementNode& statements, const StageTable& table, const Options& options);

/// The bytes that the call's kernels would move through device memory.
std::int64_t planned_bytes(const StatementNode& statements, const Options& options);

/// Makes this thread plan its next calls anew. A benchmark uses it to time a program's first call.
void forget_recent_calls();

}  // namespace fuse::detail

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/run/execute.ipp>
#endif
