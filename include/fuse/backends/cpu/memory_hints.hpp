// Memory operations that need a CPU's own instructions: prefetches, stores past the cache, and transposition.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>

#if defined(__SSE2__) && !defined(__CUDA_ARCH__)
#include <immintrin.h>
#define FUSE_DETAIL_SSE2
#endif

namespace fuse::detail {

inline constexpr int cache_line = 64;

inline void prefetch(const std::byte* start, int bytes) {
  for (int offset = 0; offset < bytes; offset += cache_line) __builtin_prefetch(start + offset, 0, 2);
  asm volatile("");  // Without this, g++ drops the calls to this function.
}

/// Writes whole cache lines past the cache, which saves reading each one first. `from` is aligned to 16
/// bytes.
inline void copy_streaming(std::byte* to, const std::byte* from, int bytes) {
#ifdef FUSE_DETAIL_SSE2
  auto* target = reinterpret_cast<__m128i*>(to);
  const auto* source = reinterpret_cast<const __m128i*>(from);
  for (int line = 0; line < bytes; line += cache_line) {
    for (int part = 0; part < 4; ++part) _mm_stream_si128(target++, _mm_load_si128(source++));
  }
#else
  std::memcpy(to, from, bytes);
#endif
}

/// Transposes a square of values of `Size` bytes, whose rows have 16 bytes each. With `Streaming`, the rows
/// of `to` must be aligned to 16 bytes.
template <int Size, bool Streaming>
inline void transpose_square(std::byte* to, std::int64_t to_pitch, const std::byte* from,
                             std::int64_t from_pitch) {
#ifdef FUSE_DETAIL_SSE2
  const auto row = [&](int index) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + index * from_pitch));
  };
  const auto put_pair = [&](int index, __m128i a, __m128i b) {
    for (const int half : {0, 1}) {
      auto* target = reinterpret_cast<__m128i*>(to + (index + half) * to_pitch);
      const __m128i values = half == 0 ? _mm_unpacklo_epi64(a, b) : _mm_unpackhi_epi64(a, b);
      Streaming ? _mm_stream_si128(target, values) : _mm_storeu_si128(target, values);
    }
  };
  if constexpr (Size == 8) {
    put_pair(0, row(0), row(1));
  } else {
    const __m128i a = row(0), b = row(1), c = row(2), d = row(3);
    put_pair(0, _mm_unpacklo_epi32(a, b), _mm_unpacklo_epi32(c, d));
    put_pair(2, _mm_unpackhi_epi32(a, b), _mm_unpackhi_epi32(c, d));
  }
#else
  for (std::int64_t i = 0; i < 16 / Size; ++i) {
    for (std::int64_t j = 0; j < 16 / Size; ++j)
      std::memcpy(to + j * to_pitch + i * Size, from + i * from_pitch + j * Size, Size);
  }
#endif
}

/// Makes this thread's streaming stores visible to others.
inline void finish_streaming() {
#ifdef FUSE_DETAIL_SSE2
  _mm_sfence();
#endif
}

}  // namespace fuse::detail
