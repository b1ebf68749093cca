// Solves a small dense system at one point. The code has no branches and no index that depends on the data,
// so a GPU keeps the matrix in registers, and a CPU can solve several points in one vector.
#pragma once

#include <cmath>
#include <concepts>
#include <type_traits>

#include <fuse/core/macros.hpp>
#include <fuse/core/unrolled.hpp>
#include <fuse/values/dual.hpp>
#include <fuse/values/scalars.hpp>
#include <fuse/values/small_matrix.hpp>
#include <fuse/values/vector.hpp>

namespace fuse {
namespace detail {

/// Gives an upper bound of |L| |U| |U^-1| |L^-1| times the positive vector `sizes`.
template <class T, int Size>
FUSE_HD SmallMatrix<T, Size, 1> magnified(const SmallMatrix<T, Size>& factors,
                                          SmallMatrix<T, Size, 1> sizes) {
  unrolled<Size * Size>([&](int index) FUSE_DETAIL_FORCE_INLINE {
    if (index % Size < index / Size) sizes[index / Size] += fuse::abs(factors[index]) * sizes[index % Size];
  });
  SmallMatrix<T, Size, 1> unknowns{};
  unrolled<Size>([&](int step) FUSE_DETAIL_FORCE_INLINE {
    const int row = Size - 1 - step;
    T known = -T(0);
    unrolled<Size>([&](int column) FUSE_DETAIL_FORCE_INLINE {
      if (column > row) known += fuse::abs(factors(row, column)) * unknowns[column];
    });
    unknowns[row] = (sizes[row] + known) * fuse::abs(factors(row, row));
    // The pivot times its unknown is the sum above, so the product with |U| needs no division.
    sizes[row] += 2 * known;
  });
  unrolled<Size * Size>([&](int step) FUSE_DETAIL_FORCE_INLINE {
    const int index = Size * Size - 1 - step;
    if (index % Size < index / Size) sizes[index / Size] += fuse::abs(factors[index]) * sizes[index % Size];
  });
  return sizes;
}

/// Whether the factors prove that their matrix is not singular.
///
/// They are the exact factors of a matrix that differs from the given one by about `Size` roundings of
/// |L| |U|. If the given one is singular, `magnified` must therefore make some entry of every positive vector
/// grow by the inverse of that error. The vector tried is itself a result of `magnified`, which makes the
/// verdict almost independent of the units of the rows and the unknowns.
template <class T, int Size>
FUSE_HD bool proves_regular(const SmallMatrix<T, Size>& factors) {
  using Sizes = SmallMatrix<T, Size, 1>;
  const Sizes once = magnified(factors, Sizes::from([](int) FUSE_DETAIL_FORCE_INLINE { return T(1); }));
  const Sizes twice = magnified(factors, once);
  bool regular = true;
  unrolled<Size>([&](int row) FUSE_DETAIL_FORCE_INLINE {
    regular &= twice[row] * (2 * (Size + 2) * rounding<T>) < once[row];
  });
  return regular;
}

/// Whether some choice of units makes each diagonal entry outweigh the rest of its row. That is so if the
/// magnitudes, negated off the diagonal, have positive pivots. Elimination is then stable without exchanges.
template <class T, int Size>
FUSE_HD bool is_dominant_in_some_units(const SmallMatrix<T, Size>& matrix) {
  auto factors = SmallMatrix<T, Size>::from([&](int index) FUSE_DETAIL_FORCE_INLINE {
    return index % (Size + 1) == 0 ? fuse::abs(matrix[index]) : -fuse::abs(matrix[index]);
  });
  bool dominant = true;
  unrolled<Size>([&](int column) FUSE_DETAIL_FORCE_INLINE {
    dominant &= factors(column, column) > 0;
    eliminate_below(factors, column);
  });
  return dominant;
}

template <class T, int Size>
FUSE_HD SmallMatrix<T, Size> transpose_of(const SmallMatrix<T, Size>& matrix) {
  return SmallMatrix<T, Size>::from(
      [&](int index) FUSE_DETAIL_FORCE_INLINE { return matrix(index % Size, index / Size); });
}

/// An entry's *share* in the determinant is that entry times its mirror image in the inverse. No units of the
/// rows or the unknowns change it. The shares of a row or a column add up to 1, so a rough inverse will do.
template <class T, int Size>
struct DeterminantShares {
  /// The powers of two that take the entry with the largest share in each row to about 1.
  SmallMatrix<T, Size, 1> row_scales;
  /// The transposed inverse of the rows so scaled, apart from a factor in each column.
  SmallMatrix<T, Size> mirrored;
  /// How far the sums of the rows' shares lie from 1, together.
  T error = 0;

