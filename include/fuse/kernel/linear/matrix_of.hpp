// The trees and rules of `matrix_of`. Most serve its *trials*, which apply an operator to several multiples
// of one profile to see whether it is linear.
#pragma once

#include <cmath>

#include <fuse/kernel/tree.hpp>
#include <fuse/values/dual.hpp>
#include <fuse/values/scalars.hpp>

namespace fuse::detail {

/// Gives `Child` a lower cost. In a Jacobian at zero, the compiler works out everything that does not come
/// from a slot.
template <class Child>
struct MostlyConstant : Pointwise<Child> {
  using Value = typename Child::Value;
  static constexpr int cost = Child::calls_user ? Child::cost : 2 * Child::slots;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    return Child::at(cursor, k);
  }
};

/// The factors by which a trial multiplies the profile, at the even levels and at the odd ones.
template <class Real>
struct Trial {
  Real even;
  Real odd;
};

/// The argument of a trial: a multiple of the profile 1 + k + k^2 / 8. The profile is curved, since a
/// nonlinear function of curvature would pass on a straight one. Its derivative is the profile itself, in
/// every trial.
template <class Real, Place P>
struct TrialProfile : Pointwise<Constant<Trial<Real>>> {
  using Value = Dual<Real, 0, 0>;
  static constexpr Place place = P;
  static constexpr int cost = 6;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    const Trial<Real> trial = Constant<Trial<Real>>::at(cursor, k);
    const auto level = static_cast<Real>(k);
    Value value;
    value[1] = 1 + level * (1 + level / 8);
    value[0] = (k % 2 == 0 ? trial.even : trial.odd) * value[1];
    return value;
  }
};

/// Whether all trials `so_far` have passed, and this one does too. Its result, `other`, must lie on the
/// straight line through the result at zero, `origin`.
struct StaysOnLine {
  static constexpr int cost = 20;

  template <class Real, class V>
  FUSE_HD bool operator()(bool so_far, Trial<Real> trial, const V& origin, const V& other) const {
    if constexpr (is_vector<V>) {
      for (int index = 0; index < V::size; ++index)
        so_far = (*this)(so_far, trial, origin[index], other[index]);
      return so_far;
    } else {
      Real gap = other.value() - origin.value();
      Real size = std::fabs(other.value()) + std::fabs(origin.value());
      for (int index = 1; index < V::size; ++index) {
        // A linear function finds its slopes without reading its argument, so they agree to the last bit.
        so_far = so_far &&
                 (other[index] == origin[index] || (std::isnan(other[index]) && std::isnan(origin[index])));
        gap -= trial.even * origin[index];
        size += std::fabs(trial.even * origin[index]);
      }
      // Only the values can reveal a jump, which has no slope. The function may add and take away a large
      // reference state, so they need agree only in their leading digits.
      const Real tolerance = sizeof(Real) == sizeof(float) ? Real(0x1p-8) : Real(0x1p-26);
      return so_far && (trial.even != trial.odd || !(std::fabs(gap) > tolerance * size));
    }
  }
};

struct MissingUnless {
  static constexpr int cost = 1;
  template <class V>
  FUSE_HD V operator()(bool sound, const V& value) const {
    return sound ? value : missing_value<V>();
  }
};

}  // namespace fuse::detail
