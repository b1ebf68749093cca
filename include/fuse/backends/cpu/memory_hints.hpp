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

/// Writes past the cache, which saves reading each line first. Both addresses and the size are multiples
/// of 16.
inline void copy_streaming(std::byte* to, const std::byte* from, int bytes) {
#ifdef FUSE_DETAIL_STREAMING_STORES
  for (int offset = 0; offset < bytes; offset += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + offset),
                     _mm_load_si128(reinterpret_cast<const __m128i*>(from + offset)));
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
