// A call that is planned once and run many times.
#pragma once

#include <memory>
#include <utility>

#include <fuse/core/macros.hpp>
#include <fuse/run/materialize.hpp>

namespace fuse {
namespace detail {

class PreparedCall;

std::shared_ptr<PreparedCall> prepare_call(StatementPointer statements, const StageTable& table);
void run_prepared(PreparedCall& call);

}  // namespace detail

/// A handle to a prepared call. Copies share the call, which keeps its fields alive. Only one thread at a
/// time may run it.
class Prepared {
 public:
  /// Does what `materialize` would, with the values that the fields and parameters have by then.
  void run() const { detail::run_prepared(*inside_); }

 private:
  friend detail::Access;
  explicit Prepared(std::shared_ptr<detail::PreparedCall> call) : inside_(std::move(call)) {}
  std::shared_ptr<detail::PreparedCall> inside_;
};

inline namespace FUSE_DETAIL_COMPILER {

/// Takes what `materialize` takes, and does all its planning and allocating now, under the calling thread's
/// options.
template <class... Arguments>
  requires detail::Runnable<Arguments...>
[[nodiscard]] Prepared prepare(const Arguments&... arguments) try {
  const auto all = detail::as_statements(arguments...);
  return detail::Access::make<Prepared>(
      detail::prepare_call(all.node, detail::stage_table(typename decltype(all)::Stages{})));
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace fuse

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/run/prepare.ipp>
#endif
