// Streaming stores for the floor and the hand-written CPU loops. An ordinary store first reads the cache line
// that it changes. A streaming store writes a whole line straight to memory, and so saves that read.
// Include this only in a "Host only" source, which keeps <immintrin.h> away from nvcc.
#pragma once

#include <concepts>
#include <cstring>

#include "prefetch.hpp"

#ifdef __SSE2__
#include <immintrin.h>
#endif

namespace bench {

/// Copies `Count` values with the widest streaming stores that the CPU has, or with ordinary stores if it is
/// not an x86. Both pointers must be aligned to a cache line.
template <int Count, std::floating_point Real>
FUSE_DETAIL_ALWAYS_INLINE inline void stream(Real* to, const Real* from) {
  static_assert(Count % values_per_line<Real> == 0, "streaming stores must fill whole cache lines");
#if defined(__AVX512F__)
  for (int k = 0; k < Count; k += sizeof(__m512i) / sizeof(Real))
    _mm512_stream_si512(reinterpret_cast<__m512i*>(to + k), *reinterpret_cast<const __m512i*>(from + k));
#elif defined(__AVX__)
  for (int k = 0; k < Count; k += sizeof(__m256i) / sizeof(Real))
    _mm256_stream_si256(reinterpret_cast<__m256i*>(to + k), *reinterpret_cast<const __m256i*>(from + k));
#elif defined(__SSE2__)
  for (int k = 0; k < Count; k += sizeof(__m128i) / sizeof(Real))
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + k), *reinterpret_cast<const __m128i*>(from + k));
#else
  std::memcpy(to, from, Count * sizeof(Real));
#endif
}

/// Makes this thread's streaming stores visible to other threads.
inline void finish_streaming() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

}  // namespace bench
