// Newton's method, inside the kernel.
#pragma once

#include <concepts>
#include <vector>

#include <fuse/expr/loops.hpp>
#include <fuse/ops/block_solve.hpp>
#include <fuse/ops/linearize.hpp>
#include <fuse/time/error_norm.hpp>
#include <fuse/time/state_algebra.hpp>

namespace fuse {

/// Each column iterates until its last correction is within the tolerance. One that has not got there after
/// `max_iterations` is reported as a `KernelError`.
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

/// So few iterations run faster written out than in a loop.
inline constexpr int most_unrolled_iterations = 4;

template <class S, class Correction>
auto iterate(const S& unknowns, const Correction& correction, int count) {
  check_iterations(count);
  const auto once = (into(unknowns) -= correction);
  StatementList<decltype(repeat(count, once))> passes;
  if (count > most_unrolled_iterations) {
    passes.push_back(repeat(count, once));
  } else {
    passes.assign(count, once);
  }
  return in_order(passes);
}

template <class S, class Correction>
auto iterate(const S& unknowns, const Correction& correction, const Convergence& rule) {
  check_iterations(rule.max_iterations);
  check_tolerance("Newton's method", rule.tolerance);
  const auto change = lazy_state(correction, "Newton's correction");
  const auto done = make_local<bool>(grid_of(unknowns), surface, "converged");
  const auto next = map_leaves(unknowns, [](const auto& x, const auto& step) { return x - step; }, change);
  return in_order(
      into(done) = false,
      repeat_until(
          done, rule.max_iterations,
          together(into(done) = error_norm(change, next, rule.tolerance) <= 1, into(unknowns) -= change)),
      require(done, text({"Newton's method did not converge in ", rule.max_iterations, " iterations"})));
}

/// Solves U = start + step * tendency(U, time), from the values that U has.
template <class S, class Start, class Function, class Time, class Step, class Rule>
auto implicit_stage(const S& unknowns, const Start& start, const Function& tendency, const Time& time,
                    const Step& step, const Rule& rule) {
  const auto [value, jacobian] =
      linearize([&](const auto& state) { return call_at(tendency, state, time); }, unknowns);
  const auto residual = map_leaves(
      unknowns,
      [&](const auto& x, const auto& first, const auto& slope) { return (first - x) + step * slope; }, start,
      value);
  return iterate(unknowns, solve(step * jacobian - identity, residual), rule);
}

}  // namespace detail

/// The statement that drives `residual(unknowns)` to zero, from the values that the unknowns have. The
/// Jacobian is what `linearize` gives: derived, unless the function returns a `Linearization`.
template <State S, class Function, detail::StoppingRule Rule = Convergence>
auto newton(const S& unknowns, const Function& residual, const Rule& rule = {}) {
  const auto [value, jacobian] = linearize(residual, unknowns);
  return detail::iterate(unknowns, solve(jacobian, value), rule);
}

}  // namespace fuse
