// The small dense blocks of a block-tridiagonal system. A block of size 1 costs no more than a scalar.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include <fuse/core/unrolled.hpp>
#include <fuse/values/math.hpp>

namespace fuse::detail {

template <class T, int Rows, int Columns = Rows>
struct SmallMatrix {
  using Part = T;
  static constexpr int size = Rows * Columns;
  T entries[size];

  FUSE_HD constexpr T& operator[](int index) { return entries[index]; }
  FUSE_HD constexpr const T& operator[](int index) const { return entries[index]; }
  FUSE_HD T& operator()(int row, int column) { return entries[row * Columns + column]; }
  FUSE_HD const T& operator()(int row, int column) const { return entries[row * Columns + column]; }

  /// Makes the matrix whose entries are `entry(index)`, counted row by row.
  template <class Entry>
  FUSE_HD static SmallMatrix from(const Entry& entry) {
    SmallMatrix result;
    unrolled<size>([&](int index) FUSE_DETAIL_FORCE_INLINE { result[index] = entry(index); });
    return result;
  }

  FUSE_HD friend SmallMatrix operator-(const SmallMatrix& a) {
    return from([&](int index) FUSE_DETAIL_FORCE_INLINE { return -a[index]; });
  }
  FUSE_HD friend SmallMatrix operator+(const SmallMatrix& a, const SmallMatrix& b) {
    return from([&](int index) FUSE_DETAIL_FORCE_INLINE { return a[index] + b[index]; });
  }
  FUSE_HD friend SmallMatrix operator-(const SmallMatrix& a, const SmallMatrix& b) {
    return from([&](int index) FUSE_DETAIL_FORCE_INLINE { return a[index] - b[index]; });
  }
};

template <class T, int Size, int Columns>
FUSE_HD SmallMatrix<T, Size, Columns> operator*(const SmallMatrix<T, Size>& a,
                                                const SmallMatrix<T, Size, Columns>& b) {
  return SmallMatrix<T, Size, Columns>::from([&](int index) FUSE_DETAIL_FORCE_INLINE {
    T sum = -T(0);
    unrolled<Size>([&](int inner) FUSE_DETAIL_FORCE_INLINE {
      sum += a(index / Columns, inner) * b(inner, index % Columns);
    });
    return sum;
  });
}

/// The machine epsilon of `T`.
template <class T>
inline constexpr T rounding = std::is_same_v<T, float> ? T(std::numeric_limits<float>::epsilon())
                                                       : T(std::numeric_limits<double>::epsilon());

template <class T, int Rows, int Columns>
FUSE_HD SmallMatrix<T, Rows, Columns> magnitudes(const SmallMatrix<T, Rows, Columns>& matrix) {
  return SmallMatrix<T, Rows, Columns>::from(
      [&](int index) FUSE_DETAIL_FORCE_INLINE { return fuse::abs(matrix[index]); });
}

/// The power of two that takes a normal number `size` into [2, 4). Multiplying by it rounds nothing.
template <class T>
FUSE_HD T scale_for(T size) {
  using Bits = std::conditional_t<std::is_same_v<T, float>, std::uint32_t, std::uint64_t>;
  const Bits exponent = __builtin_bit_cast(Bits, T(INFINITY));
  return __builtin_bit_cast(T, ~__builtin_bit_cast(Bits, size) & exponent);
}

/// The largest magnitude in a row, from column `first` on.
template <class T, int Size>
FUSE_HD T largest_in_row(const SmallMatrix<T, Size>& matrix, int row, int first) {
  T largest = 0;
  unrolled<Size>([&](int column) FUSE_DETAIL_FORCE_INLINE {
    if (column >= first) largest = fuse::max(largest, fuse::abs(matrix(row, column)));
  });
  return largest;
}

/// One step of Gaussian elimination. It leaves the reciprocal of the pivot, and the multipliers below it.
template <class T, int Size>
FUSE_HD void eliminate_below(SmallMatrix<T, Size>& factors, int column) {
  factors(column, column) = 1 / factors(column, column);
  unrolled<Size>([&](int row) FUSE_DETAIL_FORCE_INLINE {
    if (row <= column) return;
    factors(row, column) *= factors(column, column);
    unrolled<Size>([&](int entry) FUSE_DETAIL_FORCE_INLINE {
      if (entry > column) factors(row, entry) -= factors(row, column) * factors(column, entry);
    });
  });
}

/// Turns right sides into solutions, once all those steps are done.
template <class T, int Size, int Columns>
FUSE_HD void substitute(const SmallMatrix<T, Size>& factors, SmallMatrix<T, Size, Columns>& x) {
  unrolled<Columns>([&](int column) FUSE_DETAIL_FORCE_INLINE {
    unrolled<Size * Size>([&](int index) FUSE_DETAIL_FORCE_INLINE {
      const int row = index / Size, known = index % Size;
      if (known < row) x(row, column) -= factors(row, known) * x(known, column);
    });
    unrolled<Size * Size>([&](int index) FUSE_DETAIL_FORCE_INLINE {
      const int row = Size - 1 - index / Size, known = Size - 1 - index % Size;
      if (known > row) x(row, column) -= factors(row, known) * x(known, column);
      if (known == row) x(row, column) *= factors(row, row);
    });
  });
}

/// The powers of two that take the largest entry of each row to about 1.
template <class T, int Size>
FUSE_HD SmallMatrix<T, Size, 1> row_scales_of(const SmallMatrix<T, Size>& matrix) {
  return SmallMatrix<T, Size, 1>::from(
      [&](int row) FUSE_DETAIL_FORCE_INLINE { return scale_for(largest_in_row(matrix, row, 0)); });
}

template <class T, int Size, int Columns>
FUSE_HD SmallMatrix<T, Size, Columns> scaled_rows(const SmallMatrix<T, Size, 1>& scales,
                                                  const SmallMatrix<T, Size, Columns>& rows) {
  return SmallMatrix<T, Size, Columns>::from(
      [&](int index) FUSE_DETAIL_FORCE_INLINE { return rows[index] * scales[index / Columns]; });
}

template <class T, int Size>
FUSE_HD SmallMatrix<T, Size> identity_matrix() {
  return SmallMatrix<T, Size>::from(
      [](int index) FUSE_DETAIL_FORCE_INLINE { return index % (Size + 1) == 0 ? T(1) : T(0); });
}

template <class T, int Size, int Columns>
FUSE_HD void exchange_rows_if(bool exchanged, SmallMatrix<T, Size, Columns>& x, int first, int second) {
  unrolled<Columns>([&](int column) FUSE_DETAIL_FORCE_INLINE {
    const T upper = x(first, column), lower = x(second, column);
    x(first, column) = fuse::where(exchanged, lower, upper);
    x(second, column) = fuse::where(exchanged, upper, lower);
  });
}

/// The inverse of a matrix, kept as triangular factors. Multiplying by the entries of an explicit inverse
/// would leave a residual that grows with the matrix's condition number. The inverse of a singular matrix
/// gives products that are huge or not finite.
template <class T, int Size>
struct PivotedFactors {
  /// Holds the multipliers below the diagonal, the reciprocals of the pivots on it, and the rest of the
  /// pivots' rows above it.
  SmallMatrix<T, Size> factors;
  /// `exchanged[i][j]` says whether rows i and j changed places in the search for the pivot of row i.
  bool exchanged[Size][Size];

  /// `takes(factors, column, row)` says whether that row has a better pivot than the one on the diagonal.
  template <class Rule>
  FUSE_HD PivotedFactors(const SmallMatrix<T, Size>& matrix, Rule&& takes) : factors(matrix), exchanged{} {
    unrolled<Size>([&](int column) FUSE_DETAIL_FORCE_INLINE {
      unrolled<Size>([&](int row) FUSE_DETAIL_FORCE_INLINE {
        if (row <= column) return;
        exchanged[column][row] = takes(factors, column, row);
        exchange_rows_if(exchanged[column][row], factors, column, row);
      });
      eliminate_below(factors, column);
    });
  }

  template <int Columns>
  FUSE_HD SmallMatrix<T, Size, Columns> operator*(SmallMatrix<T, Size, Columns> x) const {
    unrolled<Size * Size>([&](int index) FUSE_DETAIL_FORCE_INLINE {
      const int first = index / Size, second = index % Size;
      if (second > first) exchange_rows_if(exchanged[first][second], x, first, second);
    });
    substitute(factors, x);
    return x;
  }
};

/// Chooses a pivot by its size relative to the rest of its row, so that scaling a row or the pivot's column
/// changes no choice. The rows must have about one size, so that the products stay in range.
template <class T>
struct LargestInItsRow {
  /// With 0, every row keeps its place. With a condition instead, g++ would not vectorise a loop of solves.
  T allowed = 1;

  template <int Size>
  FUSE_HD bool operator()(const SmallMatrix<T, Size>& factors, int column, int row) const {
    return allowed * fuse::abs(factors(row, column)) * largest_in_row(factors, column, column + 1) >
           fuse::abs(factors(column, column)) * largest_in_row(factors, row, column + 1);
  }
};

/// As a base class, these are set before the factors that need them.
template <class T, int Size>
struct RowScales {
  SmallMatrix<T, Size, 1> row_scales;
};

/// The inverse of a block, whose rows may have any sizes.
template <class T, int Size>
struct SmallInverse : private RowScales<T, Size>, PivotedFactors<T, Size> {
  FUSE_HD explicit SmallInverse(const SmallMatrix<T, Size>& matrix)
      : RowScales<T, Size>{row_scales_of(matrix)},
        PivotedFactors<T, Size>(scaled_rows(this->row_scales, matrix), LargestInItsRow<T>{}) {}

  template <int Columns>
  FUSE_HD SmallMatrix<T, Size, Columns> operator*(const SmallMatrix<T, Size, Columns>& x) const {
    return PivotedFactors<T, Size>::operator*(scaled_rows(this->row_scales, x));
  }
};

/// A scalar needs no scale and no exchange.
template <class T>
struct SmallInverse<T, 1> {
  SmallMatrix<T, 1> factors;

  FUSE_HD explicit SmallInverse(const SmallMatrix<T, 1>& matrix) : factors{{1 / matrix[0]}} {}
  template <int Columns>
  FUSE_HD SmallMatrix<T, 1, Columns> operator*(const SmallMatrix<T, 1, Columns>& x) const {
    return SmallMatrix<T, 1, Columns>::from([&](int index)
                                                FUSE_DETAIL_FORCE_INLINE { return factors[0] * x[index]; });
  }
};

/// The magnitudes of the entries of the explicit inverse.
template <class T, int Size>
FUSE_HD SmallMatrix<T, Size> magnitudes(const SmallInverse<T, Size>& inverse) {
  return magnitudes(inverse * identity_matrix<T, Size>());
}

}  // namespace fuse::detail
