// Builds band matrices and their sums and products. A band matrix is an expression whose value at each centre
// or face is one row of the matrix.
#pragma once

#include <concepts>

#include <fuse/expr/arithmetic.hpp>
#include <fuse/expr/lazy.hpp>
#include <fuse/kernel/linear/band_matrix.hpp>
#include <fuse/kernel/linear/band_products.hpp>

namespace fuse {

/// A multiple of the identity matrix, on whichever points it meets.
struct Identity {
  double factor = 1;

  friend constexpr Identity operator-(Identity a) { return {-a.factor}; }
  friend constexpr Identity operator+(Identity a, Identity b) { return {a.factor + b.factor}; }
  friend constexpr Identity operator-(Identity a, Identity b) { return {a.factor - b.factor}; }
  friend constexpr Identity operator*(Identity a, Identity b) { return {a.factor * b.factor}; }
  friend constexpr Identity operator*(double a, Identity b) { return {a * b.factor}; }
  friend constexpr Identity operator*(Identity a, double b) { return {a.factor * b}; }
  friend constexpr Identity operator/(Identity a, double b) { return {a.factor / b}; }
  friend constexpr Identity operator+(Identity a, Zero /*absent*/) { return a; }
  friend constexpr Identity operator+(Zero /*absent*/, Identity b) { return b; }
  friend constexpr Identity operator-(Identity a, Zero /*absent*/) { return a; }
  friend constexpr Identity operator-(Zero /*absent*/, Identity b) { return -b; }
  friend constexpr Zero operator*(Identity /*a*/, Zero absent) { return absent; }
  friend constexpr Zero operator*(Zero absent, Identity /*b*/) { return absent; }
};

inline constexpr Identity identity{};

/// An expression whose values are `BandRow`s.
template <class T>
concept BandMatrix = Expression<T> && detail::is_band<typename T::Value>;

namespace detail {

/// A multiple of the identity as a band matrix on the points `P`.
template <class G, Place P>
auto identity_rows(Identity multiple) {
  using Real = typename G::Real;
  return constant<G>(BandRow<Real, 0, 0, LocationAt<P>>{{static_cast<Real>(multiple.factor)}});
}

/// A multiple of the identity that can be added to the band matrix `M`.
template <class M>
auto identity_like(Identity multiple) {
  static_assert(M::Value::From::place == place_of<M> && !is_vector<typename M::Value::Part>,
                "fuse: identity can be added only to a matrix of scalars whose rows and columns lie on the "
                "same points");
  return identity_rows<typename M::Grid, place_of<M>>(multiple);
}

}  // namespace detail

/// The matrix whose row k has `entries` in the columns k + First, k + First + 1 and so on, of the points at
/// `columns`. Its rows lie where its entries do: `band_matrix<-1>(centers, lower, middle, upper)` is
/// tridiagonal.
template <int First, LevelLocation Columns, Operand... Entries>
  requires detail::AnyExpression<Entries...>
[[nodiscard]] auto band_matrix(Columns /*columns*/, const Entries&... entries) {
  using G = detail::GridOf<Entries...>;
  const auto rows =
      detail::apply_at_points<detail::MakeBand<First, Columns>>(detail::lift_real<G>(entries)...);
  static_assert(
      detail::has_levels<decltype(rows)::Tree::place>,
      "fuse::band_matrix needs an entry on centres or faces, to place its rows; use broadcast(centers, x)");
  return rows;
}

/// The matrix that has `x` on its diagonal.
template <Expression X>
[[nodiscard]] auto diagonal(const X& x) {
  static_assert(detail::has_levels<detail::place_of<X>>,
                "fuse::diagonal takes an expression on centres or faces");
  return band_matrix<0>(detail::LocationAt<detail::place_of<X>>{}, x);
}

/// At each k, the entry of row k in column k + Offset.
template <int Offset, BandMatrix M>
[[nodiscard]] auto band_entry(const M& matrix) {
  static_assert(Offset >= M::Value::first && Offset <= M::Value::last,
                "fuse::band_entry: the offset lies outside the band");
  return detail::apply_at_points<detail::TakeEntry<Offset - M::Value::first>>(detail::lift(matrix));
}

/// A matrix times a field or another matrix. Where two vectors meet, they are in dual bases and give their
/// dot product. With a number or a surface value on the right, or any scalar on the left, `*` scales the
/// rows.
template <class M, class X>
  requires detail::MatrixProduct<M, X>
[[nodiscard]] auto operator*(const M& matrix, const X& x) {
  using G = typename M::Grid;
  using Row = typename M::Value;
  static_assert(Row::From::place == detail::place_of<X>,
                "fuse: the columns of this matrix are not where its operand is; one is on centres and the "
                "other on faces");
  detail::check_defined<detail::TreeOf<X>>();
  const auto rows = detail::lift(matrix);
  const auto operand =
      detail::staged_if_costly<Row::size - 1>(detail::lift_real<G>(x), "operand of a matrix");
  using Tree = detail::BandProduct<detail::is_periodic<G>, typename decltype(rows)::Tree,
                                   typename decltype(operand)::Tree>;
  return detail::zero_if < detail::is_zero<M> ||
         detail::is_zero < X >> (detail::assemble<Tree>(rows, operand));
}

template <Expression X>
[[nodiscard]] auto operator*(Identity multiple, const X& x) {
  return multiple.factor * x;
}

template <Expression X>
[[nodiscard]] auto operator*(const X& x, Identity multiple) {
  if constexpr (BandMatrix<X>) {
    return multiple.factor * x;
  } else {
    return diagonal(multiple.factor * x);
  }
}

template <BandMatrix M>
[[nodiscard]] auto operator+(const M& matrix, Identity multiple) {
  return detail::apply_at_points<detail::Add>(detail::lift(matrix), detail::identity_like<M>(multiple));
}

template <BandMatrix M>
[[nodiscard]] auto operator+(Identity multiple, const M& matrix) {
  return matrix + multiple;
}

template <BandMatrix M>
[[nodiscard]] auto operator-(const M& matrix, Identity multiple) {
  return matrix + -multiple;
}

template <BandMatrix M>
[[nodiscard]] auto operator-(Identity multiple, const M& matrix) {
  return -matrix + multiple;
}

}  // namespace fuse
