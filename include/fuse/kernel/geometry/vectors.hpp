// The rules that make a vector, take it apart, change its basis and multiply it by another.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/values/conversion.hpp>
#include <fuse/values/vector.hpp>

namespace fuse::detail {

template <class Result>
struct MakeVector {
  static constexpr int cost = 0;
  template <RealScalar... T>
  FUSE_HD Promoted<Result, Joined<T...>> operator()(const T&... components) const {
    return {{components...}};
  }
};

template <int Axis>
struct TakeComponent {
  static constexpr int cost = 0;
  template <class T, Basis B, Axes A>
  FUSE_HD T operator()(const Vector<T, B, A>& vector) const {
    return vector.along(Axis);
  }
};

/// Multiplies a vector by a matrix, whose entries are given row by row. Bit i of `Present` is clear if entry
/// i is zero at compile time, and that term is then left out.
template <class Result, unsigned Present>
struct Transform {
  static constexpr int cost = Result::size;
  template <class V, class... T>
  FUSE_HD Promoted<Result, Joined<ScalarOf<V>, T...>> operator()(const V& vector, T... entries) const {
    using Real = typename Result::Component;
    using Sum = Joined<ScalarOf<V>, T...>;
    const Joined<Real, T...> matrix[] = {entries...};
    return vector_from<Promoted<Result, Sum>>([&](int axis) FUSE_DETAIL_FORCE_INLINE {
      const int row = (axis - Result::first) * V::size;
      // The sum starts at minus zero, the only value whose addition the compiler may drop.
      Sum sum = -Real(0);
      if ((Present >> row & 1U) != 0) sum += matrix[row] * vector[0];
      if constexpr (V::size > 1) {
        if ((Present >> (row + 1) & 1U) != 0) sum += matrix[row + 1] * vector[1];
      }
      if constexpr (V::size > 2) {
        if ((Present >> (row + 2) & 1U) != 0) sum += matrix[row + 2] * vector[2];
      }
      return sum;
    });
  }
};

/// Keeps the components along the axes of `Result`.
template <class Result>
struct Project {
  static constexpr int cost = 0;
  template <class V>
  FUSE_HD auto operator()(const V& vector) const {
    return convert_value<Promoted<Result, ScalarOf<V>>>(vector);
  }
};

/// Sums the products of matching components. This is the scalar product if the two bases are dual.
struct Contract {
  static constexpr int cost = 2;
  template <class A, class B>
  FUSE_HD auto operator()(const A& a, const B& b) const {
    return contract(a, b);
  }
};

/// Computes u . G u for a symmetric matrix G. The entries of G are given in the order 11, 12, 22, 13, 23, 33.
/// A horizontal `u` takes only the first three, and a vertical one only the last.
struct QuadraticForm {
  static constexpr int cost = 4;
  template <class V, class... T>
  FUSE_HD auto operator()(const V& u, T... entries) const {
    const Joined<RealOf<V>, T...> g[] = {entries...};
    if constexpr (V::size == 1) {
      return g[0] * u[0] * u[0];
    } else {
      const auto horizontal = (g[0] * u[0] + 2 * g[1] * u[1]) * u[0] + g[2] * u[1] * u[1];
      if constexpr (V::size == 2) {
        return horizontal;
      } else {
        return horizontal + (2 * (g[3] * u[0] + g[4] * u[1]) + g[5] * u[2]) * u[2];
      }
    }
  }
};

}  // namespace fuse::detail
