// The rules of `dormand_prince` that combine its error estimates, and report how a column's integration
// ended.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/kernel/time/adaptive_clock.hpp>
#include <fuse/values/math.hpp>

namespace fuse {

/// How a column's integration ended.
template <class Real>
struct Outcome {
  /// Whether it reached the end. If not, it ran out of steps, or they became too short to advance the time.
  bool finished;
  /// The time that it reached, to which its state belongs. It is a double on any grid.
  double time;
  /// How many steps it took, counting those that were rejected.
  int steps;
};

namespace detail {

/// The error of the eighth-order result, from its estimates of fifth order (`fine`) and of third order
/// (`rough`).
struct BlendErrors {
  template <class T>
  FUSE_HD T operator()(T fine, T rough) const {
    return fine == 0 ? T(0) : fine * (fine / fuse::hypot(fine, rough / 10));
  }
};

template <class T>
struct MakeOutcome {
  static constexpr int cost = 4;
  FUSE_HD Outcome<T> operator()(const Clock& clock, const Course& course, int stops) const {
    const bool finished = clock.stop == stops;
    return {finished, finished ? course.end : TimeOnClock{}(course, clock.elapsed, 0, 0), clock.steps};
  }
};

}  // namespace detail
}  // namespace fuse