  FUSE_HD explicit DeterminantShares(const SmallMatrix<T, Size>& matrix) : row_scales(row_scales_of(matrix)) {
    const auto columns = transpose_of(scaled_rows(row_scales, matrix));
    const auto even = transpose_of(scaled_rows(row_scales_of(columns), columns));
    const LargestInItsRow<T> rule{fuse::where(is_dominant_in_some_units(even), T(0), T(1))};
    const auto inverse = PivotedFactors<T, Size>(even, rule) * identity_matrix<T, Size>();
    unrolled<Size>([&](int row) FUSE_DETAIL_FORCE_INLINE {
      T sum = -1, largest = 0, scale = row_scales[row];
      unrolled<Size>([&](int column) FUSE_DETAIL_FORCE_INLINE {
        const T product = even(row, column) * inverse(column, row), share = fuse::abs(product);
        sum += product;
        scale = fuse::where(share > largest, scale_for(matrix(row, column)), scale);
        largest = fuse::where(share > largest, share, largest);
      });
      error += fuse::abs(sum);
      const T change = row_scales[row] / scale;
      unrolled<Size>([&](int column)
                         FUSE_DETAIL_FORCE_INLINE { mirrored(row, column) = change * inverse(column, row); });
      row_scales[row] = scale;
    });
  }

  /// Chooses the pivot with the largest share. Elimination leaves the rest of the inverse as it is.
  FUSE_HD bool operator()(const SmallMatrix<T, Size>& factors, int column, int row) {
    const bool takes = fuse::abs(factors(row, column) * mirrored(row, column)) >
                       fuse::abs(factors(column, column) * mirrored(column, column));
    exchange_rows_if(takes, mirrored, column, row);
    return takes;
  }
};

/// The inverse of any regular matrix, whose rows and unknowns may have any units.
///
/// A pivot that only looks large in those units would lose as many digits as they lie apart. So one
/// elimination serves only to find the shares, which choose the pivots of a second. Each solution is then
/// corrected by its residual.
template <class T, int Size>
struct RefinedInverse {
  using Column = SmallMatrix<T, Size, 1>;

  Column scales;
  /// For the residuals, small rows are scaled up, so that they do not underflow. Large rows are scaled down
  /// only afterwards, since their smallest entries could vanish.
  Column lifts, drops;
  SmallMatrix<T, Size> lifted;
  PivotedFactors<T, Size> scaled;
  T share_error;

  FUSE_HD explicit RefinedInverse(const SmallMatrix<T, Size>& matrix)
      : RefinedInverse(matrix, DeterminantShares<T, Size>(matrix)) {}

  FUSE_HD RefinedInverse(const SmallMatrix<T, Size>& matrix, DeterminantShares<T, Size>&& shares)
      : scales(Column::from([&](int row) FUSE_DETAIL_FORCE_INLINE { return shares.row_scales[row]; })),
        lifts(Column::from([&](int row) FUSE_DETAIL_FORCE_INLINE {
          return fuse::where(scales[row] > 1, scales[row], T(1));
        })),
        drops(Column::from([&](int row) FUSE_DETAIL_FORCE_INLINE {
          return fuse::where(scales[row] > 1, T(1), scales[row]);
        })),
        lifted(scaled_rows(lifts, matrix)),
        scaled(scaled_rows(scales, matrix), shares),
        share_error(shares.error) {}

  FUSE_HD Column operator*(const Column& right) const {
    const Column x = scaled * scaled_rows(scales, right);
    return x + scaled * scaled_rows(drops, scaled_rows(lifts, right) - lifted * x);
  }
};

/// Shares that do not add up may have chosen a poor pivot, and nothing else would show that.
template <class T, int Size>
FUSE_HD bool is_sound(const RefinedInverse<T, Size>& refined) {
  bool sound = proves_regular(refined.scaled.factors);
  sound &= refined.share_error < T(0.25);
  return sound;
}

/// The inverse of a matrix that needs no row exchanges.
template <class T, int Size>
struct DominantInverse {
  SmallMatrix<T, Size> factors;
  /// Whether each diagonal entry outweighs the rest of its column, by more than rounding could undo.
  bool dominant = true;

  FUSE_HD explicit DominantInverse(const SmallMatrix<T, Size>& matrix) : factors(matrix) {
    unrolled<Size>([&](int column) FUSE_DETAIL_FORCE_INLINE {
      T rest = -T(0);
      unrolled<Size>([&](int row) FUSE_DETAIL_FORCE_INLINE {
        if (row != column) rest += fuse::abs(matrix(row, column));
      });
      const T diagonal = fuse::abs(matrix(column, column));
      // No pivot outgrows twice the diagonal entry, so that must be finite, or else it makes a NaN here. With
      // a second comparison, g++ would not vectorise a sweep of solves.
      dominant &= (1 - 2 * Size * rounding<T>)*diagonal + 0 * (diagonal + diagonal) > rest;
      eliminate_below(factors, column);
    });
  }

