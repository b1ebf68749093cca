// The calls that find the gradient of a loss, after some work or after a run of many steps.
#pragma once

#include <functional>
#include <memory>

#include <fuse/backends/stage_table.hpp>
#include <fuse/gradient/request.hpp>

namespace fuse::detail {

struct LossJob {
  /// Its work computes the loss, and it names the inputs.
  DerivativeRequest request;
  /// What runs ahead of the loss: once if `steps` is `none`, and otherwise so many times.
  StatementPointer work;
  int steps = none;
  std::function<void(int)> before_step{};
};

/// The function that it returns sets the companions of the inputs, and the field that the request keeps. It
/// leaves all other fields as they were.
std::function<void()> prepare_loss(LossJob job, const RuleTable& rules, const StageTable& table);

}  // namespace fuse::detail

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/gradient/loss_call.ipp>
#endif
