// The clock of an adaptive integration: where each column is in time, and how long its next step is.
//
// The clock runs in double on any grid. It measures each time as a *distance* from the start, which is never
// negative, so that the steps do not depend on the date.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/values/math.hpp>
#include <fuse/values/table_view.hpp>

namespace fuse::detail {

/// A time at which a step must end, as its distance from the start.
struct Stop {
  double distance;
};

/// The interval and the limits on the step, which are the same for all columns.
struct Course {
  double start;
  double end;
  double largest_step;
  /// A step may grow to this length however short the calm before it has been.
  double wary_step;

  [[nodiscard]] FUSE_HD double span() const { return fuse::abs(end - start); }
  [[nodiscard]] FUSE_HD double directed(double distance) const { return end < start ? -distance : distance; }
};

/// How far one column has got, and the step that it tries next.
struct Clock {
  /// The distance from the start.
  double elapsed;
  /// The step to try. It is negative in a backward integration, and is cut short if it would pass the next
  /// stop.
  double dt;
  /// The length that the step would have if no stop were near.
  double pace;
  /// The distance from the start at which a step last failed by far, or 0. The time since then is the *calm*.
  double calm_since;
  /// The number of the next stop.
  int stop;
  int steps;
  /// The count of steps after the last one that was rejected, or 0.
  int last_rejected;
  /// Whether the step ends at the next stop.
  bool arrives;
  /// Whether the step is too short to advance the time.
  bool stuck;
};

/// Sets the clock's next step to `pace`, or less if the course or the `next` stop demands it.
FUSE_HD Clock aimed(Clock clock, double pace, const Course& course, Stop next) {
  clock.pace = fuse::min(pace, course.largest_step);
  clock.arrives = clock.pace >= next.distance - clock.elapsed;
  clock.dt = course.directed(clock.arrives ? next.distance - clock.elapsed : clock.pace);
  clock.stuck = !clock.arrives &&
                !(clock.elapsed + clock.pace > clock.elapsed && clock.pace > 0x1p-100 * course.span());
  return clock;
}

/// The time `share` of the way through a step. Rounding never takes it outside the interval.
struct TimeOnClock {
  static constexpr int cost = 4;
  FUSE_HD double operator()(const Course& course, double elapsed, double dt, double share) const {
    const double time = course.start + (course.directed(elapsed) + share * dt);
    return fuse::clamp(time, fuse::min(course.start, course.end), fuse::max(course.start, course.end));
  }
};

/// Updates the clock after a step whose estimated error is `error` times what is allowed. The step is
/// accepted if that is at most 1. Either way, the next length is the one that should bring the error a little
/// below 1.
template <int Order>
struct Tick {
  static constexpr int cost = 60;
  template <class T>
  FUSE_HD Clock operator()(Clock clock, const Course& course, TableView<Stop, 1> stops, T error) const {
    const bool accepted = error <= 1, arrived = accepted && clock.arrives;
    ++clock.steps;
    if (!accepted) clock.last_rejected = clock.steps;
    if (!(error <= 4)) clock.calm_since = clock.elapsed;
    // The estimate says little about a much longer step once a step has been rejected, or while nothing
    // happens at all. Steps then grow more slowly.
    const T most = clock.last_rejected > 0 || error == 0 ? T(2) : T(10);
    // An error that is NaN shrinks the step as much as any error can.
    const T factor =
        error >= 0 ? fuse::clamp(T(0.9) * fuse::pow(fuse::max(error, T(1e-12)), T(-1) / Order), T(0.2), most)
                   : T(0.2);
    const double length = fuse::abs(clock.dt);
    if (accepted) clock.elapsed = arrived ? stops.values[clock.stop].distance : clock.elapsed + length;
    if (arrived) ++clock.stop;
    // A step that was cut short to arrive says little about the next.
    const double wanted = arrived ? fuse::max(clock.pace, length * factor) : length * factor;
    // Steps grow to a twelfth of the calm before them, so that they meet a forcing that lasts a 24th of it.
    const double calm = clock.elapsed - clock.calm_since;
    const double wary = fuse::max(fuse::max(clock.pace, course.wary_step), calm * (1.0 / 12));
    return aimed(clock, fuse::min(wanted, wary), course,
                 stops.values[fuse::min(clock.stop, stops.extent(0) - 1)]);
  }
};

}  // namespace fuse::detail
