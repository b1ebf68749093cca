// What kernels know of the way in which columns form elements. grid/mesh/connectivity.hpp computes it.
#pragma once

#include <fuse/core/macros.hpp>

namespace fuse::detail {

/// No node of a cubed sphere or a box has more copies than this.
inline constexpr int most_copies = 4;

/// Packs two small numbers into one int. The first must be below 256.
FUSE_HD constexpr int pair_of(int first, int second) { return first | second << 8; }

/// Takes the result of `pair_of` apart again.
struct PackedPair {
  int bits;

  [[nodiscard]] FUSE_HD constexpr int first() const { return bits & 255; }
  [[nodiscard]] FUSE_HD constexpr int second() const { return bits >> 8; }
};

/// Three terms of the derivative at node i along an element's edge. An edge of up to four nodes needs no
/// more.
///
/// The derivative is `own` x[i] plus the sum of `weights[m]` (x[i + distances[m]] - x[i]). In the strong form
/// `own` is zero, so the derivative of a constant is exactly zero.
template <class Real>
struct alignas(16) DerivativeWeights {
  static constexpr int count = 3;
  Real own;
  Real weights[count];
  int distances[count];
};

}  // namespace fuse::detail
