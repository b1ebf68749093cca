// Adds a rectangle of values to one that may be smaller, as `concat_adjoint` must where a value was
// broadcast. The order of the additions depends only on the sizes of the rectangles.
#pragma once

#include <cstdint>

#include <fuse/core/macros.hpp>
#include <fuse/kernel/strided.hpp>

namespace fuse::detail {

/// Each value of `to` gains the sum over a block of `from` that has `column_fold` columns and `row_fold`
/// rows. `row_fold` is either 1 or all the rows. The columns of `from` lie `from_pitch` values apart.
template <class Real>
struct FoldJob {
  const Real* from;
  std::int64_t from_pitch;
  std::int64_t columns;
  int rows;
  Strided to;
  int column_fold;
  int row_fold;

  [[nodiscard]] FUSE_HD std::int64_t result_columns() const { return (columns - 1) / column_fold + 1; }
  [[nodiscard]] FUSE_HD std::int64_t results() const { return result_columns() * (rows / row_fold); }

  /// Computes one value of `to`. Different results may be computed at the same time.
  FUSE_HD void run(std::int64_t result) const {
    const std::int64_t column = result / (rows / row_fold), row = result % (rows / row_fold);
    Real sum = 0;
    for (std::int64_t c = column * column_fold; c < (column + 1) * column_fold && c < columns; ++c) {
      for (int k = 0; k < row_fold; ++k) sum += from[c * from_pitch + row + k];
    }
    *reinterpret_cast<Real*>(to.column_start(static_cast<unsigned>(column)) + row * to.level) += sum;
  }
};

}  // namespace fuse::detail
