// Complex numbers at one point. Device code cannot use std::complex.
#pragma once

#include <concepts>
#include <type_traits>

#include <fuse/core/macros.hpp>
#include <fuse/values/dual_math.hpp>

namespace fuse {

/// Host code may pass a std::complex wherever fuse takes one of these.
template <class T>
struct Complex {
  T re;
  T im;

  [[nodiscard]] FUSE_HD constexpr T real() const { return re; }
  [[nodiscard]] FUSE_HD constexpr T imag() const { return im; }

  friend bool operator==(const Complex&, const Complex&) = default;

  FUSE_HD friend Complex operator-(Complex a) { return {-a.re, -a.im}; }
  FUSE_HD friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  FUSE_HD friend Complex operator+(Complex a, T b) { return {a.re + b, a.im}; }
  FUSE_HD friend Complex operator+(T a, Complex b) { return b + a; }
  FUSE_HD friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  FUSE_HD friend Complex operator-(Complex a, T b) { return {a.re - b, a.im}; }
  FUSE_HD friend Complex operator-(T a, Complex b) { return {a - b.re, -b.im}; }
  FUSE_HD friend Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  FUSE_HD friend Complex operator*(Complex a, T b) { return {a.re * b, a.im * b}; }
  FUSE_HD friend Complex operator*(T a, Complex b) { return b * a; }
  FUSE_HD friend Complex operator/(Complex a, T b) { return {a.re / b, a.im / b}; }
  FUSE_HD friend Complex operator/(T a, Complex b) { return Complex{a, 0} / b; }

  /// The divisor is scaled first, so that its square neither overflows nor vanishes.
  FUSE_HD friend Complex operator/(Complex a, Complex b) {
    const T scale = fuse::max(fuse::abs(b.re), fuse::abs(b.im));
    const Complex scaled{b.re / scale, -b.im / scale};
    return a * scaled / (b.re * scaled.re - b.im * scaled.im);
  }
};

namespace detail {

template <class T>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<Complex<T>> = true;

/// A `Complex` or a std::complex.
template <class T>
concept ComplexNumber = requires(const T& z) {
  { z.real() } -> std::floating_point;
  { z.imag() } -> std::floating_point;
};

}  // namespace detail

template <class T>
FUSE_HD T real(Complex<T> z) {
  return z.re;
}

template <class T>
FUSE_HD T imag(Complex<T> z) {
  return z.im;
}

template <class T>
FUSE_HD Complex<T> conj(Complex<T> z) {
  return {z.re, -z.im};
}

template <class T>
FUSE_HD T abs(Complex<T> z) {
  return fuse::hypot(z.re, z.im);
}

template <class T>
FUSE_HD Complex<T> square(Complex<T> z) {
  return z * z;
}

template <class T>
FUSE_HD Complex<T> exp(Complex<T> z) {
  return fuse::exp(z.re) * Complex<T>{fuse::cos(z.im), fuse::sin(z.im)};
}

template <class T>
FUSE_HD bool is_finite(Complex<T> z) {
  return fuse::is_finite(z.re) & fuse::is_finite(z.im);
}

}  // namespace fuse
