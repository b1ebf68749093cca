// The rule of centred advection on faces, and the closure of `flux_correction`. The other forms of these
// operators are built from differences and means.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/kernel/vertical/window.hpp>

namespace fuse::detail {

struct AdvectionOnFaces {
  static constexpr int cost = 3;

  template <class T, class V>
  FUSE_HD V operator()(T v, const Neighbours<V, -1, 1>& x) const {
    return v * (x[1] - x[-1]) / 2;
  }
};

/// A closure for the difference of two terms, which takes the term outside the column as zero.
struct InnerTermOnly {
  static constexpr int row = 0;
  template <class Datum, class Terms>
  FUSE_HD auto operator()(int inward, Datum /*none*/, const Terms& terms) const {
    return terms[0] * inward;
  }
};

}  // namespace fuse::detail
