// Multiplies each column by a matrix that all columns share. Sums, multiples and products of such matrices
// are never formed: their terms are applied to the column one by one.
#pragma once

#include <type_traits>

#include <fuse/expr/arithmetic.hpp>
#include <fuse/expr/lazy.hpp>
#include <fuse/field/shared_matrix.hpp>
#include <fuse/kernel/column/matrix_product.hpp>
#include <fuse/ops/geometry/level.hpp>

namespace fuse {
namespace detail {

/// A sum, multiple or product of shared matrices. `function(x)` applies it.
template <class Function>
class LinearMap : public MatrixTag {
 public:
  explicit LinearMap(const Function& applying) : function(applying) {}
  Function function;
};

template <class T>
inline constexpr bool is_shared_matrix = false;
template <class V, bool Sparse>
inline constexpr bool is_shared_matrix<StoredMatrix<V, Sparse>> = true;
template <class Function>
inline constexpr bool is_shared_matrix<LinearMap<Function>> = true;

/// Applies a shared matrix to the expression `x`.
template <class Function, class X>
auto times(const LinearMap<Function>& map, const X& x) {
  return map.function(x);
}

template <class V, bool Sparse, class X>
auto times(const StoredMatrix<V, Sparse>& matrix, const X& x) {
  using G = typename X::Grid;
  static_assert(!has_range<G>,
                "fuse: a shared matrix acts on whole columns, and this grid has active levels");
  static_assert(std::is_same_v<ScalarOf<V>, typename G::Real>,
                "fuse: this matrix has another precision than the grid; make it from this grid");
  const int size = matrix.values.extent(2), rows = x.capture->grid->rows(place_of<X>);
  if (size != rows) refuse({"a matrix of ", size, " rows cannot multiply columns of ", rows, " values"});
  const auto vector = staged(x, StageReason::helper, "operand of a matrix");
  return assemble<MatrixTimes<V, Sparse, typename decltype(vector)::Tree>>(lift<G>(matrix.values),
                                                                           lift<G>(matrix.columns), vector);
}

/// A factor that scales a whole matrix: a number, or a value for each column.
template <class T>
concept MatrixFactor = Number<T> || ComplexNumber<T> || (Expression<T> && !has_levels<place_of<T>>);

}  // namespace detail

/// A `DenseMatrix`, a `SparseMatrix`, or any sum, multiple or product of them.
template <class T>
concept SharedMatrix = detail::is_shared_matrix<T>;

template <SharedMatrix M, Expression X>
  requires(detail::has_levels<detail::place_of<X>>)
[[nodiscard]] auto operator*(const M& matrix, const X& x) {
  detail::check_defined<detail::TreeOf<X>>();
  detail::check_no_derivatives<typename X::Value>();
  return detail::times(matrix, detail::staged(detail::lift_real<typename X::Grid>(x),
                                              detail::StageReason::helper, "operand of a matrix"));
}

template <SharedMatrix M, SharedMatrix N>
[[nodiscard]] auto operator*(const M& a, const N& b) {
  return detail::LinearMap([=](const auto& x) { return detail::times(a, detail::times(b, x)); });
}

template <SharedMatrix M, SharedMatrix N>
[[nodiscard]] auto operator+(const M& a, const N& b) {
  return detail::LinearMap([=](const auto& x) { return detail::times(a, x) + detail::times(b, x); });
}

template <SharedMatrix M, SharedMatrix N>
[[nodiscard]] auto operator-(const M& a, const N& b) {
  return detail::LinearMap([=](const auto& x) { return detail::times(a, x) - detail::times(b, x); });
}

template <detail::MatrixFactor Factor, SharedMatrix M>
[[nodiscard]] auto operator*(const Factor& factor, const M& matrix) {
  if constexpr (Expression<Factor>) {
    const auto once = detail::staged_if_costly<1>(detail::lift(factor), "factor of a matrix");
    return detail::LinearMap([=](const auto& x) { return once * detail::times(matrix, x); });
  } else {
    return detail::LinearMap([=](const auto& x) { return factor * detail::times(matrix, x); });
  }
}

template <SharedMatrix M, detail::MatrixFactor Factor>
[[nodiscard]] auto operator*(const M& matrix, const Factor& factor) {
  return factor * matrix;
}

template <SharedMatrix M>
[[nodiscard]] auto operator-(const M& matrix) {
  return -1 * matrix;
}

}  // namespace fuse
