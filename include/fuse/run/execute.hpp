// Where a plan meets a back end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <typeinfo>
#include <utility>

#include <fuse/backends/cpu/executor.hpp>
#include <fuse/backends/cpu/frame.hpp>
#include <fuse/backends/stage_table.hpp>
#include <fuse/core/list.hpp>
#include <fuse/core/type_set.hpp>
#include <fuse/plan/planner.hpp>
#include <fuse/run/border_work.hpp>

#ifdef __CUDACC__
#include <fuse/backends/cuda/interpreter/column_kernel.cuh>
#include <fuse/backends/cuda/launch.cuh>
#include <fuse/backends/cuda/launch_graph.cuh>
#include <fuse/backends/cuda/profile_range.cuh>
#include <fuse/backends/cuda/recent_calls.cuh>
#endif

namespace fuse::detail {

/// Lends a plan's temporaries their memory for as long as it lives.
class BorrowedTemporaries {
 public:
  FUSE_DETAIL_SETUP explicit BorrowedTemporaries(const Plan& plan) : plan_(plan) {
    if (!plan.temporaries.empty() && plan.grid->runtime()->capturing())
      refuse(
          {"a call of several kernels cannot borrow memory while its stream is captured into a graph; call "
           "prepare "
           "before the capture"});
    for (const auto& array : plan.temporaries) array->buffer = plan.grid->pool.take(array->bytes());
  }
  BorrowedTemporaries(const BorrowedTemporaries&) = delete;
  BorrowedTemporaries& operator=(const BorrowedTemporaries&) = delete;
  FUSE_DETAIL_SETUP ~BorrowedTemporaries() {
    for (const auto& array : plan_.temporaries) plan_.grid->pool.give_back(std::move(array->buffer));
  }

