// Measures how much of a tendency is rounding error, which no shorter step would remove.
//
// A variable that is still zero, or is the small difference of large terms, has no size of its own that a
// tolerance could be relative to. After a rejected step, the tendency is taken at three points that are
// almost the present one. Whatever is smooth cancels in their second difference, and the rounding errors
// stay.
#pragma once

#include <type_traits>
#include <vector>

#include <fuse/time/adaptive_clock.hpp>

namespace fuse::detail {

/// The clock of the three points, whose step is their distance in time.
struct ProbeClock {
  static constexpr int cost = 8;
  FUSE_HD Clock operator()(Clock clock, const Course& course) const {
    const double resolution =
        rounding_unit<double> * fuse::max(fuse::abs(course.start), fuse::abs(course.end));
    clock.dt = course.directed(variety(clock.steps) * fuse::max(0x1p-32 * course.span(), 8 * resolution));
    return clock;
  }

  /// From 1 to 2, so that a step that is rejected twice meets other rounding errors.
  FUSE_HD static double variety(int steps) { return 1 + (steps % 97 * 60 % 97) / 97.0; }
};

/// What the state is multiplied by at point 1, 2 or 3.
template <class T>
struct ProbeFactor {
  static constexpr int cost = 8;
  FUSE_HD T operator()(int steps, int point) const {
    constexpr double spacing = std::is_same_v<T, float> ? 0x1p-19 : 0x1p-36;
    // A whole number of roundings, so that the three factors are evenly spaced.
    const T distance = 1 - (1 - static_cast<T>(ProbeClock::variety(steps) * spacing));
    return 1 - point * distance;
  }
};

/// The error that a step must be allowed, given the slopes now and at the three points.
struct NoiseOfSlopes {
  static constexpr int cost = 20;
  template <class V, class T>
  FUSE_HD V operator()(const V& known, const V& now, const V& first, const V& second, const V& third, T dt,
                       T distance) const {
    const T noise = 4 * fuse::abs(dt) * size_at_point((first - second) - (second - third));
    // A forcing that switches on cannot be placed more finely than the points are apart.
    const T onset = 4 * fuse::abs(distance) * size_at_point(third - now);
    const T found = fuse::where(fuse::is_finite(noise + onset), noise + onset, T(0));
    return Filled{}(known, fuse::max(size_at_point(known), found));
  }
};

/// Updates `noise` after a step. `slope(index, state, clock, share)` is the statement that takes the tendency
/// into `slopes[index]`. The first slope is the present one; `stage` and the next three are overwritten.
template <class S, class F, class C, class Slope>
auto measure_noise(const S& noise, const S& state, const S& stage, const std::vector<S>& slopes,
                   const F& clock, const C& course, const Slope& slope) {
  using G = typename F::Grid;
  const F probe = locals_like(clock, " (probe)");
  const auto steps = member(clock, &Clock::steps);
  const auto at_point = [&](int point) {
    const auto factor = staged(apply_at_points<ProbeFactor<typename G::Real>>(lift(steps), lift<G>(point)),
                               StageReason::helper, "factor");
    return in_order(into(stage) = map_leaves(state, [&](const auto& x) { return factor * x; }),
                    slope(point, stage, probe, point));
  };
  const auto found = map_leaves(
      noise,
      [&](const auto&... values) {
        return apply_at_points<NoiseOfSlopes>(lift(values)..., step_on(clock), step_on(probe));
      },
      slopes[0], slopes[1], slopes[2], slopes[3]);
  // What is known fades, since the terms that make the noise may decay.
  return in_order(into(noise) = map_leaves(noise, [](const auto& x) { return 0.75 * x; }),
                  when(member(clock, &Clock::last_rejected) == steps,
                       in_order(into(probe) = apply_at_points<ProbeClock>(lift(clock), course), at_point(1),
                                at_point(2), at_point(3), into(noise) = found)));
}

}  // namespace fuse::detail
