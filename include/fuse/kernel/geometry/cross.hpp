// The rule of the cross product.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/values/vector.hpp>

namespace fuse::detail {

/// Computes e_ijk a^j b^k, without the Jacobian. Terms and components that must be zero, because an operand
/// lacks an axis, are left out.
struct CrossProduct {
  static constexpr int cost = 4;

  template <class T, class U, Basis B, Axes A, Axes C>
  FUSE_HD auto operator()(const Vector<T, B, A>& a, const Vector<U, B, C>& b) const {
    constexpr bool both_horizontal = A == Axes::horizontal && C == Axes::horizontal;
    constexpr bool one_vertical = A == Axes::vertical || C == Axes::vertical;
    using Result = Vector<Joined<T, U>, dual_of(B),
                          both_horizontal ? Axes::vertical : (one_vertical ? Axes::horizontal : Axes::all)>;
    return vector_from<Result>([&](int axis) FUSE_DETAIL_FORCE_INLINE {
      const int next = axis % 3 + 1, last = next % 3 + 1;
      // The sum starts at minus zero, the only value whose addition the compiler may drop.
      Joined<T, U> sum = -RealOf<T>(0);
      if (has_axis(A, next) && has_axis(C, last)) sum += a.along(next) * b.along(last);
      if (has_axis(A, last) && has_axis(C, next)) sum += -a.along(last) * b.along(next);
      return sum;
    });
  }
};

}  // namespace fuse::detail
