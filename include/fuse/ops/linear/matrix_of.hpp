// Builds the band matrix of a linear operator, which is its Jacobian at zero.
//
// An operator that is not linear must be refused. Its type often shows whether it is (known_linear.hpp). If
// not, the kernel runs *trials*: it applies the operator to several multiples of one profile, and compares
// the results.
#pragma once

#include <type_traits>

#include <fuse/kernel/linear/matrix_of.hpp>
#include <fuse/ops/linear/known_linear.hpp>
#include <fuse/ops/linear/linearize.hpp>

namespace fuse {
namespace detail {

/// `matrix`, in the rows where the operator `linear` passes the trials. Any other row is NaN, and makes the
/// call fail.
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
