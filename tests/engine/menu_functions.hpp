// The function objects and records of the random programs, which NVRTC compiles too.
#pragma once

#include <fuse/fuse.hpp>

namespace fuse::testing {

struct Decay {
  template <class T>
  FUSE_HD T operator()(T state, T x) const {
    return 0.5 * (x - state);
  }
};

template <class T>
struct PairOf {
  T first, second;
};

using Pair = PairOf<double>;

struct Rotate {
  template <class T>
  FUSE_HD PairOf<T> operator()(T x, T y) const {
    return {0.6 * x + 0.8 * y, 0.6 * y - 0.8 * x};
  }
};

}  // namespace fuse::testing
