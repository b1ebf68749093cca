// Host only
// The plain ports for a CPU. As in a Fortran model, the innermost loop goes over the columns of a block.
#include <concepts>
#include <cstddef>
#include <fuse/values/math.hpp>

#include "hand_written.hpp"

namespace bench::sweeps {
namespace {

/// The index of the first column of a block, k levels below the top.
std::size_t row_of(int block, int k) {
  return (static_cast<std::size_t>(block) * levels + k) * block_columns;
}

/// Does for a block what an array statement does in Fortran.
template <std::invocable<int> Statement>
void in_each_column(const Statement& statement) {
#pragma omp simd
  for (int c = 0; c < block_columns; ++c) statement(c);
}

/// The method of `SolveLevel`, with each of its operations done for the whole block.
void sweep_block(const Arrays arrays, int block) {
  alignas(64) double A[species][species][block_columns], b[species][block_columns] = {}, rate[block_columns];
  for (int k = 0; k < levels; ++k) {
    const std::size_t row = row_of(block, k);
    in_each_column([&](int c) { rate[c] = fuse::exp((arrays.in[0][row + c] - 273) * 0.05); });
    for (int j = 0; j < species; ++j) {
      const double* q = arrays.in[1 + j] + row;
      for (int i = 0; i < species; ++i)
        in_each_column([&](int c) { A[i][j][c] = -0.01 * (i + 1) * rate[c] * q[c]; });
      in_each_column([&](int c) {
        A[j][j][c] = 1 + 0.1 * (j + 1) + rate[c];
        b[j][c] = q[c] + 0.1 * (j + 1) * b[j][c];
      });
    }
    for (int pivot = 0; pivot < species - 1; ++pivot) {
      for (int i = pivot + 1; i < species; ++i) {
        alignas(64) double multiple[block_columns];
        in_each_column([&](int c) {
          multiple[c] = A[i][pivot][c] / A[pivot][pivot][c];
          b[i][c] -= multiple[c] * b[pivot][c];
        });
        for (int j = pivot + 1; j < species; ++j)
          in_each_column([&](int c) { A[i][j][c] -= multiple[c] * A[pivot][j][c]; });
      }
    }
    for (int i = species - 1; i >= 0; --i) {
      for (int j = i + 1; j < species; ++j) in_each_column([&](int c) { b[i][c] -= A[i][j][c] * b[j][c]; });
      in_each_column([&](int c) { arrays.out[i][row + c] = b[i][c] /= A[i][i][c]; });
    }
  }
}

/// The system is the same from either end, so this eliminates in the order of memory.
void two_sides_block(const Arrays arrays, int block) {
  // Row k is at [k + 1], after a row of zeros.
  double gain[levels + 1][block_columns], offset[levels + 1][2][block_columns];
  for (int i = 0; i < block_columns; ++i) gain[0][i] = offset[0][0][i] = offset[0][1][i] = 0;
  for (int k = 0; k < levels; ++k) {
    const std::size_t row = row_of(block, k);
#pragma omp simd
    for (int i = 0; i < block_columns; ++i) {
      const double a = arrays.in[0][row + i], inverse = 1 / (1 + a * (2 - gain[k][i]));
      gain[k + 1][i] = a * inverse;
      offset[k + 1][0][i] = (arrays.in[1][row + i] + a * offset[k][0][i]) * inverse;
      offset[k + 1][1][i] = (arrays.in[2][row + i] + a * offset[k][1][i]) * inverse;
    }
  }
  for (int side = 0; side < 2; ++side) {
    double x[block_columns] = {};
    for (int k = levels - 1; k >= 0; --k) {
      double* out = arrays.out[side] + row_of(block, k);
#pragma omp simd
      for (int i = 0; i < block_columns; ++i) out[i] = x[i] = offset[k + 1][side][i] + gain[k + 1][i] * x[i];
    }
  }
}

}  // namespace

void sweep_on_cpu(const Arrays& arrays) {
#pragma omp parallel for schedule(static)
  for (int block = 0; block < arrays.columns / block_columns; ++block) sweep_block(arrays, block);
}

void two_sides_on_cpu(const Arrays& arrays) {
#pragma omp parallel for schedule(static)
  for (int block = 0; block < arrays.columns / block_columns; ++block) two_sides_block(arrays, block);
}

}  // namespace bench::sweeps
