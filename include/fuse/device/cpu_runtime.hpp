// Memory and timing on the host.
#pragma once

#include <concepts>
#include <cstddef>
#include <string>

#ifdef _OPENMP
#include <omp.h>
#endif

#include <fuse/core/macros.hpp>
#include <fuse/device/runtime.hpp>

namespace fuse::detail {

/// How many threads fuse may start now. Inside a parallel region that is one, since the program has already
/// shared the cores out among its own threads.
inline int cpu_threads() {
#ifdef _OPENMP
  return omp_in_parallel() != 0 ? 1 : omp_get_max_threads();
#else
  return 1;
#endif
}

/// Calls `work(part)` for each of the `parts`, each in a thread of its own. `work` must not throw. A single
/// part opens no parallel region, since even a region of one thread allocates its team.
template <std::invocable<int> Work>
void in_threads(int parts, const Work& work) {
  if (parts == 1) {
    work(0);
    return;
  }
  FUSE_DETAIL_OPENMP(parallel for schedule(static) num_threads(parts))
  for (int part = 0; part < parts; ++part) work(part);
}

/// The host does its work at once, so there is never anything to wait for.
class CpuRuntime final : public Runtime {
 public:
  /// Throws if `bytes` more would exceed the host's physical memory. Linux grants more memory than it has and
  /// later kills the process, so the library keeps its own count of what it has allocated.
  static void check_room(std::size_t bytes);
  [[nodiscard]] static bool has_room(std::size_t bytes);

  [[nodiscard]] bool is_gpu() const override { return false; }
  [[nodiscard]] std::string name() const override;
  void* allocate(std::size_t bytes, Purpose purpose) override;
  void release(void* memory, Purpose purpose) noexcept override;
  void upload(void* to, const void* from, std::size_t bytes) override { copy(to, from, bytes); }
  void download(void* to, const void* from, std::size_t bytes) override { copy(to, from, bytes); }
  void copy(void* to, const void* from, std::size_t bytes) override;
  void copy_strided(const StridedCopy& copy) override;
  void wait() override {}
  /// This is about one core's share of the level 2 cache.
  [[nodiscard]] int tile_bytes() const override { return 1 << 20; }
  double seconds(void (*work)(const void*), const void* argument) override;
};

}  // namespace fuse::detail

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/device/cpu_runtime.ipp>
#endif
