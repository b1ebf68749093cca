// The clock of an adaptive integration: where each column is, and how long its next step is.
//
// It runs in double on any grid and counts from the start, so that steps do not depend on the date.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/time/error_norm.hpp>
#include <fuse/values/table_view.hpp>

namespace fuse {

struct AdaptiveSettings {
  /// For the estimated error of each step.
  Tolerance tolerance{};
  /// Rejected ones included.
  int max_steps = 1'000'000;
  /// No step is longer, so that none jumps over a forcing that lasts half as long. INFINITY stands for no
  /// limit, and 0 for a hundredth of the interval, or less after the start and after anything sudden.
  double largest_step = 0;
};

namespace detail {

/// A time at which a step must end, as its distance from the start.
struct Stop {
  double distance;
};

/// The times to save at, and then the end. `rounding` is that of the grid's precision.
FUSE_DETAIL_SETUP std::vector<Stop> stops_between(double start, double end, const std::vector<double>& times,
                                                  double rounding) {
  if (!std::isfinite(end - start)) refuse({"dormand_prince: the start and the end must be finite"});
  const double span = std::fabs(end - start);
  const double latest = std::fmax(std::fabs(start), std::fabs(end));
  // A time may have been rounded to the grid's precision, which is no excuse for being far outside. One that
  // was summed from its predecessors has a rounding error from each.
  const double slack = std::fmax(std::fmax(4 * rounding * span, std::fmin(rounding * latest, span / 1024)),
                                 static_cast<double>(times.size() + 4) * rounding_unit<double> * latest);
  std::vector<Stop> stops;
  stops.reserve(times.size() + 1);
  double last = 0;
  for (std::size_t index = 0; index < times.size(); ++index) {
    const double distance = end < start ? start - times[index] : times[index] - start;
    if (!(distance >= last - slack && distance <= span + slack)) {
      refuse(
          {"save_at: the times must lie between the start and the end, in the order in which they are "
           "reached; time ",
           index, " does not"});
    }
    last = std::fmin(std::fmax(distance, last), span);
    stops.push_back({last});
  }
  stops.push_back({span});
  return stops;
}

/// What is the same for all columns.
struct Course {
  double start;
  double end;
  double largest_step;
  /// A step may be this long however short the calm before it has been.
  double wary_step;

  [[nodiscard]] FUSE_HD double span() const { return fuse::abs(end - start); }
  [[nodiscard]] FUSE_HD double directed(double distance) const { return end < start ? -distance : distance; }
};

/// `forced` says whether the tendency takes the time.
FUSE_DETAIL_SETUP Course course_between(double start, double end, const AdaptiveSettings& settings,
                                        bool forced) {
  check_tolerance("dormand_prince", settings.tolerance);
  if (settings.max_steps < 1) refuse({"dormand_prince takes at least one step, not ", settings.max_steps});
  if (!(settings.largest_step >= 0))
    refuse({"dormand_prince: largest_step is a length, and cannot be negative or NaN"});
  if (settings.largest_step > 0) return {start, end, settings.largest_step, settings.largest_step};
  const double span = std::fabs(end - start);
  return {start, end, span / 100, forced ? 1e-5 * span : span / 100};
}

/// The first step, as a share of the interval. It is far too short rather than too long, since steps grow.
inline constexpr double first_step = 1e-6;

struct Clock {
  /// The distance from the start.
  double elapsed;
  /// The step to try, which is negative in a backward integration, and ends at the next stop if that is near.
  double dt;
  /// The length that it would have otherwise.
  double pace;
  /// The distance from the start at which a step last failed by far, or 0.
  double calm_since;
  int stop;
  int steps;
  /// The count of steps after the last one that was rejected, or 0.
  int last_rejected;
  bool arrives;
  bool stuck;
};

/// The clock with its next step laid out, at about the given pace.
FUSE_HD Clock aimed(Clock clock, double pace, const Course& course, Stop next) {
  clock.pace = fuse::min(pace, course.largest_step);
  clock.arrives = clock.pace >= next.distance - clock.elapsed;
  clock.dt = course.directed(clock.arrives ? next.distance - clock.elapsed : clock.pace);
  clock.stuck = !clock.arrives &&
                !(clock.elapsed + clock.pace > clock.elapsed && clock.pace > 0x1p-100 * course.span());
  return clock;
}

/// The time `share` of the way through a step, which rounding never takes outside the interval.
struct TimeOnClock {
  static constexpr int cost = 4;
  FUSE_HD double operator()(const Course& course, double elapsed, double dt, double share) const {
    const double time = course.start + (course.directed(elapsed) + share * dt);
    return fuse::clamp(time, fuse::min(course.start, course.end), fuse::max(course.start, course.end));
  }
};

/// One of the clock's doubles.
template <class F>
auto reading_of(const F& clock, double Clock::* which) {
  using G = typename F::Grid;
  return Expr<G, Read<double, Place::surface>>(capture_some(lift(clock).capture, first_scalar_of(which), 1));
}

/// The step in the precision of the grid.
template <class F>
auto step_on(const F& clock) {
  return converted<typename F::Grid::Real>(reading_of(clock, &Clock::dt));
}

template <class F, class C>
auto time_on(const F& clock, const C& course, double share) {
  return precise(apply_at_points<TimeOnClock>(course, reading_of(clock, &Clock::elapsed),
                                              reading_of(clock, &Clock::dt),
                                              constant<typename F::Grid>(share)));
}

template <int Order>
struct Tick {
  static constexpr int cost = 60;
  template <class T>
  FUSE_HD Clock operator()(Clock clock, const Course& course, TableView<Stop, 1> stops, T error) const {
    const bool accepted = error <= 1, arrived = accepted && clock.arrives;
    ++clock.steps;
    if (!accepted) clock.last_rejected = clock.steps;
    if (!(error <= 4)) clock.calm_since = clock.elapsed;
    // An estimate says little about a much longer step after anything sudden, and while nothing happens.
    const T most = clock.last_rejected > 0 || error == 0 ? T(2) : T(10);
    // An error that is NaN shrinks the step as far as any.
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

}  // namespace detail
}  // namespace fuse
