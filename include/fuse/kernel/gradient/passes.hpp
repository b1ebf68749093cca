// The rule by which reverse mode finds its way back through the passes of a loop. gradient/reverse_loops.ipp
// gives the method.
#pragma once

#include <fuse/core/macros.hpp>

namespace fuse::detail {

/// Some passes of a loop that follow each other.
struct Stretch {
  int start;
  int length;
};

/// Cuts `count` passes into about as many stretches as the `depth`-th root of that count. It gives the last
/// one that lies within the passes that are `left`.
struct LastStretch {
  static constexpr int cost = 40;

  FUSE_HD Stretch operator()(int count, int left, int depth) const {
    const auto power = [&](long long base) FUSE_DETAIL_FORCE_INLINE {
      long long product = 1;
      for (int factor = 1; factor < depth; ++factor) product *= base;
      return product;
    };
    int stretches = 1;
    while (depth > 1 && power(stretches) * stretches < count) ++stretches;
    const int stride = static_cast<int>(power(stretches));
    const int start = (left - 1) / stride * stride;
    return {start, left - start};
  }
};

}  // namespace fuse::detail
