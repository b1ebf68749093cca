// Two sweeps of small solves, for cmake/check_vectors.cmake. Each has its own precision, so that the check
// can tell their divisions apart.
#include <fuse/fuse.hpp>

#include "single_column/clouds.hpp"

using namespace fuse;

struct Water {
  float q[5];
};

struct Convert {
  FUSE_HD Water operator()(Water water, float rate) const {
    float matrix[5][5];
    FUSE_UNROLL
    for (int row = 0; row < 5; ++row) {
      FUSE_UNROLL
      for (int column = 0; column < 5; ++column)
        matrix[row][column] = row == column ? 1 + 16 * rate : -rate * float(row + 1);
    }
    solve_dense(matrix, water.q, water.q);
    return water;
  }
};

auto sweep_dense_solves(const Grid<float>& grid) {
  return materialize(scan(centers, downward, Convert{}, make_field(grid, centers), Water{{1}}));
}

auto sweep_dominant_solves(const Grid<double>& grid) {
  const auto x = make_field(grid, centers);
  return materialize(scan(centers, downward, single_column::Precipitate{}, zip(x, x, x, x, x, x, x, x, x, x),
                          single_column::Settled<double>{}));
}
