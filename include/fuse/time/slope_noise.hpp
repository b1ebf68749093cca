// Measures the *noise* of a tendency: the part of it that is rounding error, which no shorter step would
// remove.
//
// A variable that is still zero, or is the small difference of large terms, has no size of its own that a
// tolerance could be relative to. It is allowed its noise instead. After a rejected step, the tendency is
// taken at three *probes*, whose states and times are evenly spaced and very near the present ones. Whatever
// is smooth cancels in their second difference, and the rounding errors stay.
#pragma once

#include <vector>

#include <fuse/kernel/time/slope_noise.hpp>
#include <fuse/time/adaptive_clock.hpp>

namespace fuse::detail {

/// The statement that updates `noise` after a step. `slope(index, state, clock, share)` is the statement that
/// writes the tendency into `slopes[index]`. Slope 0 must be the present one. Slopes 1 to 3 and `substep` are
/// overwritten.
template <class S, class F, class C, class Slope>
auto measure_noise(const S& noise, const S& state, const S& substep, const std::vector<S>& slopes,
                   const F& clock, const C& course, const Slope& slope) {
  using G = typename F::Grid;
  const F probe = locals_like(clock, " (probe)");
  const auto steps = member(clock, &Clock::steps);
  const auto at_point = [&](int point) {
    const auto factor = staged(apply_at_points<ProbeFactor<typename G::Real>>(lift(steps), lift<G>(point)),
                               StageReason::helper, "factor");
    return in_order(into(substep) = map_leaves(state, [&](const auto& x) { return factor * x; }),
                    slope(point, substep, probe, point));
  };
  const auto found = map_leaves(
      noise,
      [&](const auto&... values) {
        return apply_at_points<NoiseOfSlopes>(lift(values)..., step_on(clock), step_on(probe));
      },
      slopes[0], slopes[1], slopes[2], slopes[3]);
  // The known noise fades from step to step, since the terms that make it may decay.
  return in_order(into(noise) = map_leaves(noise, [](const auto& x) { return 0.75 * x; }),
                  when(member(clock, &Clock::last_rejected) == steps,
                       in_order(into(probe) = apply_at_points<ProbeClock>(lift(clock), course), at_point(1),
                                at_point(2), at_point(3), into(noise) = found)));
}

}  // namespace fuse::detail
