// Prefetching for the floor and the hand-written CPU loops. fuse prefetches too, so a fair baseline must.
#pragma once

#include <concepts>
#include <fuse/core/macros.hpp>

namespace bench {

inline constexpr int cache_line = 64;

template <std::floating_point Real>
inline constexpr int values_per_line = cache_line / sizeof(Real);

/// Starts to load `Count` values into the second level of cache, and does not wait for them. It is always
/// inlined, since g++ drops the calls of a function that does nothing but prefetch.
template <int Count, std::floating_point Real>
FUSE_DETAIL_ALWAYS_INLINE inline void prefetch(const Real* values) {
  for (int k = 0; k < Count; k += values_per_line<Real>) __builtin_prefetch(values + k, 0, 2);
}

}  // namespace bench
