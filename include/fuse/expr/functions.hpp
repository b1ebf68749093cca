// The maths functions on expressions, and `where`.
#pragma once

#include <concepts>
#include <type_traits>

#include <fuse/expr/apply.hpp>
#include <fuse/expr/precise.hpp>
#include <fuse/values/dual_math.hpp>

namespace fuse {

// Declares the operation that calls `name` at a point.
#define FUSE_DETAIL_POINT_CALL(name, instructions)                               \
  namespace detail {                                                             \
  struct Call_##name { /* NOLINT(readability-identifier-naming) */               \
    static constexpr int cost = instructions;                                    \
    template <class... T>                                                        \
    FUSE_HD auto operator()(const T&... x) const -> decltype(fuse::name(x...)) { \
      return fuse::name(x...);                                                   \
    }                                                                            \
  };                                                                             \
  }

#define FUSE_DETAIL_REAL_FUNCTION(name, instructions, transcendental)                              \
  FUSE_DETAIL_POINT_CALL(name, instructions)                                                       \
  template <Expression X>                                                                          \
  [[nodiscard]] auto name(const X& x) {                                                            \
    if constexpr (detail::is_precise<X>) {                                                         \
      return detail::apply_precisely<detail::Call_##name, transcendental>(x);                      \
    } else {                                                                                       \
      return detail::apply_at_points<detail::Call_##name>(detail::lift_real<typename X::Grid>(x)); \
    }                                                                                              \
  }
#define FUSE_DETAIL_DEFINE(name, version) FUSE_DETAIL_REAL_FUNCTION(name, 30, true)
FUSE_DETAIL_UNARY_FUNCTIONS(FUSE_DETAIL_DEFINE)
#undef FUSE_DETAIL_DEFINE
FUSE_DETAIL_REAL_FUNCTION(sqrt, 12, false)
FUSE_DETAIL_REAL_FUNCTION(floor, 1, false)
FUSE_DETAIL_REAL_FUNCTION(ceil, 1, false)
FUSE_DETAIL_REAL_FUNCTION(is_finite, 1, false)
FUSE_DETAIL_REAL_FUNCTION(to_int, 4, false)
FUSE_DETAIL_REAL_FUNCTION(real, 0, false)
FUSE_DETAIL_REAL_FUNCTION(imag, 0, false)
FUSE_DETAIL_REAL_FUNCTION(conj, 0, false)
#undef FUSE_DETAIL_REAL_FUNCTION

#define FUSE_DETAIL_DEFINE(name, version)                                                                    \
  FUSE_DETAIL_POINT_CALL(name, 60)                                                                           \
  template <Operand A, Operand B>                                                                            \
    requires detail::AnyExpression<A, B>                                                                     \
  [[nodiscard]] auto name(const A& a, const B& b) {                                                          \
    if constexpr (detail::KeepsDigits<A, B>) {                                                               \
      return detail::apply_precisely<detail::Call_##name>(a, b);                                             \
    } else {                                                                                                 \
      using G = detail::GridOf<A, B>;                                                                        \
      return detail::apply_at_points<detail::Call_##name>(detail::lift_real<G>(a), detail::lift_real<G>(b)); \
    }                                                                                                        \
  }
FUSE_DETAIL_BINARY_FUNCTIONS(FUSE_DETAIL_DEFINE)
FUSE_DETAIL_DEFINE(pow, 22)
#undef FUSE_DETAIL_DEFINE

// These keep integers whole.
#define FUSE_DETAIL_DEFINE(name, count, instructions)                \
  FUSE_DETAIL_POINT_CALL(name, instructions)                         \
  template <Operand... X>                                            \
    requires(sizeof...(X) == (count) && detail::AnyExpression<X...>) \
  [[nodiscard]] auto name(const X&... x) {                           \
    if constexpr (detail::KeepsDigits<X...>) {                       \
      return detail::apply_precisely<detail::Call_##name>(x...);     \
    } else {                                                         \
      return detail::apply_at_points<detail::Call_##name>(           \
          detail::lift_among<detail::GridOf<X...>, X...>(x)...);     \
    }                                                                \
  }
FUSE_DETAIL_DEFINE(abs, 1, 0)
FUSE_DETAIL_DEFINE(square, 1, 1)
FUSE_DETAIL_DEFINE(sign, 1, 4)
FUSE_DETAIL_DEFINE(min, 2, 2)
FUSE_DETAIL_DEFINE(max, 2, 2)
FUSE_DETAIL_DEFINE(clamp, 3, 4)
#undef FUSE_DETAIL_DEFINE
#undef FUSE_DETAIL_POINT_CALL

