// The settings of an adaptive integration, and the expressions that read its clock
// (kernel/time/adaptive_clock.hpp).
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/kernel/time/adaptive_clock.hpp>
#include <fuse/time/error_norm.hpp>
#include <fuse/values/small_matrix.hpp>

namespace fuse {

struct AdaptiveSettings {
  /// Bounds the estimated error of each step.
  Tolerance tolerance{};
  /// The most steps that a column may take, counting those that are rejected.
  int max_steps = 1'000'000;
  /// No step is longer than this, so that none jumps over a forcing that lasts half as long. INFINITY stands
  /// for no limit. 0 stands for a hundredth of the interval, or less after the start and after anything
  /// sudden.
  double largest_step = 0;
};

namespace detail {

/// The stops of an integration: the times to save at, and then the end. `grid_rounding` is the relative size
/// of a rounding error in the grid's precision.
FUSE_DETAIL_SETUP std::vector<Stop> stops_between(double start, double end, const std::vector<double>& times,
                                                  double grid_rounding) {
  if (!std::isfinite(end - start)) refuse({"dormand_prince: the start and the end must be finite"});
  const double span = std::fabs(end - start);
  const double latest = std::fmax(std::fabs(start), std::fabs(end));
  // A time may lie slightly outside the interval. It may have been rounded to the grid's precision, though
  // that does not excuse more than a small share of the interval. If it was summed from its predecessors, it
  // has a rounding error from each.
  const double slack =
      std::fmax(std::fmax(4 * grid_rounding * span, std::fmin(grid_rounding * latest, span / 1024)),
                static_cast<double>(times.size() + 4) * rounding<double> * latest);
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

/// Checks the settings, and makes the course from them. `forced` says whether the tendency takes the time.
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

/// The first step, as a share of the interval. It errs on the short side, since steps grow quickly.
inline constexpr double first_step = 1e-6;

/// Reads one member of the clock as a double, even on a float grid.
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

/// The time `share` of the way through the clock's step, with all its digits.
template <class F, class C>
auto time_on(const F& clock, const C& course, double share) {
  return precise(apply_at_points<TimeOnClock>(course, reading_of(clock, &Clock::elapsed),
                                              reading_of(clock, &Clock::dt),
                                              constant<typename F::Grid>(share)));
}

}  // namespace detail
}  // namespace fuse
