// Vectors at one point, which know their basis and which of the three axes they have.
#pragma once

#include <concepts>
#include <type_traits>

#include <fuse/core/macros.hpp>
#include <fuse/values/dual.hpp>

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

template <class T, Basis B, Axes A>
struct Vector {
  using Component = T;
  using Part = T;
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

/// A value that is an array of `size` parts of one type: a vector, a dual number, or a row of a matrix.
template <class V>
concept ArrayValue = requires(V& value) {
  typename V::Part;
  value[V::size];
};

template <class V>
struct InnermostPart {
  using Type = V;
};
template <ArrayValue V>
struct InnermostPart<V> : InnermostPart<typename V::Part> {};

/// The number type of a scalar, or of the parts of an array value.
template <class V>
using RealOf = typename InnermostPart<V>::Type;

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

template <class T, class U, Basis B, Axes A, Axes C>
  requires std::same_as<RealOf<T>, RealOf<U>>
FUSE_HD constexpr auto operator+(const Vector<T, B, A>& a, const Vector<U, B, C>& b) {
  return vector_from<Vector<Joined<T, U>, B, either_axes(A, C)>>([&](int axis) -> Joined<T, U> {
    if (!has_axis(A, axis)) return b.along(axis);
    if (!has_axis(C, axis)) return a.along(axis);
    return a.along(axis) + b.along(axis);
  });
}

template <class T, class U, Basis B, Axes A, Axes C>
  requires std::same_as<RealOf<T>, RealOf<U>>
FUSE_HD constexpr auto operator-(const Vector<T, B, A>& a, const Vector<U, B, C>& b) {
  return a + -b;
}

/// Converts a plain factor to the precision of `T`, and leaves a dual number as it is.
template <class T, RealScalar S>
FUSE_HD constexpr auto factor_for(const S& factor) {
  return std::conditional_t<is_dual<S>, S, RealOf<T>>(factor);
}

template <class T, Basis B, Axes A, RealScalar S>
FUSE_HD constexpr Vector<Joined<T, S>, B, A> operator*(const Vector<T, B, A>& a, const S& factor) {
  return vector_from<Vector<Joined<T, S>, B, A>>(
      [&](int axis) { return a.along(axis) * factor_for<T>(factor); });
}

template <class T, Basis B, Axes A, RealScalar S>
FUSE_HD constexpr Vector<Joined<T, S>, B, A> operator*(const S& factor, const Vector<T, B, A>& a) {
  return a * factor;
}

template <class T, Basis B, Axes A, RealScalar S>
FUSE_HD constexpr Vector<Joined<T, S>, B, A> operator/(const Vector<T, B, A>& a, const S& divisor) {
  return vector_from<Vector<Joined<T, S>, B, A>>(
      [&](int axis) { return a.along(axis) / factor_for<T>(divisor); });
}

/// The sum of the products of components, over the axes that both vectors have.
template <class T, Basis B, Axes A, class U, Basis C, Axes D>
FUSE_HD constexpr Joined<T, U> contract(const Vector<T, B, A>& a, const Vector<U, C, D>& b) {
  Joined<T, U> sum = -RealOf<T>(0);  // the one value whose addition the compiler may drop
  if constexpr (has_axis(A, 1) && has_axis(D, 1)) sum += a.along(1) * b.along(1) + a.along(2) * b.along(2);
  if constexpr (has_axis(A, 3) && has_axis(D, 3)) sum += a.along(3) * b.along(3);
  return sum;
}

/// The basis whose components `contract` with those in `basis` to give a dot product.
FUSE_HD constexpr Basis dual_of(Basis basis) {
  return basis == Basis::physical ? basis
                                  : (basis == Basis::covariant ? Basis::contravariant : Basis::covariant);
}

}  // namespace detail

template <detail::RealScalar T>
using Covariant12 = detail::Vector<T, detail::Basis::covariant, detail::Axes::horizontal>;
template <detail::RealScalar T>
using Covariant3 = detail::Vector<T, detail::Basis::covariant, detail::Axes::vertical>;
template <detail::RealScalar T>
using Covariant123 = detail::Vector<T, detail::Basis::covariant, detail::Axes::all>;

template <detail::RealScalar T>
using Contravariant12 = detail::Vector<T, detail::Basis::contravariant, detail::Axes::horizontal>;
template <detail::RealScalar T>
using Contravariant3 = detail::Vector<T, detail::Basis::contravariant, detail::Axes::vertical>;
template <detail::RealScalar T>
using Contravariant123 = detail::Vector<T, detail::Basis::contravariant, detail::Axes::all>;

template <detail::RealScalar T>
using Physical12 = detail::Vector<T, detail::Basis::physical, detail::Axes::horizontal>;
template <detail::RealScalar T>
using Physical3 = detail::Vector<T, detail::Basis::physical, detail::Axes::vertical>;
template <detail::RealScalar T>
using Physical123 = detail::Vector<T, detail::Basis::physical, detail::Axes::all>;

}  // namespace fuse
