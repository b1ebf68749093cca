// The steps that read and write views.
#pragma once

#include <utility>

#include <fuse/plan/kernel.hpp>

namespace fuse::detail {

/// Replaces the loads of views by fetch steps, which go ahead of all other steps.
FUSE_DETAIL_SETUP void fetch_views(Kernel& kernel) {
  bool any = false;
  for (const Load& load : kernel.loads) any = any || load.array->is_view;
  if (!any) return;
  const std::vector<Load> loads = std::move(kernel.loads);
  std::vector<Step> steps = std::move(kernel.steps);
  for (const Load& load : loads) {
    if (!load.array->is_view) {
      kernel.loads.push_back(load);
      continue;
    }
    kernel.steps.push_back(move_step(StepKind::fetch, load.array, load.value));
  }
  for (Step& step : steps) kernel.steps.push_back(std::move(step));
}

/// Moves the stores of views to the end of the kernel. All the threads of a GPU's block must wait for each
/// other to write a view whose columns are fastest, and this way they wait only once.
FUSE_DETAIL_SETUP void store_views_last(const Program& program, Kernel& kernel) {
  const auto waits = [](const Step& step) { return step.kind == StepKind::store && step.array->is_view; };
  bool any = false;
  for (const Step& step : kernel.steps)
    any = any || (waits(step) && !step.array->view.empty() && step.array->view[0].runs_across());
  if (!any || !program.masks.empty()) return;
  std::vector<Step> steps = std::move(kernel.steps), stores;
  for (Step& step : steps) (waits(step) ? stores : kernel.steps).push_back(std::move(step));
  for (Step& store : stores) kernel.steps.push_back(std::move(store));
}

}  // namespace fuse::detail
