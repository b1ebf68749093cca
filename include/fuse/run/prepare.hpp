// A call that is planned once and run many times.
#pragma once

#include <memory>
#include <utility>

#include <fuse/run/materialize.hpp>

namespace fuse {
namespace detail {

/// The same for every compiler, so that a file without CUDA can run what another prepared.
class ReadyCall {
 public:
  ReadyCall() = default;
  ReadyCall(const ReadyCall&) = delete;
  ReadyCall& operator=(const ReadyCall&) = delete;
  virtual ~ReadyCall() = default;
  virtual void run() = 0;
};

inline namespace FUSE_DETAIL_COMPILER {

class PreparedCall final : public ReadyCall {
 public:
  FUSE_DETAIL_SETUP PreparedCall(StatementPointer statements, const StageTable& table)
      : statements_(std::move(statements)),
        plan_(make_plan(*statements_, thread_options())),
        ready_(plan_, table) {
    ready_.expect_many_runs();
  }

  void run() override { ready_.run(); }

 private:
  StatementPointer statements_;
  Plan plan_;
  ReadyPlan ready_;
};

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace detail

/// A shared handle, which keeps its fields alive. One thread at a time may run it.
class Prepared {
 public:
  /// Does what `materialize` would, with the values that the fields and parameters have by then.
  void run() const { inside_->run(); }

 private:
  friend detail::Access;
  explicit Prepared(std::shared_ptr<detail::ReadyCall> call) : inside_(std::move(call)) {}
  std::shared_ptr<detail::ReadyCall> inside_;
};

inline namespace FUSE_DETAIL_COMPILER {

/// Takes what `materialize` takes, and does all its planning and allocating now, under the calling thread's
/// options.
template <class... Arguments>
  requires detail::Runnable<Arguments...>
[[nodiscard]] Prepared prepare(const Arguments&... arguments) try {
  const auto all = detail::as_statements(arguments...);
  return detail::Access::make<Prepared>(std::make_shared<detail::PreparedCall>(
      all.node, detail::stage_table(typename decltype(all)::Stages{})));
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace fuse
