// The band matrix of a linear operator, and the trial that finds out an operator which is not linear.
#pragma once

#include <cmath>
#include <type_traits>

#include <fuse/ops/known_linear.hpp>
#include <fuse/ops/linearize.hpp>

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

/// An amplitude times a profile that rises ever faster, with its derivative by the amplitude. A limiter
/// would pass for linear on a profile that zigzags, and a function of curvature on a straight one.
template <class Real, Place P>
struct TrialProfile : Pointwise<Constant<Real>> {
  using Value = Dual<Real, 0, 0>;
  static constexpr Place place = P;
  static constexpr int cost = 4;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    const auto level = static_cast<Real>(k);
    Value value;
    value[1] = 1 + level * (1 + level / 8);
    value[0] = Constant<Real>::at(cursor, k) * value[1];
    return value;
  }
};

inline constexpr int large_amplitude = 1 << 20;

/// Whether results at the amplitudes 0, 1 and plus and minus `large_amplitude` lie on one line.
struct OnOneLine {
  static constexpr int cost = 40;

  template <class V>
  FUSE_HD bool operator()(const V& origin, const V& small, const V& large, const V& negative) const {
    if constexpr (is_vector<V>) {
      bool all = true;
      for (int index = 0; index < V::size; ++index)
        all = all && (*this)(origin[index], small[index], large[index], negative[index]);
      return all;
    } else {
      return follows(origin, small, 1) && follows(origin, large, large_amplitude) &&
             follows(origin, negative, -large_amplitude);
    }
  }

  /// A linear function finds its slopes without reading the amplitude, so they agree to the last bit. The
  /// values reveal what has no slope, such as a step. Their bound is wide, since the function may add and
  /// take away a large reference state.
  template <class D>
  FUSE_HD static bool follows(const D& origin, const D& other, int amplitude) {
    using Real = typename D::Part;
    Real gap = other.value() - origin.value();
    Real size = std::fabs(other.value()) + std::fabs(origin.value());
    bool same = true;
    for (int index = 1; index < D::size; ++index) {
      same =
          same && (other[index] == origin[index] || (std::isnan(other[index]) && std::isnan(origin[index])));
      const Real term = static_cast<Real>(amplitude) * origin[index];
      gap -= term;
      size += std::fabs(term);
    }
    return same && !(std::fabs(gap) > size / 32);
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
  const auto at_amplitude = [&](int amplitude) {
    const auto profile = assemble<TrialProfile<Real, P>>(constant<G>(static_cast<Real>(amplitude)));
    using Profile = std::remove_const_t<decltype(profile)>;
    return staged(linear(Profile(capture_on(Access::inside(grid), profile.capture))), Role::helper,
                  "matrix_of");
  };
  const auto verdict = apply_at_points<OnOneLine>(
      at_amplitude(0), at_amplitude(1), at_amplitude(large_amplitude), at_amplitude(-large_amplitude));
  using Tree = typename decltype(verdict)::Tree;
  const auto checked = add_stage<MapStage<Tree>, decltype(read_of<Tree>(type_of<bool>))>(
      verdict, Role::helper, "matrix_of",
      "matrix_of: the function is not linear, so no matrix stands for it; take a coefficient from a field "
      "and not from the argument, or use linearize for the Jacobian at a state");
  return apply_at_points<MissingUnless>(checked, matrix);
}

}  // namespace detail

/// The band matrix of a linear operator, with its closures, on scalars at `location`. The operator of x is
/// this matrix times x, plus the operator of zero. A function that is not linear is a `KernelError`.
template <class Operator, AnyGrid G, LevelLocation L>
[[nodiscard]] auto matrix_of(const Operator& linear, const G& grid, L /*location*/) {
  const auto nothing = detail::zero_on<typename G::Real, L::place, G>(detail::Access::inside(grid));
  const auto result = linear(detail::seeded<0>(nothing));
  constexpr bool known = detail::known_linear<std::remove_const_t<decltype(result)>>;
  const auto slopes = detail::derivatives_of<L::place>(result);
  if constexpr (detail::Absent<std::remove_const_t<decltype(slopes)>>) {
    static_assert(known,
                  "fuse::matrix_of: the function is not linear, since its argument reaches the result only "
                  "through frozen(x) or a comparison");
    return zero;
  } else {
    const auto matrix = detail::assemble<detail::MostlyConstant<typename decltype(slopes)::Tree>>(slopes);
    if constexpr (known) {
      return matrix;
    } else {
      return detail::if_linear<L::place>(linear, grid, matrix);
    }
  }
}

}  // namespace fuse
