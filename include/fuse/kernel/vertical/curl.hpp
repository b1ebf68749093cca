// The rule that turns the vertical difference of a horizontal vector into its curl.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/values/vector.hpp>

namespace fuse::detail {

/// Turns the components (a, b) into (-b, a). The builder divides the result by the Jacobian.
struct QuarterTurn {
  static constexpr int cost = 0;
  template <class T>
  FUSE_HD Contravariant12<T> operator()(const Vector<T, Basis::covariant, Axes::horizontal>& change) const {
    return {{-change[1], change[0]}};
  }
};

}  // namespace fuse::detail
