// A stencil and two folds, as a user would write them.
#pragma once

#include <fuse/fuse.hpp>

namespace fuse::testing {

struct Smoother {
  double strength;

  template <class Window, class T>
  FUSE_HD T operator()(const Window& x, T weight) const {
    return x[0] + T(strength) * weight * (x[-1] - 2 * x[0] + x[1]);
  }
};

template <Expression X, Expression Q>
auto smooth(const X& x, const Q& weight, double strength) {
  return stencil(centers, Smoother{strength}, window<-1, 1>(x), weight);
}

/// It is not associative, so it shows the order of a sweep.
struct Fading {
  template <class T>
  FUSE_HD T operator()(T state, T x) const {
    return state / 2 + x;
  }
};

struct Highest {
  template <class T>
  FUSE_HD T operator()(T state, T x) const {
    return x > state ? x : state;
  }
};

}  // namespace fuse::testing
