// Memory and timing on the host.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string>

#ifdef _OPENMP
#include <omp.h>
#endif

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/device/runtime.hpp>

namespace fuse::detail {

/// How many threads a parallel region started now would have.
inline int cpu_threads() {
#ifdef _OPENMP
  return omp_get_max_threads();
#else
  return 1;
#endif
}

class CpuRuntime final : public Runtime {
 public:
  [[nodiscard]] bool is_gpu() const override { return false; }

  [[nodiscard]] FUSE_DETAIL_SETUP std::string name() const override {
    return text({"CPU, ", cpu_threads(), cpu_threads() == 1 ? " thread" : " threads"});
  }

  /// Linux grants more memory than it has and then kills the process, so the library keeps its own count.
  FUSE_DETAIL_SETUP static void check_room(std::size_t bytes) {
    static const auto installed = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    if (bytes > installed || in_use_ > installed - bytes) out_of_memory(bytes);
  }

  FUSE_DETAIL_SETUP void* allocate(std::size_t bytes, Purpose /*purpose*/) override {
    check_room(bytes);
    // A kernel walks many arrays in step. Staggered starts keep them from competing for the same cache sets.
    const bool large = bytes >= huge_page;
    const std::size_t lead = large ? line * (1 + 9 * (allocations_++ % 113)) : line;
    void* block = nullptr;
    if (posix_memalign(&block, large ? huge_page : line, lead + bytes) != 0) {
      out_of_memory(bytes);
    }
#ifdef MADV_HUGEPAGE
    if (large) madvise(block, lead + bytes, MADV_HUGEPAGE);  // a hint: small pages do as well if it fails
#endif
    char* data = static_cast<char*>(block) + lead;
    const Header header{block, bytes};
    std::memcpy(data - sizeof header, &header, sizeof header);
    in_use_ += bytes;
    // Each thread first touches the part that it will work on.
    in_parts(bytes, [&](std::size_t start, std::size_t size) { std::memset(data + start, 0, size); });
    return data;
  }

  FUSE_DETAIL_SETUP void release(void* memory, Purpose /*purpose*/) noexcept override {
    Header header{};
    std::memcpy(&header, static_cast<char*>(memory) - sizeof header, sizeof header);
    in_use_ -= header.bytes;
    std::free(header.block);
  }

  FUSE_DETAIL_SETUP void upload(void* to, const void* from, std::size_t bytes) override {
    copy(to, from, bytes);
  }
  FUSE_DETAIL_SETUP void download(void* to, const void* from, std::size_t bytes) override {
    copy(to, from, bytes);
  }

  FUSE_DETAIL_SETUP void copy(void* to, const void* from, std::size_t bytes) override {
    in_parts(bytes, [&](std::size_t start, std::size_t size) {
      std::memcpy(static_cast<char*>(to) + start, static_cast<const char*>(from) + start, size);
    });
  }

  FUSE_DETAIL_SETUP void copy_strided(const StridedCopy& copy) override {
    for (std::int64_t item = 0; item < copy.count; ++item)
      std::memcpy(copy.to + item * copy.to_pitch, copy.from + item * copy.from_pitch, copy.bytes);
  }

  /// About what a core has of the second level of cache.
  [[nodiscard]] int tile_bytes() const override { return 1 << 20; }

  FUSE_DETAIL_SETUP void wait() override {}

  FUSE_DETAIL_SETUP double seconds(void (*work)(const void*), const void* argument) override {
    const double start = now();
    work(argument);
    return now() - start;
  }

 private:
  static constexpr std::size_t line = 64;
  static constexpr std::size_t huge_page = std::size_t{2} << 20;

  /// Lies just before the memory that is handed out.
  struct Header {
    void* block;
    std::size_t bytes;
  };

  [[noreturn]] static void out_of_memory(std::size_t bytes) {
    refuse({"out of memory: cannot allocate ", bytes, " bytes on the CPU"});
  }

  static double now() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  }

  template <class Work>
  static void in_parts(std::size_t bytes, const Work& work) {
    if (bytes == 0) return;
    const auto parts = static_cast<std::size_t>(bytes >= huge_page ? cpu_threads() : 1);
    FUSE_DETAIL_OPENMP(parallel for schedule(static) if (parts > 1))
    for (std::size_t part = 0; part < parts; ++part) {
      const std::size_t start = bytes / parts * part;
      work(start, part + 1 == parts ? bytes - start : bytes / parts);
    }
  }

  inline static std::atomic<std::size_t> in_use_{0};
  inline static std::atomic<std::size_t> allocations_{0};
};

}  // namespace fuse::detail
