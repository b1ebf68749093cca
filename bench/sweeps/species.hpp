// The work at one level of `sweep`, which has the shape of a cloud scheme with five species.
#pragma once

#include <fuse/core/macros.hpp>

namespace bench::sweeps {

inline constexpr int species = 5;

struct Species {
  double a, b, c, d, e;
};

/// Solves a dense system for the species at one level. It couples them at the given `rate`, and takes in a
/// share of each from the level above.
struct SolveLevel {
  FUSE_HD Species operator()(Species falling, double rate, double q0, double q1, double q2, double q3,
                             double q4) const {
    const double q[species]{q0, q1, q2, q3, q4};
    const double above[species]{falling.a, falling.b, falling.c, falling.d, falling.e};
    double A[species][species], b[species];
    for (int j = 0; j < species; ++j) {
      for (int i = 0; i < species; ++i) A[i][j] = -0.01 * (i + 1) * rate * q[j];
      A[j][j] = 1 + 0.1 * (j + 1) + rate;
      b[j] = q[j] + 0.1 * (j + 1) * above[j];
    }
    for (int pivot = 0; pivot < species - 1; ++pivot) {
      for (int i = pivot + 1; i < species; ++i) {
        const double multiple = A[i][pivot] / A[pivot][pivot];
        for (int j = pivot + 1; j < species; ++j) A[i][j] -= multiple * A[pivot][j];
        b[i] -= multiple * b[pivot];
      }
    }
    for (int i = species - 1; i >= 0; --i) {
      for (int j = i + 1; j < species; ++j) b[i] -= A[i][j] * b[j];
      b[i] /= A[i][i];
    }
    return {b[0], b[1], b[2], b[3], b[4]};
  }
};

}  // namespace bench::sweeps
