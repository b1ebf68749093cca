// The rules that keep count of a column's iterations in Newton's method.
#pragma once

#include <fuse/kernel/time/line_search.hpp>
#include <fuse/kernel/time/residual_tests.hpp>

namespace fuse::detail {

/// Records an iteration. `error` is the size of its correction over the tolerance, and is NaN if the solve
/// has failed. `size` is the weighted residual before it.
struct CountIteration {
  static constexpr int cost = 8;
  template <class T>
  FUSE_HD Progress<T> operator()(Progress<T> progress, T error, T size) const {
    const bool halved = progress.iterations == 0 || 2 * error <= progress.best, solve_failed = !(error >= 0);
    return {progress.iterations == 0 ? size : progress.first_size,
            halved ? error : progress.best,
            halved ? 0 : progress.idle + 1,
            progress.iterations + 1,
            progress.nudges,
            false,
            solve_failed};
  }
};

/// Whether the iteration has gone on for so long that rounding inside the function may be what holds it up.
/// `most` is the limit on iterations.
struct Stalled {
  static constexpr int cost = 8;
  template <class T>
  FUSE_HD bool operator()(Progress<T> progress, T residual, int most, bool allowed) const {
    if (!allowed || progress.over || progress.iterations < 8) return false;
    return progress.iterations == most || (residual <= rounding_level<T> && progress.idle >= 3);
  }
};

}  // namespace fuse::detail
