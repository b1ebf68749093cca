// The rules that measure the rounding errors of a tendency, by taking it at three *probes* near the present
// state and time. time/slope_noise.hpp explains why.
#pragma once

#include <type_traits>

#include <fuse/kernel/time/adaptive_clock.hpp>
#include <fuse/kernel/time/error_norm.hpp>
#include <fuse/values/small_matrix.hpp>

namespace fuse::detail {

/// Makes the clock for the probes. Its step is the time from one probe to the next.
struct ProbeClock {
  static constexpr int cost = 8;
  FUSE_HD Clock operator()(Clock clock, const Course& course) const {
    const double resolution = rounding<double> * fuse::max(fuse::abs(course.start), fuse::abs(course.end));
    clock.dt = course.directed(variety(clock.steps) * fuse::max(0x1p-32 * course.span(), 8 * resolution));
    return clock;
  }

  /// A factor from 1 to 2 that changes with each step, so that a step that is rejected twice meets other
  /// rounding errors.
  FUSE_HD static double variety(int steps) { return 1 + (steps % 97 * 60 % 97) / 97.0; }
};

/// The factor by which probe 1, 2 or 3 multiplies the state.
template <class T>
struct ProbeFactor {
  static constexpr int cost = 8;
  FUSE_HD T operator()(int steps, int point) const {
    constexpr double spacing = std::is_same_v<T, float> ? 0x1p-19 : 0x1p-36;
    // Subtracting from 1 and back leaves a whole number of last digits, so that the three factors are evenly
    // spaced.
    const T distance = 1 - (1 - static_cast<T>(ProbeClock::variety(steps) * spacing));
    return 1 - point * distance;
  }
};

/// The error that a step of length `dt` must be allowed, from the slopes now and at the three probes, which
/// lie `distance` apart in time. It is at least the noise that is already `known`.
struct NoiseOfSlopes {
  static constexpr int cost = 20;
  template <class V, class T>
  FUSE_HD V operator()(const V& known, const V& now, const V& first, const V& second, const V& third, T dt,
                       T distance) const {
    const T noise = 4 * fuse::abs(dt) * size_at_point((first - second) - (second - third));
    // The moment at which a forcing switches on cannot be placed more finely than the probes are apart.
    const T onset = 4 * fuse::abs(distance) * size_at_point(third - now);
    const T found = fuse::where(fuse::is_finite(noise + onset), noise + onset, T(0));
    return Filled{}(known, fuse::max(size_at_point(known), found));
  }
};

}  // namespace fuse::detail
