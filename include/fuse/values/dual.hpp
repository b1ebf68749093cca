// Dual numbers. To find a Jacobian, fuse evaluates the same tree on these in place of plain numbers. Each
// holds a value and its slopes, which are its derivatives by one variable at a band of neighbouring levels.
//
// The band is part of the type. A stencil shifts it and a sum joins two bands, so the type of a tendency says
// how wide its Jacobian is, and no slope is carried that must be zero.
//
// Gradients use dual numbers without an anchor, whose slopes are by the arguments of one function. Those can
// be the parts of a dual number with a band, which gives the gradient of a Jacobian.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <fuse/core/macros.hpp>
#include <fuse/core/standard_maths.hpp>
#include <fuse/core/unrolled.hpp>

namespace fuse::detail {

template <class T>
concept Number = std::is_arithmetic_v<T>;

/// The level from which the offsets of a band count: the point's own, the lowest, or the highest centre.
enum class Anchor : std::uint8_t { level, bottom, top, none };

/// An array that is never copied as a whole. g++ would keep a large one in memory for that, and then neither
/// drop the work on slopes that are zero nor vectorise.
template <class T, int Size>
struct CopiedOneByOne {
  T items[Size];

  CopiedOneByOne() = default;
  /// The other items are minus zero, which is the only value whose addition the compiler may drop.
  FUSE_HD constexpr CopiedOneByOne(T first) {
    unrolled<Size>([&](int index) FUSE_DETAIL_FORCE_INLINE { items[index] = index == 0 ? first : -T(0); });
  }
  FUSE_HD constexpr CopiedOneByOne(const CopiedOneByOne& other) { *this = other; }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): each item is then copied onto itself.
  FUSE_HD constexpr CopiedOneByOne& operator=(const CopiedOneByOne& other) {
    unrolled<Size>([&](int index) FUSE_DETAIL_FORCE_INLINE { items[index] = other.items[index]; });
    return *this;
  }

  FUSE_HD constexpr T& operator[](int index) { return items[index]; }
  FUSE_HD constexpr const T& operator[](int index) const { return items[index]; }
};

/// A value with its slopes by the variable at the offsets `First` to `Last` from the anchor.
template <class T, int First, int Last, Anchor From = Anchor::level>
struct Dual {
  using Part = T;
  static constexpr int first = First;
  static constexpr int last = Last;
  static constexpr Anchor anchor = From;
  static constexpr int size = Last - First + 2;

  /// The value, and then its derivatives.
  std::conditional_t<From == Anchor::none, CopiedOneByOne<T, size>, T[size]> parts;

  Dual() = default;

  // NOLINTBEGIN(google-explicit-constructor): it stands in for a plain number in the user's formulas
  template <Number N>
  FUSE_HD constexpr Dual(N number) : Dual(static_cast<T>(number)) {}

  FUSE_HD constexpr Dual(const T& value) : parts{value} {}

  template <int OtherFirst, int OtherLast>
    requires(OtherFirst >= First && OtherLast <= Last)
  FUSE_HD constexpr Dual(const Dual<T, OtherFirst, OtherLast, From>& other) : parts{other.value()} {
    unrolled<OtherLast - OtherFirst + 1>([&](int index) FUSE_DETAIL_FORCE_INLINE {
      parts[1 + OtherFirst - First + index] = other[1 + index];
    });
  }

  template <LongDouble N>
  FUSE_HD operator N() const {
    return refuse_standard_maths<N>();
  }
  // NOLINTEND(google-explicit-constructor)

  FUSE_HD constexpr T& operator[](int index) { return parts[index]; }
  FUSE_HD constexpr const T& operator[](int index) const { return parts[index]; }
  [[nodiscard]] FUSE_HD constexpr T value() const { return parts[0]; }

  template <class Other>
  FUSE_HD Dual& operator+=(const Other& other) {
    return *this = *this + other;
  }
  template <class Other>
  FUSE_HD Dual& operator-=(const Other& other) {
    return *this = *this - other;
  }
  template <class Other>
  FUSE_HD Dual& operator*=(const Other& other) {
    return *this = *this * other;
  }
  template <class Other>
  FUSE_HD Dual& operator/=(const Other& other) {
    return *this = *this / other;
  }
};

template <class T>
inline constexpr bool is_dual = false;
template <class T, int First, int Last, Anchor From>
inline constexpr bool is_dual<Dual<T, First, Last, From>> = true;

/// Whether a `T` is the kind of dual number that gradients use.
template <class T>
inline constexpr bool is_sloped = false;
template <class T, int Last>
inline constexpr bool is_sloped<Dual<T, 0, Last, Anchor::none>> = true;

/// How many dual numbers lie within each other in a `T`. In a formula, the shallower ones count as constants.
template <class T>
inline constexpr int dual_depth = 0;
template <class T, int First, int Last, Anchor From>
inline constexpr int dual_depth<Dual<T, First, Last, From>> = 1 + dual_depth<T>;