 private:
  const Plan& plan_;
};

/// What a profiler calls a plan: the first few fields that it writes.
FUSE_DETAIL_SETUP std::string profile_name(const Plan& plan) {
  constexpr std::size_t longest = 60;
  std::string name = "fuse:";
  const ScalarArray* last = nullptr;
  for (const Step& step : plan.kernels.back().steps) {
    if (step.kind != StepKind::store || name.size() > longest ||
        (last != nullptr && last->name == step.array->name))
      continue;
    last = step.array;
    (name += ' ') += last->name;
  }
  return name;
}

/// On the CPU the user has such results as soon as the call returns, and need never wait for its failures.
FUSE_DETAIL_HOT bool writes_exposed_memory(const Plan& plan) {
  for (const Kernel& kernel : plan.kernels) {
    for (const Step& step : kernel.steps) {
      if (step.kind == StepKind::store && step.array->is_exposed()) return true;
    }
  }
  return false;
}

inline namespace FUSE_DETAIL_COMPILER {

/// Compiles the stages for every back end that this compiler has.
template <class... Stages>
const StageTable& stage_table(TypeSet<Stages...> /*stages*/) {
  static const StageEntry entries[] = {{&typeid(Stages), &run_stage_on_cpu<Stages>}..., {}};
  static const StageTable table{
      .entries = entries,
      .count = sizeof...(Stages),
#ifdef __CUDACC__
      .on_chip_kernel = reinterpret_cast<const void*>(&column_kernel<true, Stages...>),
      .off_chip_kernel = reinterpret_cast<const void*>(&column_kernel<false, Stages...>),
#endif
      .make_border_work = border_work_maker<TypeSet<Stages...>::template contains<GroupSteps>>()};
  return table;
}

inline void check_reachable([[maybe_unused]] const GridData& grid) {
#ifndef __CUDACC__
  if (grid.device.is_gpu()) {
    throw Error(
        "these fields are on a GPU, but the file that computes with them was compiled without CUDA; compile "
        "it with nvcc");
  }
#endif
}

/// A plan with all that its kernels need, so that running it allocates nothing. The plan must outlive it.
class ReadyPlan {
 public:
  FUSE_DETAIL_SETUP ReadyPlan(const Plan& plan, const StageTable& table) : plan_(plan), temporaries_(plan) {
    if (plan.kernels.empty()) return;
    check_reachable(*plan.grid);
    if (plan.grid->columns.count() == 0) return;
    for (int index = 0; index < plan.kernels.size(); ++index) {
      if (plan.kernels[index].groups.border == nullptr) continue;
      borders_.resize(plan.kernels.size());
      borders_[index] = table.make_border_work(plan, plan.kernels[index], table);
    }
#ifdef __CUDACC__
    if (plan.grid->device.is_gpu()) {
      name_ = profile_name(plan);
      launches_.reserve(plan.kernels.size());
      for (const Kernel& kernel : plan.kernels) launches_.add(CudaLaunch(plan, kernel, table)).get_ready();
      return;
    }
#endif
    for (const Kernel& kernel : plan.kernels) executors_.add(CpuExecutor(plan, kernel, table));
  }

  FUSE_DETAIL_SETUP void run() try {
#ifdef __CUDACC__
    if (!launches_.empty()) {
      const ProfileRange range(name_);
      if (!graph_.launch(gpu())) return run_each(launches_);
      gpu().kernels_launched += launches_.size();
      return;
    }
#endif
    run_each(executors_);
    if (!executors_.empty() && writes_exposed_memory(plan_)) plan_.grid->failures.wait_and_throw();
  }
  FUSE_DETAIL_CATCH_NO_MEMORY

  /// For a plan that will run many times. Only kernels so short that the GPU waits for the host gain by it.
  FUSE_DETAIL_SETUP void expect_many_runs() {
#ifdef __CUDACC__
    constexpr std::int64_t short_kernel_bytes = 32 << 20;
    bool gains = !launches_.empty() && borders_.empty() && !gpu().capturing();
    // A kernel that reports needs a new ticket for each launch.
    for (const Kernel& kernel : plan_.kernels)
      gains = gains && kernel.checks == 0 && kernel.bytes_moved() < short_kernel_bytes;
    if (gains) graph_ = LaunchGraph(gpu(), launches_);
#endif
  }

#ifdef __CUDACC__
  FUSE_DETAIL_SETUP void offer_to(RecentCalls& recent, Signature& signature) const {
    if (launches_.size() == 1 && borders_.empty() && plan_.kernels[0].checks == 0)
      recent.remember(signature, gpu(), launches_[0], name_);
  }
#endif

 private:
  template <class Runner>
  void run_each(List<Runner>& runners) const {
    if (runners.empty()) return;
    const List<std::string>& messages = plan_.program.messages;
    const FailureTicket ticket = messages.empty() ? FailureTicket{} : plan_.grid->failures.issue(messages);
    for (int index = 0; index < runners.size(); ++index) {
      BorderWork* border = borders_.empty() ? nullptr : borders_[index].get();
      if (border != nullptr) border->start();
      runners[index].run(ticket);
      if (border != nullptr) border->finish(ticket);
      ++plan_.grid->runtime()->kernels_launched;
    }
  }

  const Plan& plan_;
  BorrowedTemporaries temporaries_;
  List<CpuExecutor> executors_;
  /// For each kernel, unless none has any.
  List<std::unique_ptr<BorderWork>> borders_;
#ifdef __CUDACC__
  [[nodiscard]] CudaRuntime& gpu() const { return static_cast<CudaRuntime&>(*plan_.grid->runtime()); }

  List<CudaLaunch> launches_;
  LaunchGraph graph_;
  std::string name_;
#endif
};

FUSE_DETAIL_SETUP void execute(const StatementNode& statements, const StageTable& table,
                               const Options& options) try {
#ifdef __CUDACC__
  RecentCalls* recent = RecentCalls::of_thread();
  if (statements.grid && statements.grid->device.is_gpu() && !options.unfused && !options.check_finite &&
      !poisons_scratch() && recent != nullptr) {
    auto& runtime = static_cast<CudaRuntime&>(*statements.grid->runtime());
    Signature signature(statements, &table);
    if (recent->repeat(signature, runtime)) return;
    const Plan plan = make_plan(statements, options);
    ReadyPlan ready(plan, table);
    ready.run();
    return ready.offer_to(*recent, signature);
  }
#endif
  const Plan plan = make_plan(statements, options);
  ReadyPlan(plan, table).run();
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace fuse::detail
