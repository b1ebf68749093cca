// Runge-Kutta steps of a fixed length. Each is a statement, which keeps the states of its substeps in local
// variables.
//
// A tendency takes the state, or the state and the time. `constrain(state)` gives a statement, such as a
// limiter, that is run on each substep's state and on the result.
#pragma once

#include <fuse/time/newton.hpp>
#include <fuse/time/time_checks.hpp>

namespace fuse {

/// Shu and Osher's explicit method of third order, which keeps any bound that an Euler step keeps.
template <State S, class Function, detail::TimeValue Time, detail::TimeValue Step,
          class Constraint = detail::Unconstrained>
auto ssp_rk3(const S& state, const Function& tendency, const Time& time, const Step& dt,
             const Constraint& constrain = {}) try {
  const detail::StepCheck time_check("ssp_rk3", time, dt);
  const S substep = detail::locals_like(state, " (substep)");
  // Each substep is old + share * (an Euler step from `from` - old). This form leaves a steady state exactly
  // as it is.
  const auto blend = [&](const S& from, double later, double share) {
    return detail::map_leaves(
        state,
        [&](const auto& old, const auto& x, const auto& slope) {
          return old + share * ((x - old) + dt * slope);
        },
        from, detail::tendency_at(tendency, from, detail::time_within(time, dt, later)));
  };
  const auto step = in_order(into(substep) = blend(state, 0, 1), constrain(substep),
                             into(substep) = blend(substep, 1, 0.25), constrain(substep),
                             into(state) = blend(substep, 0.5, 2.0 / 3), constrain(state));
  return time_check.before(step, state, tendency);
}
FUSE_DETAIL_CATCH_NO_MEMORY

/// The implicit Euler method, which is of first order and stable for any step.
template <State S, class Function, detail::TimeValue Time, detail::TimeValue Step,
          detail::StoppingRule Rule = Convergence>
auto backward_euler(const S& state, const Function& tendency, const Time& time, const Step& dt,
                    const Rule& rule = {}) try {
  const detail::StepCheck time_check("backward_euler", time, dt);
  const S start = detail::locals_like(state, " (start)");
  const auto step =
      in_order(into(start) = state,
               detail::implicit_substep(state, start, tendency, detail::time_within(time, dt, 1), dt, rule));
  return time_check.before(step, state, tendency);
}
FUSE_DETAIL_CATCH_NO_MEMORY

/// The implicit-explicit method (3, 4, 3) of Ascher, Ruuth and Spiteri (1997), of third order.
template <State S, class Explicit, class Implicit, detail::TimeValue Time, detail::TimeValue Step,
          detail::StoppingRule Rule = Convergence, class Constraint = detail::Unconstrained>
auto ars343(const S& state, const Explicit& explicit_part, const Implicit& implicit_part, const Time& time,
            const Step& dt, const Rule& rule = {}, const Constraint& constrain = {}) try {
  using detail::change_over;
  using detail::combine;
  using detail::sum_of;
  const detail::StepCheck time_check("ars343", time, dt);
  if constexpr (detail::Number<Step>) {
    if (dt == 0) detail::refuse({"ars343: the step cannot be zero"});
  }
  constexpr double g = 0.4358665215084590, q = 0.5529291480359398;
  constexpr double b2 = -1.5 * g * g + 4 * g - 0.25, b3 = 1.5 * g * g - 5 * g + 1.25;
  constexpr double a31 = (3.75 - 15 * g + 5.25 * g * g) * q - 3.5 + 13 * g - 4.5 * g * g,
                   a32 = (1 + g) / 2 - a31;

  // Each substep has variables of its own, since a tendency is computed anew once its state is written.
  struct Substep {
    S start;
    S solved;
    double share;
  };
  const auto new_substep = [&](double share) {
    return Substep{detail::locals_like(state, " (start)"), detail::locals_like(state, " (substep)"), share};
  };
  const Substep second = new_substep(g), third = new_substep((1 + g) / 2), fourth = new_substep(1);
  const auto begin = [&](const Substep& substep, const auto& start) {
    return in_order(into(substep.start) = start, constrain(substep.start));
  };
  const auto finish = [&](const Substep& substep) {
    return in_order(into(substep.solved) = substep.start,
                    detail::implicit_substep(substep.solved, substep.start, implicit_part,
                                             detail::time_within(time, dt, substep.share), g * dt, rule),
                    constrain(substep.solved));
  };
  const auto slope = [&](const Substep& substep) {
    return detail::tendency_at(explicit_part, substep.solved, detail::time_within(time, dt, substep.share));
  };
  const auto difference = [](const S& a, const S& b) {
    return detail::map_leaves(a, [](const auto& x, const auto& y) { return x - y; }, b);
  };
  // A substep's implicit change is g dt times its implicit tendency. Evaluating that tendency afresh would
  // magnify the error that Newton's method has left.
  const auto change = [&](const Substep& substep) {
    return detail::lazy_state(difference(substep.solved, substep.start), "implicit change");
  };
  // Ei is the explicit tendency of substep i, and Ii its implicit change.
  const auto E1 = detail::tendency_at(explicit_part, state, detail::time_within(time, dt, 0)),
             E2 = slope(second), E3 = slope(third), E4 = slope(fourth);
  const auto I2 = change(second), I3 = change(third);
  const auto after = [&](const auto& increment) { return sum_of(state, increment); };
  const auto second_start = after(change_over(state, dt, {g}, E1));
  const auto third_start = after(combine(change_over(state, dt, {a31, a32}, E1, E2), {(1 - g) / 2 / g}, I2));
  const auto fourth_start =
      after(combine(change_over(state, dt, {1 - 2 * q, q, q}, E1, E2, E3), {b2 / g, b3 / g}, I2, I3));
  // The result has the same implicit terms as the last substep, so it is that substep plus a `rest`. Only the
  // rest then outlives the last solve, and not each of the earlier tendencies.
  const S rest = detail::locals_like(state, " (rest)");
  const auto begin_fourth = [&] {
    const auto keep_rest = into(rest) = change_over(state, dt, {2 * q - 1, b2 - q, b3 - q}, E1, E2, E3);
    if constexpr (std::is_same_v<Constraint, detail::Unconstrained>) {
      return in_order(keep_rest, begin(fourth, fourth_start));
    } else {
      const S unconstrained = detail::locals_like(state, " (unconstrained)");
      return in_order(keep_rest, into(unconstrained) = fourth_start, begin(fourth, unconstrained),
                      into(rest) += difference(unconstrained, fourth.start));
    }
  }();
  const auto result = sum_of(fourth.solved, sum_of(rest, change_over(state, dt, {g}, E4)));
  const auto step =
      in_order(begin(second, second_start), finish(second), begin(third, third_start), finish(third),
               begin_fourth, finish(fourth), into(state) = result, constrain(state));
  return time_check.before(step, state, explicit_part, implicit_part);
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse
