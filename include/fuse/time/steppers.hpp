// Runge-Kutta steps of a fixed length. Each is a statement, whose stages are local variables.
//
// A tendency takes the state, or the state and the time. `constrain(state)` gives a statement that is run on
// each stage's state and on the result, such as a limiter.
#pragma once

#include <fuse/time/newton.hpp>
#include <fuse/time/time_checks.hpp>

namespace fuse {

/// Shu and Osher's explicit method of third order, which keeps any bound that an Euler step keeps.
template <State S, class Function, detail::TimeValue Time, detail::TimeValue Step,
          class Constraint = detail::Unconstrained>
auto ssp_rk3(const S& state, const Function& tendency, const Time& time, const Step& dt,
             const Constraint& constrain = {}) {
  const detail::StepCheck time_check("ssp_rk3", time, dt);
  const S stage = detail::locals_like(state, " (stage)");
  // old + share * (an Euler step from the stage - old), which leaves a steady state exactly as it is.
  const auto blend = [&](const S& from, double later, double share) {
    return detail::map_leaves(
        state,
        [&](const auto& old, const auto& x, const auto& slope) {
          return old + share * ((x - old) + dt * slope);
        },
        from, detail::tendency_at(tendency, from, detail::time_within(time, dt, later)));
  };
  const auto step =
      in_order(into(stage) = blend(state, 0, 1), constrain(stage), into(stage) = blend(stage, 1, 0.25),
               constrain(stage), into(state) = blend(stage, 0.5, 2.0 / 3), constrain(state));
  return time_check.before(step, state, tendency);
}

/// Implicit and of first order, and stable for any step.
template <State S, class Function, detail::TimeValue Time, detail::TimeValue Step,
          detail::StoppingRule Rule = Convergence>
auto backward_euler(const S& state, const Function& tendency, const Time& time, const Step& dt,
                    const Rule& rule = {}) {
  const detail::StepCheck time_check("backward_euler", time, dt);
  const S start = detail::locals_like(state, " (start)");
  const auto step =
      in_order(into(start) = state,
               detail::implicit_stage(state, start, tendency, detail::time_within(time, dt, 1), dt, rule));
  return time_check.before(step, state, tendency);
}

/// The implicit-explicit method (3, 4, 3) of Ascher, Ruuth and Spiteri (1997), of third order.
template <State S, class Explicit, class Implicit, detail::TimeValue Time, detail::TimeValue Step,
          detail::StoppingRule Rule = Convergence, class Constraint = detail::Unconstrained>
auto ars343(const S& state, const Explicit& explicit_part, const Implicit& implicit_part, const Time& time,
            const Step& dt, const Rule& rule = {}, const Constraint& constrain = {}) {
  using detail::advance;
  using detail::combine;
  const detail::StepCheck time_check("ars343", time, dt);
  if constexpr (detail::Number<Step>) {
    if (dt == 0) detail::refuse({"ars343: the step cannot be zero"});
  }
  constexpr double g = 0.4358665215084590, q = 0.5529291480359398;
  constexpr double b2 = -1.5 * g * g + 4 * g - 0.25, b3 = 1.5 * g * g - 5 * g + 1.25;
  constexpr double a31 = (3.75 - 15 * g + 5.25 * g * g) * q - 3.5 + 13 * g - 4.5 * g * g,
                   a32 = (1 + g) / 2 - a31;

  // Each stage has variables of its own, since a tendency is computed anew once its state is written.
  struct Stage {
    S start;
    S solved;
    double share;
  };
  const auto new_stage = [&](double share) {
    return Stage{detail::locals_like(state, " (start)"), detail::locals_like(state, " (stage)"), share};
  };
  const Stage second = new_stage(g), third = new_stage((1 + g) / 2), fourth = new_stage(1);
  const auto run = [&](const Stage& stage, const auto& start) {
    return in_order(into(stage.start) = start, constrain(stage.start), into(stage.solved) = stage.start,
                    detail::implicit_stage(stage.solved, stage.start, implicit_part,
                                           detail::time_within(time, dt, stage.share), g * dt, rule),
                    constrain(stage.solved));
  };
  const auto slope = [&](const Stage& stage) {
    return detail::tendency_at(explicit_part, stage.solved, detail::time_within(time, dt, stage.share));
  };
  // This is g dt times the implicit tendency. Evaluating that afresh would magnify what Newton's method left.
  const auto change = [&](const Stage& stage) {
    return detail::lazy_state(
        detail::map_leaves(
            stage.solved, [](const auto& x, const auto& first) { return x - first; }, stage.start),
        "implicit change");
  };
  const auto E1 = detail::tendency_at(explicit_part, state, detail::time_within(time, dt, 0)),
             E2 = slope(second), E3 = slope(third), E4 = slope(fourth);
  const auto I2 = change(second), I3 = change(third), I4 = change(fourth);
  const auto step = in_order(
      run(second, advance(state, dt, {g}, E1)),
      run(third, combine(advance(state, dt, {a31, a32}, E1, E2), {(1 - g) / 2 / g}, I2)),
      run(fourth, combine(advance(state, dt, {1 - 2 * q, q, q}, E1, E2, E3), {b2 / g, b3 / g}, I2, I3)),
      into(state) = combine(advance(state, dt, {b2, b3, g}, E2, E3, E4), {b2 / g, b3 / g, 1}, I2, I3, I4),
      constrain(state));
  return time_check.before(step, state, explicit_part, implicit_part);
}

}  // namespace fuse
