// Runs a kernel on the CPU's threads, each of which takes a range of columns.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>

#include <fuse/backends/cpu/batch_kernel.hpp>
#include <fuse/backends/cpu/column_kernel.hpp>
#include <fuse/core/held_exceptions.hpp>
#include <fuse/device/cpu_runtime.hpp>

namespace fuse::detail {

FUSE_DETAIL_SETUP std::unique_ptr<CpuKernel> make_cpu_kernel(const Plan& plan, const Kernel& kernel,
                                                             const StageTable& table) {
  if (kernel.mapping == Mapping::columns_across_lanes)
    return std::make_unique<CpuBatchKernel>(plan, kernel, table);
  return std::make_unique<CpuColumnKernel>(plan, kernel, table);
}

/// How many threads would run the kernel if it were started from here.
inline int threads_for(const CpuKernel& kernel) {
  // With less work than this, waking other threads costs more than it saves.
  constexpr std::int64_t least_parallel_work = 20'000;
  if (kernel.work < least_parallel_work) return 1;
  return static_cast<int>(std::min<std::int64_t>((kernel.places - 1) / kernel.granule + 1, cpu_threads()));
}

/// The scratch of one thread. No two threads share a pair of cache lines.
inline std::size_t thread_bytes(const CpuKernel& kernel) {
  return round_up<std::size_t>(kernel.scratch_bytes + 1, 2 * cache_line);
}

/// `scratch` has `thread_bytes` for each thread.
inline void run_in_threads(const CpuKernel& kernel, int threads, std::byte* scratch, FailureTicket ticket) {
  const std::int64_t granules = (kernel.places + kernel.granule - 1) / kernel.granule;
  const auto start_of = [&](int thread) {
    return std::min(granules * thread / threads * kernel.granule, kernel.places);
  };
  // An exception must not leave a parallel region. The one from the lowest columns is thrown after it.
  std::exception_ptr first;
  int first_thread = threads;
  in_threads(threads, [&](int thread) {
    const HeldExceptions held;
    try {
      kernel.run(start_of(thread), start_of(thread + 1), scratch + thread * thread_bytes(kernel), ticket);
    } catch (...) {
      FUSE_DETAIL_OPENMP(critical(fuse_first_exception))
      if (thread < first_thread) {
        first = std::current_exception();
        first_thread = thread;
      }
    }
    finish_streaming();
  });
  if (first) std::rethrow_exception(first);
}

/// A kernel with scratch of its own, so that running it allocates nothing.
class CpuExecutor {
 public:
  FUSE_DETAIL_SETUP CpuExecutor(const Plan& plan, const Kernel& kernel, const StageTable& table)
      : kernel_(make_cpu_kernel(plan, kernel, table)),
        threads_(threads_for(*kernel_)),
        scratch_(plan.grid->runtime(), threads_ * thread_bytes(*kernel_)) {
    kernel_->bind();
  }

  /// A prepared call may now have fewer threads than it was prepared for.
  void run(FailureTicket ticket) const {
    run_in_threads(*kernel_, std::min(threads_, cpu_threads()), scratch_.data(), ticket);
  }

  [[nodiscard]] CpuKernel& kernel() const { return *kernel_; }

 private:
  std::unique_ptr<CpuKernel> kernel_;
  int threads_;
  Buffer scratch_;
};

}  // namespace fuse::detail
