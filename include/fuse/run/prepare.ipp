// The definitions of prepare.hpp.
#pragma once

#include <memory>
#include <utility>

#include <fuse/run/prepare.hpp>
#include <fuse/run/ready_plan.hpp>

namespace fuse::detail {

class PreparedCall {
 public:
  PreparedCall(StatementPointer statements, const StageTable& table)
      : statements_(std::move(statements)),
        plan_(make_plan(*statements_, thread_options())),
        ready_(plan_, table) {
    ready_.expect_many_runs();
  }

  void run() { ready_.run(); }

 private:
  /// The statements keep alive the stages and fields that the plan points to.
  StatementPointer statements_;
  Plan plan_;
  ReadyPlan ready_;
};

FUSE_DETAIL_ONCE std::shared_ptr<PreparedCall> prepare_call(StatementPointer statements,
                                                            const StageTable& table) {
  return std::make_shared<PreparedCall>(std::move(statements), table);
}

FUSE_DETAIL_ONCE void run_prepared(PreparedCall& call) { call.run(); }

}  // namespace fuse::detail