/// A real number, with or without derivatives.
template <class T>
concept RealScalar = Number<T> || is_dual<T>;

template <class... T>
concept WithDual = (RealScalar<T> && ...) && (is_dual<T> || ...);

/// The dual with the narrowest band that holds the bands of all `T`. If none is a dual, it is the first type.
template <class... T>
struct Join;
template <class A>
struct Join<A> {
  using Type = A;
};
template <class A, class B, class... Rest>
struct Join<A, B, Rest...>
    : Join<std::conditional_t<is_dual<B> && dual_depth<B> >= dual_depth<A>, B, A>, Rest...> {};
template <class T, int FirstA, int LastA, Anchor FromA, int FirstB, int LastB, Anchor FromB, class... Rest>
struct Join<Dual<T, FirstA, LastA, FromA>, Dual<T, FirstB, LastB, FromB>, Rest...>
    : Join<Dual<T, (FirstA < FirstB ? FirstA : FirstB), (LastA < LastB ? LastB : LastA), FromA>, Rest...> {
  static_assert(
      FromA == FromB,
      "fuse: this Jacobian is not banded, since a value from one end of the column is used away from that "
      "end; hold it fixed with frozen(x)");
};

template <class... T>
using Joined = typename Join<T...>::Type;

/// The value of `x` without any slopes.
template <RealScalar T>
FUSE_HD constexpr auto plain(const T& x) {
  if constexpr (is_dual<T>) {
    return plain(x.value());
  } else {
    return x;
  }
}

/// A factor of 1 that costs no multiplication.
struct One {};

template <class T>
FUSE_HD T slope_times(One /*one*/, T slope) {
  return slope;
}

/// A factor of zero wipes out even an infinite slope, as in `e * sqrt(e)` at 0. The compiler drops the test
/// where it knows the slope, as it does for most slopes in the matrix of a stencil.
template <class T>
FUSE_HD T slope_times(T factor, T slope) {
  const bool wiped = (factor == 0) & !(std::fabs(plain(slope)) < INFINITY);
  return factor * (wiped ? T(0) : slope);
}

/// A factor that may be infinite, and still leaves a zero slope zero.
template <class T>
struct Steep {
  T factor;
};

template <class T>
FUSE_HD T slope_times(Steep<T> steep, T slope) {
  if constexpr (is_dual<T>) {
    // A zero may have slopes of its own, which a finite factor must keep.
    return slope == 0 ? slope_times(slope, steep.factor) : slope_times(steep.factor, slope);
  } else {
    return (slope == 0 ? T(0) : steep.factor) * (steep.factor == 0 ? T(0) : slope);
  }
}

/// A factor that divides slopes by a number. A tiny divisor is scaled up first, since its inverse could
/// overflow.
template <class T>
struct Over {
  T scale;
  Steep<T> inverse;

  FUSE_HD explicit Over(T divisor)
      : scale(std::fabs(plain(divisor)) < 0x1p-100F ? T(0x1p60) : T(1)), inverse{1 / (scale * divisor)} {}
};

template <class T>
FUSE_HD T slope_times(Over<T> over, T slope) {
  return slope_times(over.inverse, slope) * over.scale;
}

/// Gives `value`, or minus zero if it is `dropped`. See `where` for the bit operations.
template <class T>
FUSE_HD T unless_dropped(bool dropped, T value) {
#ifdef __CUDA_ARCH__
  return dropped ? -T(0) : value;
#else
  using Bits = std::conditional_t<std::is_same_v<T, float>, std::uint32_t, std::uint64_t>;
  const Bits mask = dropped ? ~Bits{0} : Bits{0};
  return __builtin_bit_cast(
      T, (__builtin_bit_cast(Bits, -T(0)) & mask) | (__builtin_bit_cast(Bits, value) & ~mask));
#endif
}

/// The product in a gradient, where a zero wipes out even an infinity or a NaN. So a value that does not
/// count never spoils a gradient, and the compiler drops all the work on a slope that it knows to be zero.
template <class T>
FUSE_HD T wiping_product(T factor, T slope) {
#ifdef __CUDA_ARCH__
  return unless_dropped((factor == 0) | (slope == 0), factor * slope);
#else
  // g++ cannot vectorise a condition of which one part is the same in all lanes, so each has its own test.
  if (__builtin_constant_p(slope)) return slope == 0 ? -T(0) : factor * slope;
  if (__builtin_constant_p(factor)) return factor == 0 ? -T(0) : factor * slope;
  return unless_dropped(slope == 0, factor * unless_dropped(factor == 0, slope));
#endif
}

/// One term of the chain rule in a gradient. A factor that is not `Steep` is finite wherever its function is,
/// so a CPU need not test the slope for zero.
template <class T>
FUSE_HD T chained(T factor, T slope) {
#ifndef __CUDA_ARCH__
  if (!__builtin_constant_p(slope)) return factor * unless_dropped(factor == 0, slope);
#endif
  return wiping_product(factor, slope);
}

template <class T>
FUSE_HD T chained(One /*one*/, T slope) {
  return slope;
}

