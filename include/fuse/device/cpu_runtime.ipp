// The definitions of cpu_runtime.hpp.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string>

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/device/cpu_runtime.hpp>

namespace fuse::detail {

/// What all the CPU runtimes of a process know about the host's memory.
struct CpuMemory {
  static constexpr std::size_t cache_line = 64;
  static constexpr std::size_t huge_page = std::size_t{2} << 20;

  /// A header lies just before the memory that `allocate` returns.
  struct Header {
    void* block;
    std::size_t bytes;
  };

  /// This function is inline, so that a process has one count however its files were compiled and linked.
  static CpuMemory& of_process() {
    static CpuMemory memory;
    return memory;
  }

  [[noreturn]] static void refuse_bytes(std::size_t bytes) {
    refuse({"out of memory: cannot allocate ", bytes, " bytes on the CPU"});
  }

  /// Calls `work(start, size)` for parts that together cover `bytes`. Each thread takes one part of a large
  /// range.
  template <class Work>
  static void in_parts(std::size_t bytes, const Work& work) {
    if (bytes == 0) return;
    const int parts = bytes >= huge_page ? cpu_threads() : 1;
    in_threads(parts, [&](int part) {
      const std::size_t start = bytes / parts * part;
      work(start, part + 1 == parts ? bytes - start : bytes / parts);
    });
  }

  std::size_t installed = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  std::atomic<std::size_t> in_use{0};
  std::atomic<std::size_t> large_allocations{0};
};

FUSE_DETAIL_ONCE bool CpuRuntime::has_room(std::size_t bytes) {
  const CpuMemory& host = CpuMemory::of_process();
  return bytes <= host.installed && host.in_use <= host.installed - bytes;
}

FUSE_DETAIL_ONCE void CpuRuntime::check_room(std::size_t bytes) {
  if (!has_room(bytes)) CpuMemory::refuse_bytes(bytes);
}

FUSE_DETAIL_ONCE std::string CpuRuntime::name() const {
  return text({"CPU, ", cpu_threads(), cpu_threads() == 1 ? " thread" : " threads"});
}

FUSE_DETAIL_ONCE void* CpuRuntime::allocate(std::size_t bytes, Purpose /*purpose*/) {
  check_room(bytes);
  CpuMemory& host = CpuMemory::of_process();
  constexpr std::size_t line = CpuMemory::cache_line, huge_page = CpuMemory::huge_page;
  // A kernel walks through many arrays at the same pace. Large ones therefore start at different offsets
  // from a page, so that they do not compete for the same cache sets.
  const bool large = bytes >= huge_page;
  const std::size_t lead = large ? line * (1 + 9 * (host.large_allocations++ % 113)) : line;
  void* block = nullptr;
  if (posix_memalign(&block, large ? huge_page : line, lead + bytes) != 0) CpuMemory::refuse_bytes(bytes);
#ifdef MADV_HUGEPAGE
  if (large) madvise(block, lead + bytes, MADV_HUGEPAGE);  // If this hint fails, small pages work too.
#endif
  char* data = static_cast<char*>(block) + lead;
  const CpuMemory::Header header{block, bytes};
  std::memcpy(data - sizeof header, &header, sizeof header);
  host.in_use += bytes;
  // Linux puts a page near the thread that touches it first, so each thread zeroes the part that it will use.
  CpuMemory::in_parts(bytes,
                      [&](std::size_t start, std::size_t size) { std::memset(data + start, 0, size); });
  return data;
}

FUSE_DETAIL_ONCE void CpuRuntime::release(void* memory, Purpose /*purpose*/) noexcept {
  CpuMemory::Header header{};
  std::memcpy(&header, static_cast<char*>(memory) - sizeof header, sizeof header);
  CpuMemory::of_process().in_use -= header.bytes;
  std::free(header.block);
}

FUSE_DETAIL_ONCE void CpuRuntime::copy(void* to, const void* from, std::size_t bytes) {
  CpuMemory::in_parts(bytes, [&](std::size_t start, std::size_t size) {
    std::memcpy(static_cast<char*>(to) + start, static_cast<const char*>(from) + start, size);
  });
}

FUSE_DETAIL_ONCE void CpuRuntime::copy_strided(const StridedCopy& copy) {
  for (std::int64_t item = 0; item < copy.count; ++item)
    std::memcpy(copy.to + item * copy.to_pitch, copy.from + item * copy.from_pitch, copy.bytes);
}

FUSE_DETAIL_ONCE double CpuRuntime::seconds(void (*work)(const void*), const void* argument) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  };
  const double start = now();
  work(argument);
  return now() - start;
}

}  // namespace fuse::detail
