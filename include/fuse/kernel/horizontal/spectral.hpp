// The rule that turns a horizontal gradient into the curl of a vertical vector.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/values/vector.hpp>

namespace fuse::detail {

/// Rotates (D1 s, D2 s) by a right angle, to (D2 s, -D1 s).
struct TurnRight {
  static constexpr int cost = 0;
  template <class T>
  FUSE_HD Contravariant12<T> operator()(const Vector<T, Basis::covariant, Axes::horizontal>& slope) const {
    return {{slope[1], -slope[0]}};
  }
};

}  // namespace fuse::detail