  FUSE_HD SmallMatrix<T, Size, 1> operator*(SmallMatrix<T, Size, 1> x) const {
    substitute(factors, x);
    return x;
  }
};

template <class T, int Size>
FUSE_HD bool is_sound(const DominantInverse<T, Size>& inverse) {
  return inverse.dominant;
}

/// Solves for `X`s, with the `inverse` of the matrix's plain values.
template <class X, template <class, int> class Inverse, class T, int Size, class A, class B>
FUSE_HD SmallMatrix<X, Size, 1> solve_with(const Inverse<T, Size>& inverse,
                                           [[maybe_unused]] const SmallMatrix<A, Size>& matrix,
                                           const SmallMatrix<B, Size, 1>& right) {
  if constexpr (is_dual<X>) {
    using Part = typename X::Part;
    using Column = SmallMatrix<Part, Size, 1>;
    const auto parts = SmallMatrix<Part, Size>::from(
        [&](int index) FUSE_DETAIL_FORCE_INLINE { return value_as<X>(matrix[index]); });
    const Column values = solve_with<Part>(
        inverse, parts,
        Column::from([&](int row) FUSE_DETAIL_FORCE_INLINE { return value_as<X>(right[row]); }));
    // Each slope solves matrix x' = right' - matrix' x, with the same factors.
    auto x = SmallMatrix<X, Size, 1>::from([&](int row) FUSE_DETAIL_FORCE_INLINE {
      X side = right[row];
      unrolled<Size>([&](int column) FUSE_DETAIL_FORCE_INLINE {
        add_slopes(side, -values[column], matrix(row, column));
      });
      side[0] = values[row];
      return side;
    });
    unrolled<X::size - 1>([&](int slope) FUSE_DETAIL_FORCE_INLINE {
      const Column slopes = solve_with<Part>(
          inverse, parts, Column::from([&](int row) FUSE_DETAIL_FORCE_INLINE { return x[row][1 + slope]; }));
      unrolled<Size>([&](int row) FUSE_DETAIL_FORCE_INLINE { x[row][1 + slope] = slopes[row]; });
    });
    return x;
  } else {
    return inverse * SmallMatrix<T, Size, 1>::from(
                         [&](int row) FUSE_DETAIL_FORCE_INLINE { return static_cast<T>(right[row]); });
  }
}

template <template <class, int> class Inverse, class A, class B, class X, int Rows, int Columns,
          int RightSize, int Size>
FUSE_HD bool solve_at_point(const A (&matrix)[Rows][Columns], const B (&right)[RightSize], X (&x)[Size]) {
  using T = RealOf<X>;
  static_assert(
      Rows == Size && Columns == Size && RightSize == Size,
      "fuse::solve_dense and solve_dominant take arrays of one size: T matrix[n][n], T right[n] and T x[n]");
  static_assert(std::floating_point<T> && std::is_same_v<Joined<X, A, B>, X>,
                "fuse::solve_dense, solve_dominant: declare the solution as T x[n], where T is the real type "
                "of the point "
                "function's arguments");
  const auto entries = SmallMatrix<A, Size>::from(
      [&](int index) FUSE_DETAIL_FORCE_INLINE { return matrix[index / Size][index % Size]; });
  const Inverse<T, Size> inverse(SmallMatrix<T, Size>::from(
      [&](int index) FUSE_DETAIL_FORCE_INLINE { return static_cast<T>(plain(entries[index])); }));
  auto values = solve_with<X>(
      inverse, entries,
      SmallMatrix<B, Size, 1>::from([&](int row) FUSE_DETAIL_FORCE_INLINE { return right[row]; }));
  bool solved = is_sound(inverse);
  unrolled<Size>([&](int row) FUSE_DETAIL_FORCE_INLINE { solved &= fuse::is_finite(plain(values[row])); });
  const T factor = fuse::where(solved, T(1), T(NAN));
  for_each_scalar(values, [&](T& value, int /*index*/) FUSE_DETAIL_FORCE_INLINE { value *= factor; });
  unrolled<Size>([&](int row) FUSE_DETAIL_FORCE_INLINE { x[row] = values[row]; });
  return solved;
}

}  // namespace detail

/// Solves `matrix` x = `right` at one point, by elimination with row exchanges, and returns whether that
/// succeeded. If the matrix is singular in this precision, or a number is not finite, all of `x` is NaN. `x`
/// may be the same array as `right`. The numbers may carry derivatives.
template <detail::RealScalar A, detail::RealScalar B, detail::RealScalar X, int Rows, int Columns,
          int RightSize, int Size>
FUSE_HD bool solve_dense(const A (&matrix)[Rows][Columns], const B (&right)[RightSize], X (&x)[Size]) {
  return detail::solve_at_point<detail::RefinedInverse>(matrix, right, x);
}

/// The same in a fraction of the time, for a matrix in which each diagonal entry is larger in magnitude than
/// the rest of its column together. It fails on any other.
template <detail::RealScalar A, detail::RealScalar B, detail::RealScalar X, int Rows, int Columns,
          int RightSize, int Size>
FUSE_HD bool solve_dominant(const A (&matrix)[Rows][Columns], const B (&right)[RightSize], X (&x)[Size]) {
  return detail::solve_at_point<detail::DominantInverse>(matrix, right, x);
}

}  // namespace fuse
