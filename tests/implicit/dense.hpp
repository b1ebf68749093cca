// Dense matrices on the host, which share no code with the library.
#pragma once

#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace fuse::testing {

/// By rows.
using Dense = std::vector<std::vector<double>>;

inline Dense dense_zeros(std::size_t rows, std::size_t columns) {
  return {rows, std::vector<double>(columns)};
}

/// Gaussian elimination with row exchanges.
template <class T = double>
std::vector<T> dense_solve(std::vector<std::vector<T>> matrix, std::vector<T> right) {
  const std::size_t size = right.size();
  for (std::size_t k = 0; k < size; ++k) {
    std::size_t pivot = k;
    for (std::size_t i = k; i < size; ++i) {
      if (std::abs(matrix[i][k]) > std::abs(matrix[pivot][k])) pivot = i;
    }
    std::swap(matrix[k], matrix[pivot]);
    std::swap(right[k], right[pivot]);
    for (std::size_t i = k + 1; i < size; ++i) {
      if (matrix[i][k] == 0) continue;
      const T factor = matrix[i][k] / matrix[k][k];
      for (std::size_t j = k; j < size; ++j) matrix[i][j] -= factor * matrix[k][j];
      right[i] -= factor * right[k];
    }
  }
  for (std::size_t k = size; k-- > 0;) {
    for (std::size_t j = k + 1; j < size; ++j) right[k] -= matrix[k][j] * right[j];
    right[k] /= matrix[k][k];
  }
  return right;
}

}  // namespace fuse::testing
