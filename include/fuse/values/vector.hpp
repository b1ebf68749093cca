// Vectors at one point, which know their basis and which of the three axes they have.
#pragma once

#include <concepts>
#include <type_traits>

#include <fuse/core/macros.hpp>

namespace fuse {
namespace detail {

enum class Basis { covariant, contravariant, physical };

/// Axes 1 and 2 are horizontal (east and north in the physical basis), and axis 3 points up.
enum class Axes { horizontal = 1, vertical = 2, all = 3 };

FUSE_HD constexpr int first_axis(Axes axes) { return axes == Axes::vertical ? 3 : 1; }
FUSE_HD constexpr int last_axis(Axes axes) { return axes == Axes::horizontal ? 2 : 3; }
FUSE_HD constexpr bool has_axis(Axes axes, int axis) {
  return first_axis(axes) <= axis && axis <= last_axis(axes);
}
FUSE_HD constexpr Axes either_axes(Axes a, Axes b) { return a == b ? a : Axes::all; }

template <class T>
concept Number = std::is_arithmetic_v<T>;

template <class T, Basis B, Axes A>
struct Vector {
  using Component = T;
  static constexpr Basis basis = B;
  static constexpr Axes axes = A;
  static constexpr int first = first_axis(A);
  static constexpr int size = last_axis(A) - first + 1;

  /// The components that the vector has, in the order of their axes.
  T components[size];

  FUSE_HD constexpr T& operator[](int index) { return components[index]; }
  FUSE_HD constexpr const T& operator[](int index) const { return components[index]; }

  /// The component along axis 1, 2 or 3; zero along an axis that the vector lacks.
  [[nodiscard]] FUSE_HD constexpr T along(int axis) const {
    return has_axis(A, axis) ? components[axis - first] : T{};
  }

  friend bool operator==(const Vector&, const Vector&) = default;
};

template <class T>
inline constexpr bool is_vector = false;
template <class T, Basis B, Axes A>
inline constexpr bool is_vector<Vector<T, B, A>> = true;

template <class V>
struct ComponentOf {
  using Type = V;
};
template <class T, Basis B, Axes A>
struct ComponentOf<Vector<T, B, A>> {
  using Type = T;
};

/// The number type of a scalar or a vector.
template <class V>
using RealOf = typename ComponentOf<V>::Type;

/// The vector whose component along each of its axes is `component(axis)`.
template <class Result, class Function>
FUSE_HD constexpr Result vector_from(const Function& component) {
  using T = typename Result::Component;
  if constexpr (Result::size == 1) {
    return {{T(component(3))}};
  } else if constexpr (Result::size == 2) {
    return {{T(component(1)), T(component(2))}};
  } else {
    return {{T(component(1)), T(component(2)), T(component(3))}};
  }
}

template <class T, Basis B, Axes A>
FUSE_HD constexpr Vector<T, B, A> operator-(const Vector<T, B, A>& a) {
  return vector_from<Vector<T, B, A>>([&](int axis) { return -a.along(axis); });
}

template <class T, Basis B, Axes A, Axes C>
FUSE_HD constexpr Vector<T, B, either_axes(A, C)> operator+(const Vector<T, B, A>& a,
                                                            const Vector<T, B, C>& b) {
  return vector_from<Vector<T, B, either_axes(A, C)>>([&](int axis) {
    if (!has_axis(A, axis)) return b.along(axis);
    return has_axis(C, axis) ? a.along(axis) + b.along(axis) : a.along(axis);
  });
}

template <class T, Basis B, Axes A, Axes C>
FUSE_HD constexpr Vector<T, B, either_axes(A, C)> operator-(const Vector<T, B, A>& a,
                                                            const Vector<T, B, C>& b) {
  return a + -b;
}

template <class T, Basis B, Axes A, Number S>
FUSE_HD constexpr Vector<T, B, A> operator*(const Vector<T, B, A>& a, S factor) {
  return vector_from<Vector<T, B, A>>([&](int axis) { return a.along(axis) * T(factor); });
}

template <class T, Basis B, Axes A, Number S>
FUSE_HD constexpr Vector<T, B, A> operator*(S factor, const Vector<T, B, A>& a) {
  return a * factor;
}

template <class T, Basis B, Axes A, Number S>
FUSE_HD constexpr Vector<T, B, A> operator/(const Vector<T, B, A>& a, S divisor) {
  return vector_from<Vector<T, B, A>>([&](int axis) { return a.along(axis) / T(divisor); });
}

}  // namespace detail

template <std::floating_point T>
using Covariant12 = detail::Vector<T, detail::Basis::covariant, detail::Axes::horizontal>;
template <std::floating_point T>
using Covariant3 = detail::Vector<T, detail::Basis::covariant, detail::Axes::vertical>;
template <std::floating_point T>
using Covariant123 = detail::Vector<T, detail::Basis::covariant, detail::Axes::all>;

template <std::floating_point T>
using Contravariant12 = detail::Vector<T, detail::Basis::contravariant, detail::Axes::horizontal>;
template <std::floating_point T>
using Contravariant3 = detail::Vector<T, detail::Basis::contravariant, detail::Axes::vertical>;
template <std::floating_point T>
using Contravariant123 = detail::Vector<T, detail::Basis::contravariant, detail::Axes::all>;

template <std::floating_point T>
using Physical12 = detail::Vector<T, detail::Basis::physical, detail::Axes::horizontal>;
template <std::floating_point T>
using Physical3 = detail::Vector<T, detail::Basis::physical, detail::Axes::vertical>;
template <std::floating_point T>
using Physical123 = detail::Vector<T, detail::Basis::physical, detail::Axes::all>;

}  // namespace fuse
