// Runs a `FoldJob`, which adds a rectangle of values to a smaller one, on either kind of device.
#pragma once

#include <cstdint>

#include <fuse/core/held_exceptions.hpp>
#include <fuse/device/cpu_runtime.hpp>
#include <fuse/device/device.hpp>
#include <fuse/kernel/column/fold_job.hpp>

namespace fuse::detail {

#ifdef __CUDACC__
template <class Real>
__global__ void fold_kernel(const FoldJob<Real> job) {
  for (std::int64_t result = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; result < job.results();
       result += std::int64_t{gridDim.x} * blockDim.x)
    job.run(result);
}
#endif

inline namespace FUSE_DETAIL_COMPILER {

template <class Real>
void run_fold(Runtime& runtime, const FoldJob<Real>& job) {
  ++runtime.kernels_launched;
  const std::int64_t results = job.results();
#ifdef __CUDACC__
  if (runtime.is_gpu()) {
    constexpr int threads = 256, most_blocks = 1 << 16;
    const auto blocks =
        static_cast<unsigned>(results / threads < most_blocks ? results / threads + 1 : most_blocks);
    return static_cast<CudaRuntime&>(runtime).queue().launch(fold_kernel<Real>, blocks, threads, job);
  }
#endif
  // A smaller job is done sooner than the CPU's other threads can start.
  constexpr std::int64_t most_serial_values = 20'000;
  const int threads = job.columns * job.rows > most_serial_values ? cpu_threads() : 1;
  in_threads(threads, [&](int thread) {
    const HeldExceptions held;
    const std::int64_t end = results * (thread + 1) / threads;
    for (std::int64_t result = results * thread / threads; result < end; ++result) job.run(result);
  });
}

}  // namespace FUSE_DETAIL_COMPILER
}  // namespace fuse::detail
