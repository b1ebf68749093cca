// Remembers the kernels of a thread's latest calls on the CPU. A time loop makes the same calls again and
// again with other numbers, and a model that works block by block makes them with other arrays too.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include <fuse/backends/cpu/executor.hpp>
#include <fuse/backends/recent_list.hpp>
#include <fuse/plan/signature.hpp>

namespace fuse::detail {

/// A call of one kernel. It keeps none of the user's fields alive.
class RecentCpuCall {
 public:
  /// A longer call is planned each time, so that the list stays small.
  static bool can_keep(const Plan& plan, const Signature& signature) {
    return plan.kernels.size() == 1 && plan.kernels[0].groups.size == 1 &&
           length(signature.entries) <= 1 << 15;
  }

  FUSE_DETAIL_SETUP RecentCpuCall(Plan plan, const StageTable& table, Signature& signature)
      : entries(std::move(signature.entries)),
        kernel_(make_cpu_kernel(plan, plan.kernels[0], table)),
        messages_(std::move(plan.program.messages)) {
    for (const ScalarArray* array : kernel_->arrays) array_numbers_.push_back(signature.number_of(array));
    for (const StageNode* stage : kernel_->stages) stage_numbers_.push_back(signature.number_of(stage));
  }

  /// Runs the call that has this signature. `scratch` grows if it is too small.
  void run(const GridData& grid, const Signature& signature, Buffer& scratch) {
    for (int index = 0; index < length(array_numbers_); ++index)
      kernel_->arrays[index] = signature.arrays[array_numbers_[index]].array;
    for (int index = 0; index < length(stage_numbers_); ++index)
      kernel_->stages[index] = signature.stages[stage_numbers_[index]];
    kernel_->bind();
    const int threads = threads_for(*kernel_);
    if (scratch.bytes() < threads * thread_bytes(*kernel_)) {
      scratch = {};
      scratch = Buffer(grid.runtime(), threads * thread_bytes(*kernel_));
    }
    run_in_threads(*kernel_, threads, scratch.data(),
                   messages_.empty() ? FailureTicket{} : grid.failures.issue(messages_));
    ++grid.runtime()->kernels_launched;
  }

  std::vector<Signature::Entry> entries;

 private:
  std::unique_ptr<CpuKernel> kernel_;
  std::vector<std::string> messages_;
  /// The signature's number for each of the kernel's arrays and stages.
  std::vector<int> array_numbers_;
  std::vector<int> stage_numbers_;
};

/// All of a thread's calls share one scratch.
struct RecentCpuCalls : RecentList<RecentCpuCall> {
  /// A larger scratch is not kept from one call to the next.
  static constexpr std::size_t most_scratch = std::size_t{64} << 20;
  Buffer scratch;
  /// Whether a call is running. A user's function in it may make another call, which must leave all this
  /// alone.
  bool in_use = false;

  void run(RecentCpuCall& call, const GridData& grid, const Signature& signature) {
    struct Use {
      RecentCpuCalls& calls;
      ~Use() {
        calls.in_use = false;
        if (calls.scratch.bytes() > most_scratch) calls.scratch = {};
      }
    };
    const Use use{*this};
    in_use = true;
    call.run(grid, signature, scratch);
  }
};

}  // namespace fuse::detail
