// The small dense blocks of a block-tridiagonal system. A block of size 1 costs what a scalar does.
#pragma once

#include <cfloat>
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

/// Whether more than rounding errors is left of a pivot, after terms as large as `size` went into it.
template <class T>
FUSE_HD bool is_sound_pivot(T pivot, T size) {
  return fuse::abs(pivot) > 32 * rounding<T> * size;
}

/// The inverse of `diagonal - taken`, by Gauss-Jordan elimination with row exchanges. Clears `sound` if a
/// pivot is lost in rounding, or is not finite.
template <class T, int Size>
FUSE_HD SmallMatrix<T, Size> invert_pivot(const SmallMatrix<T, Size>& diagonal,
                                          const SmallMatrix<T, Size>& taken, bool& sound) {
  using Block = SmallMatrix<T, Size>;
  Block left = diagonal - taken;
  Block sizes = Block::from([&](int index) FUSE_DETAIL_FORCE_INLINE {
    return fuse::abs(diagonal[index]) + fuse::abs(taken[index]);
  });
  Block inverse = Block::from([](int index) { return index % (Size + 1) == 0 ? T(1) : T(0); });
  unrolled<Size>([&](int column) FUSE_DETAIL_FORCE_INLINE {
    unrolled<Size>([&](int row) FUSE_DETAIL_FORCE_INLINE {
      if (row <= column) return;
      const bool larger = fuse::abs(left(row, column)) > fuse::abs(left(column, column));
      const auto exchange = [&](Block& block) FUSE_DETAIL_FORCE_INLINE {
        unrolled<Size>([&](int entry) FUSE_DETAIL_FORCE_INLINE {
          const T upper = block(column, entry), lower = block(row, entry);
          block(column, entry) = larger ? lower : upper;
          block(row, entry) = larger ? upper : lower;
        });
      };
      exchange(left);
      exchange(sizes);
      exchange(inverse);
    });
    sound &= is_sound_pivot(left(column, column), sizes(column, column));
    const T scale = 1 / left(column, column);
    unrolled<Size>([&](int entry) FUSE_DETAIL_FORCE_INLINE {
      left(column, entry) *= scale;
      inverse(column, entry) *= scale;
    });
    unrolled<Size>([&](int row) FUSE_DETAIL_FORCE_INLINE {
      if (row == column) return;
      const T factor = left(row, column);
      unrolled<Size>([&](int entry) FUSE_DETAIL_FORCE_INLINE {
        sizes(row, entry) += fuse::abs(factor * left(column, entry));
        left(row, entry) -= factor * left(column, entry);
        inverse(row, entry) -= factor * inverse(column, entry);
      });
    });
  });
  return inverse;
}

}  // namespace fuse::detail
