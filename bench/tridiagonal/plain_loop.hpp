// Thomas's algorithm on the host, for the plain loops of `tridiagonal` and `newton`.
#pragma once

#include <vector>

namespace bench {

/// Overwrites `x`, the right-hand side, with the solution. `below[0]` and `above[n - 1]` are ignored.
inline void solve_tridiagonal(int n, const double* below, const double* diagonal, const double* above,
                              double* x) {
  std::vector<double> pivots(diagonal, diagonal + n);
  for (int k = 1; k < n; ++k) {
    const double multiple = below[k] / pivots[k - 1];
    pivots[k] -= multiple * above[k - 1];
    x[k] -= multiple * x[k - 1];
  }
  x[n - 1] /= pivots[n - 1];
  for (int k = n - 2; k >= 0; --k) x[k] = (x[k] - above[k] * x[k + 1]) / pivots[k];
}

}  // namespace bench
