// Sweeps of small solves, for cmake/check_vectors.cmake. Only the solves divide, and each in its own
// precision.
#include <fuse/fuse.hpp>

namespace {

constexpr int species = 5;

template <class T>
struct Water {
  T q[species];
};

struct Convert {
  template <class T>
  FUSE_HD Water<T> operator()(Water<T> water, T rate) const {
    T matrix[species][species];
    FUSE_UNROLL
    for (int row = 0; row < species; ++row) {
      FUSE_UNROLL
      for (int column = 0; column < species; ++column)
        matrix[row][column] = row == column ? 1 + 16 * rate : -rate * T(row + 1);
    }
    if constexpr (std::is_same_v<T, float>) {
      fuse::solve_dense(matrix, water.q, water.q);
    } else {
      fuse::solve_dominant(matrix, water.q, water.q);
    }
    return water;
  }
};

template <class T>
void sweep(const fuse::Grid<T>& grid) {
  const auto rate = make_field(grid, fuse::centers);
  const auto water = fuse::make_field<Water>(grid, fuse::centers);
  materialize(water, scan(fuse::centers, fuse::downward, Convert{}, rate, Water<T>{{1}}));
}

}  // namespace

void sweep_both(const fuse::Grid<float>& in_float, const fuse::Grid<double>& in_double) {
  sweep(in_float);
  sweep(in_double);
}
