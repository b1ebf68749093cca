// The maths functions on dual numbers. At a kink, the derivative is that of the side whose value is taken.
#pragma once

#include <numbers>

#include <fuse/values/dual.hpp>
#include <fuse/values/math.hpp>

namespace fuse {

// The parts of a dual number may be dual numbers, so these functions call each other.
#define FUSE_DETAIL_DECLARE(name, version) \
  template <detail::WithDual D>            \
  FUSE_HD D name(const D& argument);
FUSE_DETAIL_UNARY_FUNCTIONS(FUSE_DETAIL_DECLARE)
FUSE_DETAIL_DECLARE(sqrt, 0)
#undef FUSE_DETAIL_DECLARE

template <class A, class B>
  requires detail::WithDual<A, B>
FUSE_HD detail::Joined<A, B> hypot(const A& a, const B& b);

// In each derivative, x is the argument and y the result.
#define FUSE_DETAIL_DEFINE(name, derivative)       \
  template <detail::WithDual D>                    \
  FUSE_HD D name(const D& argument) {              \
    using T = typename D::Part;                    \
    [[maybe_unused]] const T x = argument.value(); \
    const T y = fuse::name(x);                     \
    return detail::chain(y, derivative, argument); \
  }
FUSE_DETAIL_DEFINE(sin, fuse::cos(x))
FUSE_DETAIL_DEFINE(cos, -fuse::sin(x))
FUSE_DETAIL_DEFINE(tan, 1 + y * y)
FUSE_DETAIL_DEFINE(asin, detail::Steep<T>{1 / fuse::sqrt((1 - x) * (1 + x))})
FUSE_DETAIL_DEFINE(acos, detail::Steep<T>{-1 / fuse::sqrt((1 - x) * (1 + x))})
FUSE_DETAIL_DEFINE(atan, 1 / (1 + x * x))
FUSE_DETAIL_DEFINE(sinh, fuse::cosh(x))
FUSE_DETAIL_DEFINE(cosh, fuse::sinh(x))
FUSE_DETAIL_DEFINE(tanh, 1 - y * y)
FUSE_DETAIL_DEFINE(exp, y)
FUSE_DETAIL_DEFINE(exp2, T(std::numbers::ln2) * y)
FUSE_DETAIL_DEFINE(expm1, y + 1)
FUSE_DETAIL_DEFINE(log, detail::Over<T>(x))
FUSE_DETAIL_DEFINE(log2, detail::Over<T>(T(std::numbers::ln2) * x))
FUSE_DETAIL_DEFINE(log10, detail::Over<T>(T(std::numbers::ln10) * x))
FUSE_DETAIL_DEFINE(log1p, detail::Steep<T>{1 / (1 + x)})
FUSE_DETAIL_DEFINE(sqrt, detail::Steep<T>{1 / (2 * y)})
FUSE_DETAIL_DEFINE(cbrt, detail::Steep<T>{1 / (3 * y * y)})
FUSE_DETAIL_DEFINE(erf, T(2 * std::numbers::inv_sqrtpi) * fuse::exp(-x * x))
FUSE_DETAIL_DEFINE(erfc, T(-2 * std::numbers::inv_sqrtpi) * fuse::exp(-x * x))
FUSE_DETAIL_DEFINE(square, 2 * x)
FUSE_DETAIL_DEFINE(abs, x < 0 ? T(-1) : T(1))
#undef FUSE_DETAIL_DEFINE

// These functions are flat wherever they are continuous, so they give plain values without slopes.
#define FUSE_DETAIL_DEFINE(name)         \
  template <detail::WithDual D>          \
  FUSE_HD auto name(const D& x) {        \
    return fuse::name(detail::plain(x)); \
  }
FUSE_DETAIL_DEFINE(floor)
FUSE_DETAIL_DEFINE(ceil)
FUSE_DETAIL_DEFINE(sign)
FUSE_DETAIL_DEFINE(to_int)
FUSE_DETAIL_DEFINE(is_finite)
#undef FUSE_DETAIL_DEFINE

template <class A, class B>
  requires detail::WithDual<A, B>
FUSE_HD detail::Joined<A, B> where(bool condition, const A& a, const B& b) {
  const detail::Joined<A, B>& taken = a;
  detail::Joined<A, B> result = b;
  detail::unrolled<detail::Joined<A, B>::size>([&](int index) FUSE_DETAIL_FORCE_INLINE {
    result[index] = fuse::where(condition, taken[index], result[index]);
  });
  return result;
}

template <class A, class B>
  requires detail::WithDual<A, B>
FUSE_HD detail::Joined<A, B> min(const A& a, const B& b) {
  return fuse::where(b < a, b, a);
}

template <class A, class B>
  requires detail::WithDual<A, B>
FUSE_HD detail::Joined<A, B> max(const A& a, const B& b) {
  return fuse::where(a < b, b, a);
}

template <class X, class Low, class High>
  requires detail::WithDual<X, Low, High>
FUSE_HD detail::Joined<X, Low, High> clamp(const X& x, const Low& low, const High& high) {
  return fuse::min(fuse::max(detail::Joined<X, Low, High>(x), low), high);
}

template <class A, class B>
  requires detail::WithDual<A, B>
FUSE_HD detail::Joined<A, B> pow(const A& base, const B& exponent) {
  using D = detail::Joined<A, B>;
  using T = typename D::Part;
  const T x = detail::value_as<D>(base), y = detail::value_as<D>(exponent);
  const T power = fuse::pow(x, y);
  const T at_zero = y > 1 || y == 0 ? T(0) : (y == 1 ? T(1) : T(INFINITY));
  const detail::Steep<T> by_base{fuse::where(x == 0, at_zero, y * power / x)};
  if constexpr (detail::has_slopes_of<D, B>) {
    return detail::chain(power, by_base, base, power * fuse::log(fuse::where(x > 0, x, T(1))), exponent);
  } else {
    return detail::chain(power, by_base, base);
  }
}

template <class A, class B>
  requires detail::WithDual<A, B>
FUSE_HD detail::Joined<A, B> atan2(const A& rise, const B& run) {
  using D = detail::Joined<A, B>;
  const auto y = detail::value_as<D>(rise), x = detail::value_as<D>(run);
  // The square of the length would overflow or vanish long before a slope does.
  const auto angle = fuse::atan2(y, x), length = fuse::hypot(x, y);
  // At the origin the angle jumps, and any slope becomes infinite.
  const auto cosine = fuse::where(length == 0, 1, x / length), sine = fuse::where(length == 0, 1, y / length);
  return detail::chain(angle, detail::Over(length), detail::chain(angle, cosine, rise, -sine, run));
}

template <class A, class B>
  requires detail::WithDual<A, B>
FUSE_HD detail::Joined<A, B> hypot(const A& a, const B& b) {
  using D = detail::Joined<A, B>;
  const auto x = detail::value_as<D>(a), y = detail::value_as<D>(b);
  const auto length = fuse::hypot(x, y);
  const auto divisor = fuse::where(length == 0, 1, length);
  return detail::chain(length, x / divisor, a, y / divisor, b);
}

}  // namespace fuse