template <class T>
FUSE_HD T chained(Steep<T> steep, T slope) {
  return wiping_product(steep.factor, slope);
}

template <class T>
FUSE_HD T chained(Over<T> over, T slope) {
  return unless_dropped(slope == 0, chained(over.inverse.factor, slope) * over.scale);
}

/// Whether an `X` has slopes of the kind that the dual `D` has.
template <class D, class X>
inline constexpr bool has_slopes_of = dual_depth<X> == dual_depth<D>;

/// Adds `factor` times the derivatives of `x`, if it has any.
template <class D, class Factor, class X>
FUSE_HD void add_slopes([[maybe_unused]] D& sum, [[maybe_unused]] Factor factor,
                        [[maybe_unused]] const X& x) {
  if constexpr (has_slopes_of<D, X>) {
    unrolled<X::size - 1>([&](int index) FUSE_DETAIL_FORCE_INLINE {
      if constexpr (D::anchor == Anchor::none) {
        sum[1 + index] += chained(factor, x[1 + index]);
      } else {
        sum[1 + X::first - D::first + index] += slope_times(factor, x[1 + index]);
      }
    });
  }
}

/// The chain rule for a function of `a` and `b`, from its value and its two partial derivatives.
template <class T, class ByA, class A, class ByB = int, class B = int>
FUSE_HD Joined<A, B> chain(T value, ByA by_a, const A& a, ByB by_b = {}, const B& b = {}) {
  Joined<A, B> result = value;
  // The sums start from minus zero, which is the only value whose addition the compiler may drop.
  unrolled<Joined<A, B>::size - 1>([&](int index) FUSE_DETAIL_FORCE_INLINE { result[1 + index] = -T(0); });
  add_slopes(result, by_a, a);
  add_slopes(result, by_b, b);
  return result;
}

/// The value of `x`, in the precision of the dual `D`.
template <class D, class X>
FUSE_HD typename D::Part value_as(const X& x) {
  if constexpr (has_slopes_of<D, X>) {
    return static_cast<typename D::Part>(x.value());
  } else {
    return static_cast<typename D::Part>(x);
  }
}

template <WithDual A>
FUSE_HD A operator-(const A& a) {
  return chain(-a.value(), typename A::Part(-1), a);
}

template <class A, class B>
  requires WithDual<A, B>
FUSE_HD Joined<A, B> operator+(const A& a, const B& b) {
  using D = Joined<A, B>;
  return chain(value_as<D>(a) + value_as<D>(b), One{}, a, One{}, b);
}

template <class A, class B>
  requires WithDual<A, B>
FUSE_HD Joined<A, B> operator-(const A& a, const B& b) {
  using D = Joined<A, B>;
  return chain(value_as<D>(a) - value_as<D>(b), One{}, a, typename D::Part(-1), b);
}

template <class A, class B>
  requires WithDual<A, B>
FUSE_HD Joined<A, B> operator*(const A& a, const B& b) {
  using D = Joined<A, B>;
  return chain(value_as<D>(a) * value_as<D>(b), value_as<D>(b), a, value_as<D>(a), b);
}

template <class A, class B>
  requires WithDual<A, B>
FUSE_HD Joined<A, B> operator/(const A& a, const B& b) {
  using D = Joined<A, B>;
  const auto quotient = value_as<D>(a) / value_as<D>(b);
  if constexpr (has_slopes_of<D, B>) {
    // The division by b comes last, since quotient / b can overflow or vanish even where no slope does.
    return chain(quotient, Over(b.value()), chain(quotient, One{}, a, -quotient, b));
  } else if constexpr (is_sloped<D>) {
    return chain(quotient, Steep<typename D::Part>{1 / value_as<D>(b)}, a);
  } else {
    return chain(quotient, 1 / value_as<D>(b), a);
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator.
#define FUSE_DETAIL_COMPARISON(symbol)                                 \
  template <class A, class B>                                          \
    requires WithDual<A, B>                                            \
  FUSE_HD bool operator symbol(const A& a, const B& b) {               \
    using T = decltype(plain(std::conditional_t<is_dual<A>, A, B>{})); \
    return static_cast<T>(plain(a)) symbol static_cast<T>(plain(b));   \
  }
// NOLINTEND(bugprone-macro-parentheses)
FUSE_DETAIL_COMPARISON(<)
FUSE_DETAIL_COMPARISON(<=)
FUSE_DETAIL_COMPARISON(>)
FUSE_DETAIL_COMPARISON(>=)
FUSE_DETAIL_COMPARISON(==)
FUSE_DETAIL_COMPARISON(!=)
#undef FUSE_DETAIL_COMPARISON

}  // namespace fuse::detail

/// Without this, a formula that asks for the limits of its type would silently get zeros.
template <class T, int First, int Last, fuse::detail::Anchor From>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): the standard allows this one.
struct std::numeric_limits<fuse::detail::Dual<T, First, Last, From>> : std::numeric_limits<T> {};
