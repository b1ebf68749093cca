// Builds Newton's method as a statement, so that all its iterations run inside one kernel.
//
// It either takes a fixed number of whole steps, or iterates each column until it has converged. In the
// second case an iteration solves for a correction, shortens it if need be (line_search.hpp), and tests what
// is left of the residual (residual_tests.hpp). Throughout, `Derived` says that the Jacobian comes from dual
// numbers, and was not written by hand.
#pragma once

#include <cmath>
#include <concepts>
#include <type_traits>

#include <fuse/expr/loops.hpp>
#include <fuse/kernel/time/newton.hpp>
#include <fuse/ops/linear/block_solve.hpp>
#include <fuse/ops/linear/linearize.hpp>
#include <fuse/time/residual_tests.hpp>

namespace fuse {

/// Each column iterates until its last correction is within the tolerance, and so is its residual. One that
/// has not got there after `max_iterations` is reported as a `KernelError`.
struct Convergence {
  Tolerance tolerance{};
  int max_iterations = 20;
};

namespace detail {
/// A number of iterations, or a `Convergence`.
template <class T>
concept StoppingRule = std::same_as<T, int> || std::same_as<T, Convergence>;

FUSE_DETAIL_SETUP void check_iterations(int count) {
  if (count < 1) refuse({"Newton's method takes at least one iteration, not ", count});
}

/// Up to this many iterations run faster written out than in a loop.
inline constexpr int most_unrolled_iterations = 4;

/// One whole step, without a line search. A Jacobian that is written by hand gets no check of its own, since
/// the solve judges it at no further cost.
template <bool Derived, class S, class System>
auto full_step(const S& unknowns, const System& system) {
  if constexpr (Derived) {
    const auto matrix = lazy_matrix(system.jacobian);
    const auto value = map_leaves(system.value, [](const auto& x) { return shared(x, "residual"); });
    return in_order(require_finite_derivatives(matrix, unknowns, value),
                    into(unknowns) -= solve(matrix, value));
  } else {
    return into(unknowns) -= solve(system.jacobian, system.value);
  }
}

/// Takes `count` whole steps. `linearized(x)` gives the residual and its Jacobian, and `residual(x)` the
/// residual alone.
template <bool Derived, class S, class Linearized, class Residual>
auto iterate(const S& unknowns, const Linearized& linearized, const Residual& /*residual*/, int count) {
  check_iterations(count);
  const auto once = full_step<Derived>(unknowns, linearized(unknowns));
  StatementList<decltype(repeat(count, once))> passes;
  if (count > most_unrolled_iterations) {
    passes.push_back(repeat(count, once));
  } else {
    passes.assign(count, once);
  }
  return in_order(passes);
}

inline constexpr const char* inexact_jacobian =
    "Newton's method to convergence with a Jacobian that is written by hand or has frozen parts, which may "
    "not be exact; let fuse derive all of it, or give a number of iterations";

/// Iterates each column until it has converged.
template <bool Derived, class S, class Linearized, class Residual>
auto iterate(const S& unknowns, const Linearized& linearized, const Residual& residual_at,
             const Convergence& rule) {
  check_iterations(rule.max_iterations);
  check_tolerance("Newton's method", rule.tolerance);
  const auto grid = grid_of(unknowns);
  using G = std::remove_const_t<decltype(grid)>;
  using T = typename G::Real;
  const bool automatic = is_automatic(rule.tolerance);
  const auto helper = [](const auto& x, const char* name) { return staged(x, StageReason::helper, name); };
  const auto itself = [](const auto& x) { return x; };

  const Iterate<S> now(unknowns);
  const S guess = scratch_like(unknowns, " (first guess)");
  const auto residual = residual_at(unknowns);
  const unsigned frozen_before = values_frozen();
  const auto matrix = lazy_matrix(linearized(now.base).jacobian);
  const bool exact = Derived && values_frozen() == frozen_before;
  const auto search = make_local<Search>(grid, surface, "line search");
  const auto progress = scratch_like(make_local<Progress>(grid, surface, "Newton's method"), "");
  const auto share = member(search, &Search<T>::share);

  // A member's scale is its largest value in the column. The first guess counts, since the root may be zero.
  const auto scales = map_leaves(
      guess,
      [&](const auto& first, const auto& x, const auto& step) {
        return helper(over_levels(largest_part(first, x, x - step)), "scale");
      },
      now.base, now.step);
  const auto allowed = map_leaves(
      guess,
      [&](const auto& first, const auto& x, const auto& step) {
        return helper(pointwise(allowance<T>(rule.tolerance))(largest_part(x - step), largest_part(first)),
                      "tolerance");
      },
      now.base, now.step);
  const auto errors = map_leaves(
      now.step,
      [&](const auto& step, const auto& limit) { return helper(member_error(step, limit), "error"); },
      allowed);
  const auto error = helper(worst_member(errors, itself), "error");

  // An equation's weight is the most that its residual changes when each member changes by its scale.
  const auto extents =
      map_leaves(now.base, [](const auto& x, const auto& scale) { return filled(x, scale); }, scales);
  const auto weights = map_leaves(entry_sizes(matrix) * extents, [&](const auto& sum) {
    return helper(largest_part(sum), "weight of an equation");
  });
  const auto sizes = map_leaves(
      now.before, [](const auto& x, const auto& weight) { return member_residual(x, x, weight); }, weights);
  const auto size = helper(worst_member(sizes, itself), "size of a residual");

  const auto stalled = apply_at_points<Stalled>(lift(progress), size, lift<G>(rule.max_iterations),
                                                lift<G>(automatic && exact));
  // Nudges cost evaluations of the function, so only a column that may have converged gets them.
  const auto close = error <= 1 || (automatic && size <= rounding_level<T>) || stalled;
  const auto fall = static_cast<T>(std::fmax(0x1p-10, std::sqrt(rule.tolerance.relative)));
  const auto reach = helper(apply_at_points<ChooseReach<T>>(
                                error, exact || size <= fall * member(progress, &Progress<T>::first_size),
                                lift<G>(rule.tolerance.absolute)),
                            "reach of a nudge");
  const auto last_resort = [&] {
    if constexpr (Derived) {
      const auto trial = make_local(grid, surface, "share of a step");
      return when(stalled, test_for_staircase(now, residual, weights, sizes, scales, trial, progress));
    } else {
      return together();
    }
  }();
  const auto keep_base = into(now.base) = unknowns;
  const auto evaluate = into(now.after) = residual;
  const auto keep_residual = into(now.before) = now.after;
  const auto correct = into(now.step) = solve(matrix, now.before);
  const auto pass =
      in_order(keep_base, keep_residual, require_finite_derivatives(matrix, now.base, now.before), correct,
               search_line(now, residual, weights, sizes, size, error, search),
               into(progress) = apply_at_points<CountIteration>(lift(progress), error, size),
               test_by_nudges<Derived>(now, residual, allowed, reach, close, share, progress), last_resort,
               into(unknowns) = now.along(share));
  const auto starts = unpack(variables_of(unknowns, now.after), [](const auto&... each) {
    return in_order(
        require(is_finite(each), "Newton's method: the residual of the first guess is not finite")...);
  });
  const auto whole =
      in_order(into(guess) = unknowns, evaluate, starts, into(progress) = constant<G>(Progress<T>{}),
               repeat_until(member(progress, &Progress<T>::over), rule.max_iterations, pass),
               require(member(progress, &Progress<T>::solved),
                       text({"Newton's method did not converge in ", rule.max_iterations, " iterations"})));
  const auto find_residuals = in_order(keep_base, evaluate, keep_residual);
  using Stages = Opaque<typename decltype(whole)::Stages, typename decltype(find_residuals)::Stages,
                        typename decltype(correct)::Stages>;
  return StatementOf<TypeSet<Stages>>(
      with_shortcut(*whole.node, {exact ? nullptr : inexact_jacobian, find_residuals.node, correct.node,
                                  fields_of(unknowns), fields_of(now.before), fields_of(now.step)}));
}

/// Solves U = start + step * tendency(U, time), from the values that U has.
template <class S, class Start, class Function, class Time, class Step, class Rule>
auto implicit_substep(const S& unknowns, const Start& start, const Function& tendency, const Time& time,
                      const Step& step, const Rule& rule) {
  const auto slopes = [&](const auto& state) { return call_at(tendency, state, time); };
  const auto gap = [&](const S& state, const auto& value) {
    return map_leaves(
        state,
        [&](const auto& x, const auto& first, const auto& slope) { return (first - x) + step * slope; },
        start, value);
  };
  const auto linearized = [&](const S& state) {
    const auto system = linearize(slopes, state);
    return Linearization{gap(state, system.value), step * system.jacobian - identity};
  };
  const auto residual = [&](const auto& state) { return gap(state, value_part(slopes(state))); };
  return iterate<!is_linearization<decltype(slopes(unknowns))>>(unknowns, linearized, residual, rule);
}

}  // namespace detail

/// The statement that drives `residual(unknowns)` to zero, from the values that the unknowns have. The
/// Jacobian is what `linearize` gives: derived, unless the function returns a `Linearization`.
template <State S, class Function, detail::StoppingRule Rule = Convergence>
auto newton(const S& unknowns, const Function& residual, const Rule& rule = {}) try {
  return detail::iterate<!detail::is_linearization<decltype(residual(unknowns))>>(
      unknowns, [&](const S& x) { return linearize(residual, x); },
      [&](const auto& x) { return detail::value_part(residual(x)); }, rule);
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse
