// Runs the user's statements fused and unfused, and compares results and cost.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/run/comparison.hpp>
#include <fuse/run/materialize.hpp>

namespace fuse {
namespace detail {

Comparison compare_plans(const StatementNode& statements, const StageTable& table);

}  // namespace detail

inline namespace FUSE_DETAIL_COMPILER {

/// Takes what `materialize` takes, and runs it fused and unfused, several times. Every field is left as it
/// was.
template <class... Arguments>
  requires detail::Runnable<Arguments...>
[[nodiscard]] Comparison compare(const Arguments&... arguments) {
  const auto all = detail::as_statements(arguments...);
  return detail::compare_plans(*all.node, detail::stage_table(typename decltype(all)::Stages{}));
}

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace fuse

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/run/compare.ipp>
#endif
