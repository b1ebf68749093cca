// Values that keep the digits of a double on a float grid, as the time of a long run must.
//
// To most operators a precise expression is a float like any other. Arithmetic, comparisons, maths functions,
// point functions and `where` find the double behind it, and go on in double.
#pragma once

#include <string>
#include <type_traits>

#include <fuse/expr/apply.hpp>
#include <fuse/expr/lazy.hpp>
#include <fuse/kernel/points/arithmetic.hpp>
#include <fuse/kernel/points/precise.hpp>

namespace fuse {
namespace detail {

template <class X>
inline constexpr bool is_precise = false;
template <class G, class Child, bool Grows, class Stages>
inline constexpr bool is_precise<Expr<G, Precise<Child, Grows>, Stages>> = true;

template <class X>
inline constexpr bool grows = false;
template <class G, class Child, class Stages>
inline constexpr bool grows<Expr<G, Precise<Child, true>, Stages>> = true;

/// A real, whole or complex number at each point, without derivatives.
template <class X>
concept PlainScalar = Number<X> || ComplexNumber<X> || Absent<X> ||
                      (Expression<X> && (Number<typename X::Value> || is_complex<typename X::Value>));

template <class X>
concept OnLevels = Expression<X> && has_levels<place_of<X>>;

/// Whether an operation on these operands is done in double.
template <class... X>
concept KeepsDigits =
    (is_precise<X> || ...) && (PlainScalar<X> && ...) && ((grows<X> || ...) || !(OnLevels<X> || ...));

/// Gives a tree in double that has the same leaves as `Tree`. Arithmetic on surface values is redone in
/// double, so that `time + dt` keeps the digits of both parameters.
template <class Tree>
struct Widening {
  using Type = Apply<ConvertTo<InPrecision<double, typename Tree::Value>>, Tree>;
};
template <>
struct Widening<ParameterRead> {
  using Type = ParameterDigits;
};
template <class Child, bool Grows>
struct Widening<Precise<Child, Grows>> {
  using Type = Child;
};
template <class Operation, class A, class B>
  requires(TypeSet<Add, Subtract, Multiply, Divide>::contains<Operation> && !has_levels<A::place> &&
           !has_levels<B::place> && Number<typename A::Value> && Number<typename B::Value>)
struct Widening<Apply<Operation, A, B>> {
  using Type = Apply<Operation, typename Widening<A>::Type, typename Widening<B>::Type>;
};

/// Turns an operand into an expression in double.
template <class G, PlainScalar X>
auto widened(const X& x) {
  if constexpr (Absent<X>) {
    return constant<G>(0.0);
  } else if constexpr (Number<X>) {
    return constant<G>(static_cast<double>(x));
  } else if constexpr (ComplexNumber<X>) {
    return constant<G>(Complex<double>{x.real(), x.imag()});
  } else {
    const auto lifted = lift<G>(x);
    return assemble<typename Widening<typename decltype(lifted)::Tree>::Type>(lifted);
  }
}

/// Undoes `widened`. It makes an expression in double look like a float, so that it can meet the grid's other
/// values.
template <bool Grows = true, class G, class Tree, class Stages>
auto precise(const Expr<G, Tree, Stages>& x) {
  using V = typename Tree::Value;
  if constexpr (!std::is_same_v<ScalarOf<V>, double> || std::is_same_v<typename G::Real, double>) {
    return x;
  } else if constexpr (!Grows && has_levels<Tree::place>) {
    return converted<InPrecision<float, V>>(x);
  } else {
    return assemble<Precise<Tree, Grows>>(x);
  }
}

/// How often this thread has given a precise time to a point function that takes only a float.
inline unsigned& times_rounded() {
  thread_local unsigned count = 0;
  return count;
}

/// Applies an operation in double. The result of a `Transcendental` one, such as `cos`, does not grow with
/// the time.
template <class Operation, bool Transcendental = false, class... X>
auto apply_precisely(const X&... x) {
  constexpr bool growing = !Transcendental && (grows<X> || ...);
  return precise<growing>(apply_at_points<Operation>(widened<GridOf<X...>>(x)...));
}

}  // namespace detail

/// This overload stores a precise surface value in double, so that `lazy` loses none of its digits.
template <Expression X>
  requires detail::is_precise<X> && detail::is_per_column<X>
[[nodiscard]] auto lazy(const X& x, const std::string& name = {}) {
  return detail::precise<detail::grows<X>>(
      detail::staged(detail::widened<typename X::Grid>(x), detail::StageReason::lazy, name.c_str()));
}

}  // namespace fuse
