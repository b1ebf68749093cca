// Keeps the memory system busy while a column is computed.
#pragma once

#include <cstddef>
#include <cstring>

#if defined(__SSE2__) && !defined(__CUDA_ARCH__)
#include <emmintrin.h>
#define FUSE_DETAIL_STREAMING_STORES
#endif

namespace fuse::detail {

inline constexpr int cache_line = 64;

inline void prefetch(const std::byte* start, int bytes) {
  for (int offset = 0; offset < bytes; offset += cache_line) __builtin_prefetch(start + offset, 0, 2);
}

/// Writes whole cache lines past the cache, which saves reading each one first. `from` is aligned to 16
/// bytes.
inline void copy_streaming(std::byte* to, const std::byte* from, int bytes) {
#ifdef FUSE_DETAIL_STREAMING_STORES
  auto* target = reinterpret_cast<__m128i*>(to);
  const auto* source = reinterpret_cast<const __m128i*>(from);
  for (int line = 0; line < bytes; line += cache_line) {
    for (int part = 0; part < 4; ++part) _mm_stream_si128(target++, _mm_load_si128(source++));
  }
#else
  std::memcpy(to, from, bytes);
#endif
}

/// Makes this thread's streaming stores visible to others.
inline void finish_streaming() {
#ifdef FUSE_DETAIL_STREAMING_STORES
  _mm_sfence();
#endif
}

}  // namespace fuse::detail
