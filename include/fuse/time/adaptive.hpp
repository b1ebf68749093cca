// Builds `dormand_prince`, which integrates every column to an end time in one kernel, each with steps of its
// own.
//
// The statement is a loop, and each of its passes tries one step. It runs the substeps, estimates the error,
// keeps the result if the error is small enough, and lets the clock choose the next step.
#pragma once

#include <cmath>
#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#include <fuse/expr/loops.hpp>
#include <fuse/expr/records.hpp>
#include <fuse/kernel/time/adaptive.hpp>
#include <fuse/time/adaptive_clock.hpp>
#include <fuse/time/adaptive_options.hpp>
#include <fuse/time/dormand_prince_pairs.hpp>
#include <fuse/time/slope_noise.hpp>
#include <fuse/time/time_checks.hpp>

namespace fuse {
namespace detail {

/// `dt` times the weighted sum of the slopes. Exactly `Terms` of the weights are not zero, and only those
/// slopes are read.
template <std::size_t Terms, class Step, class S>
auto weighted_slopes(const Step& dt, const std::vector<S>& slopes, const double* weights) {
  double factors[Terms];
  std::size_t substeps[Terms]{};
  for (std::size_t substep = 0, term = 0; term < Terms; ++substep) {
    if (weights[substep] == 0) continue;
    factors[term] = weights[substep];
    substeps[term++] = substep;
  }
  const auto terms = pack_from<Terms>([&](auto term) { return slopes[substeps[term]]; });
  const auto nothing = map_leaves(slopes[0], [](const auto& x) { return zero_like(lift(x)); });
  return map_leaves(add_multiples(nothing, factors, terms, std::make_index_sequence<Terms>{}),
                    [&](const auto& sum) { return dt * sum; });
}

/// The statement that sets `substep` to `start` plus the weighted slopes. Its type depends only on the number
/// of terms, so substeps with equally many share their code.
template <class S, class Step, std::size_t... Fewer>
auto assign_substep(const S& substep, const S& start, const Step& dt, const std::vector<S>& slopes,
                    const double* weights, std::index_sequence<Fewer...> /*counts*/) {
  std::size_t terms = 0;
  for (std::size_t index = 0; index < slopes.size(); ++index) terms += weights[index] != 0 ? 1 : 0;
  const auto assign = [&]<class Count>(Count /*terms*/) {
    return into(substep) = map_leaves(
               start, [](const auto& x, const auto& change) { return x + change; },
               weighted_slopes<Count::value>(dt, slopes, weights));
  };
  StatementList<decltype(assign(std::integral_constant<std::size_t, Fewer + 1>{}))...> chosen;
  ((terms == Fewer + 1 ? chosen.push_back(assign(std::integral_constant<std::size_t, Fewer + 1>{})) : void()),
   ...);
  return chosen.front();
}

/// A stored surface value from `first` or from `second`, chosen at run time.
template <class First, class Second>
auto either(bool take_first, const First& first, const Second& second) {
  using A = decltype(first());
  using Common = Expr<typename A::Grid, typename A::Tree,
                      Union<typename A::Stages, typename decltype(second())::Stages>>;
  return take_first ? Common(first().capture) : Common(second().capture);
}

/// The error of a step from `state` to `next` in each column: its estimate, `change`, over what is allowed.
/// Each point is held to its own size. But a point that rises from nothing, ahead of a front, is inexact
/// however short the step is. So in a `brief` step, the largest value in its column counts too.
template <class S, class Change, class Brief>
auto error_norm(const Change& change, const S& state, const S& next, const S& noise, Tolerance tolerance,
                const Brief& brief) {
  using T = typename decltype(grid_of(state))::Real;
  const auto allowed = pointwise(allowance<T>(tolerance));
  const auto automatic = [&](const auto& before, const auto& after, const auto& slack, const auto& error) {
    const auto size = largest_part(before, after);
    return member_error(error, allowed(size, where(brief, over_levels(size), 0.0)) + largest_part(slack));
  };
  const auto given = [&](const auto& after, const auto& error) {
    return member_error(error, allowed(largest_part(after), 0.0));
  };
  return either(
      is_automatic(tolerance),
      [&] {
        return staged(worst_member(state, automatic, next, noise, change), StageReason::helper, "error");
      },
      [&] { return staged(worst_member(next, given, change), StageReason::helper, "error"); });
}

}  // namespace detail

/// The statement that takes the state from `start` to `end`, forward or backward, by an explicit pair of
/// Dormand and Prince, of order 5 or 8. The tendency takes the state, or the state and the time as a surface
/// value. A column that fails keeps its last good state, and is reported as a `KernelError` unless
/// `report_to` is given.
template <int Order = 5, State S, class Function, detail::AdaptiveOption... Options>
  requires(Order == 5 || Order == 8)
auto dormand_prince(const S& state, const Function& tendency, double start, double end,
                    const AdaptiveSettings& settings = {}, const Options&... options) try {
  using namespace detail;
  using Pair = DormandPrince<Order>;
  const auto grid = grid_of(state);
  const auto saving = find_option<Saving>(options...);
  const auto reporting = find_option<Reporting>(options...);
  constexpr bool saves = !Absent<std::remove_const_t<decltype(saving)>>;
  using G = std::remove_const_t<decltype(grid)>;
  using T = typename G::Real;
  std::vector<double> times;
  if constexpr (saves) times = saving.times;
  const std::vector<Stop> stop_list = stops_between(start, end, times, rounding<T>);
  const int stops = static_cast<int>(stop_list.size());
  const auto clock = make_local<Clock>(grid, surface, "clock");
  using Time = decltype(time_on(clock, constant<G>(Course{}), 0));
  const Course whole = course_between(start, end, settings, CallableWith<Function, S, Time>);
  const auto course = constant<G>(whole);
  const auto targets = make_table(grid, {stops}, stop_list);

  const auto stop = member(clock, &Clock::stop), steps = member(clock, &Clock::steps);
  const auto stuck = member(clock, &Clock::stuck);
  const auto dt = step_on(clock);
  // `y` is the state of the current substep, and `k` holds the slopes.
  const S y = locals_like(state, " (substep)");
  std::vector<S> k;
  for (int substep = 0; substep <= Pair::substeps; ++substep)
    k.push_back(locals_like(state, text({" (slope ", substep + 1, ")"})));
  const auto slope = [&](int substep, const S& at, const auto& on, double share) {
    return into(k[substep]) = value_part(call_at(tendency, at, time_on(on, course, share)));
  };
  const auto substep_sum = [&](int substep, const S& from) {
    return assign_substep(y, from, dt, k, Pair::weights[substep],
                          std::make_index_sequence<Pair::most_terms>{});
  };
  // A step may change a float by less than its last digit, so what rounding has lost enters the next step.
  constexpr bool compensated = std::is_same_v<T, float>;
  constexpr int last = Pair::substeps - 1;
  const S lost = compensated ? locals_like(state, " (lost to rounding)") : y;
  const auto result = [&] {
    if constexpr (compensated) {
      return in_order(substep_sum(last, lost), into(y) += state);
    } else {
      return substep_sum(last, state);
    }
  }();
  StatementList<std::remove_const_t<decltype(result)>, decltype(slope(0, y, clock, 0))> substeps;
  const unsigned rounded_before = times_rounded();
  for (int substep = 0; substep < Pair::substeps; ++substep) {
    substep < last ? substeps.push_back(substep_sum(substep, state)) : substeps.push_back(result);
    substeps.push_back(slope(substep + 1, y, clock, Pair::times[substep]));
  }
  const double longest = std::fmin(whole.largest_step, whole.span() / 100);
  if (times_rounded() != rounded_before && longest > 0 &&
      std::fmax(std::fabs(start), std::fabs(end)) > most_steps_in_float * longest)
    refuse({"dormand_prince: ", declare_a_double});
  const bool automatic = is_automatic(settings.tolerance);
  const S noise = automatic ? locals_like(state, " (noise)") : y;
  const auto estimate = [&](const double* weights) {
    return error_norm(weighted_slopes<Pair::error_terms>(dt, k, weights), state, y, noise, settings.tolerance,
                      abs(dt) <= 2 * first_step * whole.span());
  };
  const auto error = [&] {
    if constexpr (Order == 5) {
      return lazy(estimate(Pair::error), "error");
    } else {
      return lazy(pointwise(BlendErrors{})(estimate(Pair::error), estimate(Pair::rough_error)), "error");
    }
  }();
  const auto if_accepted = [&](const S& old, const S& next) {
    return into(old) = map_leaves(
               old, [&](const auto& before, const auto& after) { return where(error <= 1, after, before); },
               next);
  };
  // Keeps what rounding has taken from an accepted step.
  const auto carry = [&] {
    if constexpr (compensated) {
      const auto rest = [&](const auto& old, const auto& change, const auto& before, const auto& after) {
        return where(error <= 1, (old + change) - (after - before), old);
      };
      const auto change = weighted_slopes<Pair::result_terms>(dt, k, Pair::weights[last]);
      return into(lost) = map_leaves(lost, rest, change, state, y);
    } else {
      return together();
    }
  }();
  const auto save = [&] {
    if constexpr (saves) {
      return when(error <= 1 && member(clock, &Clock::arrives) && stop < stops - 1,
                  save_state(saving.fields, y, stop, times.size()));
    } else {
      return together();
    }
  }();

  StatementList<decltype(measure_noise(noise, state, y, k, clock, course, slope)),
                decltype(into(noise) = zero)>
      measuring, quiet;
  if (compensated) quiet.push_back(into(lost) = zero);
  if (automatic) {
    quiet.push_back(into(noise) = zero);
    measuring.push_back(measure_noise(noise, state, y, k, clock, course, slope));
  }

  const auto begin =
      in_order(into(clock) = constant<G>(aimed({}, first_step * whole.span(), whole, stop_list[0])), quiet,
               slope(0, state, clock, 0));
  const auto tick = apply_at_points<Tick<Order>>(lift(clock), course, lift<G>(targets), error);
  const auto loop = repeat_until(stop == stops || stuck, settings.max_steps,
                                 in_order(in_order(substeps),
                                          together(save, carry, if_accepted(state, y),
                                                   if_accepted(k.front(), k.back()), into(clock) = tick),
                                          measuring));
  constexpr const char* obstacle =
      "dormand_prince, whose steps depend on its inputs; take fixed steps, as ssp_rk3 does";
  if constexpr (Absent<std::remove_const_t<decltype(reporting)>>) {
    const char* cause = settings.max_steps * whole.largest_step < whole.span()
                            ? "largest_step is too short for that"
                            : "the problem may be stiff";
    return without_derivative(
        in_order(
            begin, loop,
            require(stop == stops || !stuck,
                    "dormand_prince: the steps became too short to go on; the solution blows up, or is NaN"),
            require(stop == stops, text({"dormand_prince did not reach the end in ", settings.max_steps,
                                         " steps; ", cause}))),
        obstacle);
  } else {
    const auto outcome = apply_at_points<MakeOutcome<T>>(lift(clock), course, lift<G>(stops));
    return without_derivative(in_order(begin, loop, into(reporting.field) = outcome), obstacle);
  }
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse
