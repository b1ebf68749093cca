// The small dense blocks of a block-tridiagonal system. A block of size 1 costs what a scalar does.
#pragma once

#include <cfloat>
#include <cstdint>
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

  /// The matrix of `entry(index)`.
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

template <class T>
inline constexpr T rounding = std::is_same_v<T, float> ? T(FLT_EPSILON) : T(DBL_EPSILON);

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

/// By Gauss-Jordan elimination with row exchanges. A pivot is chosen by its size beside the rest of its row,
/// so that the scale of a row or of the pivot's column changes no choice. A singular matrix gives entries
/// that are huge or not finite.
template <class T, int Size>
FUSE_HD SmallMatrix<T, Size> inverse_of(SmallMatrix<T, Size> left) {
  using Block = SmallMatrix<T, Size>;
  if constexpr (Size == 1) {
    return {{1 / left[0]}};
  } else {
    // With rows of one size, the products below stay in range.
    Block inverse{};
    unrolled<Size>([&](int row) FUSE_DETAIL_FORCE_INLINE {
      inverse(row, row) = scale_for(largest_in_row(left, row, 0));
      unrolled<Size>([&](int entry) FUSE_DETAIL_FORCE_INLINE { left(row, entry) *= inverse(row, row); });
    });
    unrolled<Size>([&](int column) FUSE_DETAIL_FORCE_INLINE {
      unrolled<Size>([&](int row) FUSE_DETAIL_FORCE_INLINE {
        if (row <= column) return;
        const bool larger = fuse::abs(left(row, column)) * largest_in_row(left, column, column + 1) >
                            fuse::abs(left(column, column)) * largest_in_row(left, row, column + 1);
        const auto exchange = [&](Block& block) FUSE_DETAIL_FORCE_INLINE {
          unrolled<Size>([&](int entry) FUSE_DETAIL_FORCE_INLINE {
            const T upper = block(column, entry), lower = block(row, entry);
            block(column, entry) = larger ? lower : upper;
            block(row, entry) = larger ? upper : lower;
          });
        };
        exchange(left);
        exchange(inverse);
      });
      const T scale = 1 / left(column, column);
      unrolled<Size>([&](int entry) FUSE_DETAIL_FORCE_INLINE {
        left(column, entry) *= scale;
        inverse(column, entry) *= scale;
      });
      unrolled<Size>([&](int row) FUSE_DETAIL_FORCE_INLINE {
        if (row == column) return;
        const T factor = left(row, column);
        unrolled<Size>([&](int entry) FUSE_DETAIL_FORCE_INLINE {
          left(row, entry) -= factor * left(column, entry);
          inverse(row, entry) -= factor * inverse(column, entry);
        });
      });
    });
    return inverse;
  }
}

}  // namespace fuse::detail
