// The definitions of loss_call.hpp.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <fuse/gradient/loss_call.hpp>
#include <fuse/run/execute.hpp>
#include <fuse/run/prepare.hpp>

namespace fuse::detail {

/// Takes a gradient through n steps with about 2 sqrt(n) copies of the state. The way there keeps the state
/// ahead of each stretch of sqrt(n) steps. The way back runs each stretch again, and keeps all its states.
class RunOfSteps {
 public:
  FUSE_DETAIL_SETUP RunOfSteps(LossJob job, const RuleTable& rules, const StageTable& table)
      : count_(job.steps),
        stride_(std::max(1, static_cast<int>(std::ceil(std::sqrt(count_))))),
        before_step_(std::move(job.before_step)),
        table_(table),
        step_(prepare_call(job.work, table)) {
    DerivativeRequest whole = job.request;
    whole.work = make_group(StatementNode::Kind::in_order, {job.work, job.request.work});
    const std::vector<StateArray> state = state_of_work(whole, *job.work, rules);
    DerivativeRequest of_loss = std::move(job.request);
    of_loss.is_part = true;
    DerivativeRequest of_step{.work = job.work, .tables = of_loss.tables, .is_part = true};
    for (const auto& [field, active] : state) {
      if (const FieldPointer companion = companion_of(field, of_loss.inputs, active))
        of_step.outputs.push_back({field, companion});
    }
    of_step.inputs = of_loss.inputs;
    loss_ = prepare_call(derive_reverse(of_loss, rules), table);
    back_ = prepare_call(derive_reverse(of_step, rules), table);
    for (int index = 0; index < (count_ + stride_ - 1) / stride_; ++index)
      stretches_.push_back(checkpoint_of(state));
    for (int index = 0; index + 1 < stride_; ++index) steps_.push_back(checkpoint_of(state));
  }

  FUSE_DETAIL_SETUP void run() {
    if (count_ == 0) return run_prepared(*loss_);
    copy(stretches_[0].save);
    try {
      there_and_back();
    } catch (...) {
      copy(stretches_[0].restore);
      throw;
    }
  }

 private:
  struct Checkpoint {
    StatementPointer save;
    StatementPointer restore;
  };

  static FieldPointer copy_of(const FieldData& field, const char* suffix) {
    auto copy =
        std::make_shared<FieldData>(*make_field_data_like(field, {field.front().shape.type}, suffix, false));
    copy->checked = false;
    return copy;
  }

  /// The sensitivity that an array of the state carries from step to step, or null if it needs none. An
  /// input's own companion serves for that, and any other array joins the `inputs`.
  FUSE_DETAIL_SETUP static FieldPointer companion_of(const FieldPointer& field,
                                                     std::vector<Companioned>& inputs, bool active) {
    if (!active) return nullptr;
    for (const Companioned& input : inputs) {
      const auto found = std::ranges::find(input.field->arrays, field->arrays[0]);
      if (found != input.field->arrays.end())
        return std::make_shared<FieldData>(
            FieldData{field->grid, {input.companion->arrays[found - input.field->arrays.begin()]}});
    }
    inputs.push_back({field, copy_of(*field, "'")});
    return inputs.back().companion;
  }

  FUSE_DETAIL_SETUP static Checkpoint checkpoint_of(const std::vector<StateArray>& state) {
    std::vector<StatementPointer> saves, restores;
    for (const StateArray& array : state) {
      const FieldPointer copy = copy_of(*array.field, " (checkpoint)");
      saves.push_back(make_assignment(copy, capture_field(array.field)));
      restores.push_back(make_assignment(array.field, capture_field(copy)));
    }
    return {make_group(StatementNode::Kind::together, saves),
            make_group(StatementNode::Kind::together, restores)};
  }

  void copy(const StatementPointer& statements) const { execute(*statements, table_, thread_options()); }

  void take(PreparedCall& call, int step) const {
    if (before_step_) before_step_(step);
    run_prepared(call);
  }

  /// The checkpoint that holds the state ahead of a step, while its stretch is being taken back.
  [[nodiscard]] const Checkpoint& ahead_of(int step) const {
    return step % stride_ == 0 ? stretches_[step / stride_] : steps_[step % stride_ - 1];
  }

  FUSE_DETAIL_SETUP void there_and_back() const {
    const int last_start = (count_ - 1) / stride_ * stride_;
    for (int step = 0; step < count_; ++step) {
      if (step > 0 && (step % stride_ == 0 || step > last_start)) copy(ahead_of(step).save);
      take(*step_, step);
    }
    run_prepared(*loss_);
    for (int start = last_start; start >= 0; start -= stride_) {
      const int end = std::min(count_ - start, stride_) + start;
      if (start != last_start) copy(ahead_of(start).restore);
      for (int step = start; start != last_start && step + 1 < end; ++step) {
        take(*step_, step);
        copy(ahead_of(step + 1).save);
      }
      for (int step = end - 1; step >= start; --step) {
        copy(ahead_of(step).restore);
        take(*back_, step);
      }
    }
  }

  int count_;
  int stride_;
  std::function<void(int)> before_step_;
  const StageTable& table_;
  std::shared_ptr<PreparedCall> step_, loss_, back_;
  std::vector<Checkpoint> stretches_, steps_;
};

FUSE_DETAIL_ONCE std::function<void()> prepare_loss(LossJob job, const RuleTable& rules,
                                                    const StageTable& table) try {
  if (job.steps != none)
    return [steps = std::make_shared<RunOfSteps>(std::move(job), rules, table)] { steps->run(); };
  job.request.work = make_group(StatementNode::Kind::in_order, {job.work, job.request.work});
  return [call = prepare_call(derive_reverse(job.request, rules), table)] { run_prepared(*call); };
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse::detail
