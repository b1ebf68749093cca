// The rule of the difference across a point, and its closure.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/kernel/vertical/window.hpp>

namespace fuse::detail {

struct Difference {
  static constexpr int cost = 1;
  template <class V, int First>
  FUSE_HD V operator()(const Neighbours<V, First, First + 1>& x) const {
    return x[First + 1] - x[First];
  }
};

/// The closure at an end face where the value is given. The face lies only half a cell from the nearest
/// centre, so the difference is doubled.
struct DifferenceToBoundary {
  static constexpr int row = 0;
  template <class V, class X>
  FUSE_HD V operator()(int inward, const V& value, const X& x) const {
    return (x[0] - value) * (2 * inward);
  }
};

}  // namespace fuse::detail