namespace detail {

template <class Condition, class Then, class Else>
struct Where : Pointwise<Condition, Then, Else> {
  using Value = typename Then::Value;
  static constexpr int cost = Pointwise<Condition, Then, Else>::cost + 2;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    const bool condition = Condition::at(cursor, k);
    const C then_leaves = cursor.template child<1, Condition, Then>();
    const C else_leaves = cursor.template child<2, Condition, Then>();
    if constexpr (C::interior) {
      // The CPU's vector loop cannot branch.
      return select(condition, Then::at(then_leaves, k), Else::at(else_leaves, k));
    } else {
      // A lone point, or a warp whose lanes agree, skips the other side.
      if (condition) return Then::at(then_leaves, k);
      return Else::at(else_leaves, k);
    }
  }

 private:
  FUSE_HD static Value select(bool condition, const Value& taken, const Value& otherwise) {
    if constexpr (std::is_floating_point_v<Value> || is_dual<Value>) {
      return fuse::where(condition, taken, otherwise);
    } else if constexpr (is_complex<Value>) {
      return {fuse::where(condition, taken.re, otherwise.re), fuse::where(condition, taken.im, otherwise.im)};
    } else if constexpr (is_vector<Value>) {
      return vector_from<Value>([&](int axis) FUSE_DETAIL_FORCE_INLINE {
        return fuse::where(condition, taken.along(axis), otherwise.along(axis));
      });
    } else {
      return condition ? taken : otherwise;
    }
  }
};

/// What the two sides of a `where` become, if one is complex or has derivatives.
template <class A, class B>
using SharedValue =
    std::conditional_t<Number<A> && is_complex<B>, B, Promoted<A, Joined<ScalarOf<A>, ScalarOf<B>>>>;

template <class V, class Shared>
inline constexpr bool widens = std::is_same_v<SharedValue<V, Shared>, Shared>;

/// One side of a `where`; `zero` takes the type of the other.
template <class G, class Other, class X>
auto lift_side(const X& x) {
  if constexpr (KeepsDigits<X, Other>) {
    return widened<G>(x);
  } else if constexpr (Absent<X> && !Absent<Other>) {
    using Value = typename decltype(lift_among<G, Other>(std::declval<const Other&>()))::Value;
    return zero_on<Value, Place::anywhere, G>(nullptr);
  } else {
    return lift_among<G, X, Other>(x);
  }
}

}  // namespace detail

/// `a` where the condition holds and `b` elsewhere. The other side may be evaluated, but never reaches the
/// result.
template <Operand C, class A, class B>
  requires detail::AnyExpression<C, A, B>
[[nodiscard]] auto where(const C& condition, const A& a, const B& b) {
  using G = detail::GridOf<C, A, B>;
  const auto test = detail::lift<G>(condition);
  const auto taken = detail::lift_side<G, B>(a);
  const auto otherwise = detail::lift_side<G, A>(b);
  using Test = typename decltype(test)::Tree;
  using Then = typename decltype(taken)::Tree;
  using Else = typename decltype(otherwise)::Tree;
  using Shared = detail::SharedValue<typename Then::Value, typename Else::Value>;
  static_assert(std::same_as<typename Test::Value, bool>,
                "fuse::where: the first argument must be a condition, such as x > 0");
  if constexpr (!detail::check_places<Test, Then, Else>()) {
    return taken;
  } else if constexpr (detail::KeepsDigits<A, B>) {
    constexpr bool grows = detail::grows<A> || detail::grows<B>;
    return detail::precise<grows>(where(test, taken, otherwise));
  } else if constexpr (std::is_integral_v<typename Then::Value> && std::is_integral_v<typename Else::Value> &&
                       !std::same_as<typename Then::Value, typename Else::Value>) {
    return where(test, detail::converted<int>(taken), detail::converted<int>(otherwise));
  } else if constexpr (!std::same_as<Shared, typename Then::Value> ||
                       (!std::same_as<Shared, typename Else::Value> &&
                        detail::widens<typename Else::Value, Shared>)) {
    return where(test, detail::converted<Shared>(taken), detail::converted<Shared>(otherwise));
  } else {
    static_assert(
        std::same_as<typename Then::Value, typename Else::Value>,
        "fuse::where: both sides must be scalars, vectors of one basis and the same axes, or records of "
        "one type; zero suits any of these");
    return detail::assemble<detail::Where<Test, Then, Else>>(test, taken, otherwise);
  }
}

}  // namespace fuse
