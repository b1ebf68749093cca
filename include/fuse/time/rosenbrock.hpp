// A Rosenbrock-W step: four linear solves with one matrix, and no iteration.
#pragma once

#include <fuse/time/newton.hpp>
#include <fuse/time/time_checks.hpp>

namespace fuse {
namespace detail {

/// The method ROS34PW2 of Rang and Angermann (2005). Its published coefficients are for slopes k. The
/// constructor converts them to the variables u = Gamma k, which need no product with the Jacobian J. For a
/// state y and a tendency f, substep i solves
///
///   (I - gamma dt J) u[i] = gamma (dt f(y + a[i] . u) + c[i] . u)
///
/// with f taken `times[i]` of the way through the step. The result is y + m . u.
struct RosenbrockTableau {
  static constexpr int substeps = 4;
  static constexpr double gamma = 0.435866521508459;
  double a[substeps][substeps] = {};
  double c[substeps][substeps] = {};
  double m[substeps] = {};
  double times[substeps] = {};

  constexpr RosenbrockTableau() {
    constexpr double alpha[substeps][substeps] = {
        {}, {0.87173304301691801}, {0.84457060015369423, -0.11299064236484185}, {0, 0, 1}};
    constexpr double gammas[substeps][substeps] = {
        {},
        {-0.87173304301691801},
        {-0.90338057013044082, 0.054180672388095326},
        {0.24212380706095346, -1.2232505839045147, 0.54526025533510214}};
    constexpr double weights[substeps] = {0.24212380706095346, -1.2232505839045147, 1.5452602553351020,
                                          gamma};
    // This becomes the inverse of Gamma, the lower triangular matrix with `gammas` below a diagonal of
    // `gamma`.
    double inverse[substeps][substeps] = {};
    for (int i = 0; i < substeps; ++i) {
      inverse[i][i] = 1 / gamma;
      for (int k = 0; k < i; ++k) {
        times[i] += alpha[i][k];
        for (int j = 0; j <= k; ++j) {
          inverse[i][j] -= gammas[i][k] * inverse[k][j] / gamma;
          a[i][j] += alpha[i][k] * inverse[k][j];
        }
      }
      for (int j = 0; j <= i; ++j) {
        c[i][j] = j < i ? -inverse[i][j] : 0;
        m[j] += weights[i] * inverse[i][j];
      }
    }
  }
};

}  // namespace detail

/// A step of third order for the sum of two tendencies, whatever the Jacobian. The matrix is that of
/// `implicit_part` at the start of the step, and the method is L-stable for that part.
template <State S, class Explicit, class Implicit, detail::TimeValue Time, detail::TimeValue Step,
          class Constraint = detail::Unconstrained>
auto rosenbrock_w(const S& state, const Explicit& explicit_part, const Implicit& implicit_part,
                  const Time& time, const Step& dt, const Constraint& constrain = {}) try {
  using detail::combine;
  const detail::StepCheck time_check("rosenbrock_w", time, dt);
  constexpr detail::RosenbrockTableau tableau;
  constexpr double gamma = detail::RosenbrockTableau::gamma;
  const auto at_start = [&](const auto& x) {
    return detail::call_at(implicit_part, x, detail::time_within(time, dt, 0));
  };
  const auto jacobian = linearize(at_start, state).jacobian;
  const auto matrix = detail::lazy_matrix(identity - gamma * dt * jacobian);

  const S substep = detail::locals_like(state, " (substep)"),
          right = detail::locals_like(state, " (right-hand side)");
  const S u[] = {detail::locals_like(state, " (1)"), detail::locals_like(state, " (2)"),
                 detail::locals_like(state, " (3)")};
  const auto solution = solve(matrix, right);
  const auto scaled_slope = [&](const S& at, int index) {
    const auto now = detail::time_within(time, dt, tableau.times[index]);
    return detail::map_leaves(
        at,
        [&](const auto& /*member*/, const auto& first, const auto& second) {
          return gamma * dt * (first + second);
        },
        detail::tendency_at(explicit_part, at, now), detail::tendency_at(implicit_part, at, now));
  };
  const auto prepare = [&](int index, const auto&... earlier) {
    const auto terms = detail::pack(earlier...);
    double shares[detail::RosenbrockTableau::substeps];
    for (int j = 0; j < detail::RosenbrockTableau::substeps; ++j) shares[j] = gamma * tableau.c[index][j];
    constexpr std::make_index_sequence<sizeof...(earlier)> all;
    return in_order(into(substep) = detail::add_multiples(state, tableau.a[index], terms, all),
                    constrain(substep),
                    into(right) = detail::add_multiples(scaled_slope(substep, index), shares, terms, all));
  };
  // A Jacobian that is written by hand gets no check of its own, since the solve judges it at no further
  // cost.
  const auto check = [&] {
    if constexpr (detail::is_linearization<decltype(at_start(state))>) {
      return together();
    } else {
      return detail::require_finite_derivatives(matrix, state, right);
    }
  }();
  const auto step = in_order(
      into(right) = scaled_slope(state, 0), check, into(u[0]) = solution, prepare(1, u[0]),
      into(u[1]) = solution, prepare(2, u[0], u[1]), into(u[2]) = solution, prepare(3, u[0], u[1], u[2]),
      into(state) = combine(state, tableau.m, u[0], u[1], u[2], solution), constrain(state));
  return time_check.before(step, state, explicit_part, implicit_part);
}
FUSE_DETAIL_CATCH_NO_MEMORY

/// The same step for a single tendency, all of which is implicit.
template <State S, class Function, detail::TimeValue Time, detail::TimeValue Step>
auto rosenbrock_w(const S& state, const Function& tendency, const Time& time, const Step& dt) {
  return rosenbrock_w(state, [](const S& /*substep*/) { return zero; }, tendency, time, dt);
}

}  // namespace fuse
