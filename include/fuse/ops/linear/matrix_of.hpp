// The band matrix of a linear operator, and the trial that finds out an operator which is not linear.
#pragma once

#include <cmath>
#include <type_traits>

#include <fuse/ops/linear/known_linear.hpp>
#include <fuse/ops/linear/linearize.hpp>

namespace fuse {
namespace detail {

/// A tree in which the compiler works out all that does not come from a slot.
template <class Child>
struct MostlyConstant : Pointwise<Child> {
  using Value = typename Child::Value;
  static constexpr int cost = Child::calls_user ? Child::cost : 2 * Child::slots;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    return Child::at(cursor, k);
  }
};

/// A multiple of the profile 1 + k + k^2 / 8, which may have another sign at the odd levels.
template <class Real>
struct Trial {
  Real even;
  Real odd;
};

/// Its slope is the profile itself, whatever the trial. A function of curvature would pass on a straight one.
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

/// Whether the result of a trial lies on the line through the result at zero, as all before it did.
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
      // The values reveal a step, which has no slope. The function may add and take away a large reference
      // state, so they need agree only in their leading digits.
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

/// `matrix`, in rows where `linear` passes the trial. Any other row is missing, and fails the call.
template <Place P, class Operator, class G, class Matrix>
auto if_linear(const Operator& linear, const G& grid, const Matrix& matrix) {
  using Real = typename G::Real;
  const auto result_of = [&](const Trial<Real>& trial) {
    const auto profile = assemble<TrialProfile<Real, P>>(constant<G>(trial));
    using Profile = std::remove_const_t<decltype(profile)>;
    return staged(linear(Profile(capture_on(Access::inside(grid), profile.capture))), StageReason::helper,
                  "matrix_of");
  };
  const auto origin = result_of({0, 0});
  const auto after = [&](const auto& so_far, const Trial<Real>& trial) {
    return apply_at_points<StaysOnLine>(so_far, constant<G>(trial), origin, result_of(trial));
  };
  const auto first = staged(after(constant<G>(true), {1, -1}), StageReason::helper, "matrix_of");
  auto so_far = staged(after(first, {-1, 1}), StageReason::helper, "matrix_of");
  for (const Real amplitude : {Real(-0x1p20), Real(-1), Real(1), Real(16), Real(256)})
    so_far = staged(after(so_far, {amplitude, amplitude}), StageReason::helper, "matrix_of");
  const auto verdict = after(so_far, {Real(0x1p20), Real(0x1p20)});
  using Tree = typename decltype(verdict)::Tree;
  const auto checked = add_stage<MapStage<Tree>, decltype(read_of<Tree>(type_of<bool>))>(
      verdict, StageReason::helper, "matrix_of",
      "matrix_of: the function is not linear, so no matrix stands for it; take a coefficient from a field "
      "and not from the argument, or use linearize for the Jacobian at a state");
  return apply_at_points<MissingUnless>(checked, matrix);
}

}  // namespace detail

/// The band matrix of a linear operator, with its closures, on scalars at `location`. The operator of x is
/// this matrix times x, plus the operator of zero. A function that is not linear does not compile or, where
/// only a trial can tell, gives a `KernelError`.
template <class Operator, AnyGrid G, LevelLocation L>
[[nodiscard]] auto matrix_of(const Operator& linear, const G& grid, L /*location*/) {
  const auto nothing = detail::zero_on<typename G::Real, L::place, G>(detail::Access::inside(grid));
  const auto result = linear(detail::seeded<0>(nothing));
  constexpr detail::Linearity linearity = detail::linearity_of<std::remove_const_t<decltype(result)>>;
  const auto slopes = detail::derivatives_of<L::place>(result);
  constexpr bool has_slopes = !detail::Absent<std::remove_const_t<decltype(slopes)>>;
  static_assert(linearity.has_other_variable || !(linearity.bent || (linearity.doubtful && !has_slopes)),
                "fuse::matrix_of: the function is not linear, so no matrix stands for it; take a coefficient "
                "from a field and not from the argument, or use linearize for the Jacobian at a state");
  if constexpr (!has_slopes) {
    return zero;
  } else {
    const auto matrix = detail::assemble<detail::MostlyConstant<typename decltype(slopes)::Tree>>(slopes);
    if constexpr (!linearity.doubtful) {
      return matrix;
    } else {
      return detail::if_linear<L::place>(linear, grid, matrix);
    }
  }
}

}  // namespace fuse
