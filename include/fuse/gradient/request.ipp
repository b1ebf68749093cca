// The definitions of request.hpp.
#pragma once

#include <fuse/gradient/passes/forward_mode.hpp>
#include <fuse/gradient/passes/request_checks.hpp>
#include <fuse/gradient/passes/reverse_loops.hpp>
#include <fuse/gradient/request.hpp>

namespace fuse::detail {

FUSE_DETAIL_ONCE StatementPointer derive_forward(const DerivativeRequest& request,
                                                 const RuleTable& rules) try {
  check_work(request);
  StageMaker maker(request, rules);
  const Activity activity(request, maker);
  check_request(request, activity, Mode::forward);
  return ForwardMode(maker, activity).derive(request);
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE StatementPointer derive_reverse(const DerivativeRequest& request,
                                                 const RuleTable& rules) try {
  check_work(request);
  StageMaker maker(request, rules);
  const Activity activity(request, maker);
  check_request(request, activity, Mode::reverse);
  return ReverseMode(maker, activity).derive(request);
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE std::vector<StateArray> state_of_work(const DerivativeRequest& request,
                                                       const StatementNode& part,
                                                       const RuleTable& rules) try {
  check_work(request);
  StageMaker maker(request, rules);
  const Activity activity(request, maker);
  check_request(request, activity, Mode::reverse);
  std::vector<StateArray> state;
  for (const auto& array : targets_of(part)) {
    if (!array->shape.local)
      state.push_back({std::make_shared<FieldData>(FieldData{part.grid, {array}, false}),
                       activity.is_active(array.get())});
  }
  return state;
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse::detail
