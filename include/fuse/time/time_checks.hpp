// Refuses a time step that is too short for a float to resolve, if the time reaches a tendency as a float.
// Late in a run, the tendency could not tell the times of the substeps apart.
#pragma once

#include <cmath>
#include <type_traits>

#include <fuse/kernel/time/time_checks.hpp>
#include <fuse/time/error_norm.hpp>
#include <fuse/time/state_algebra.hpp>

namespace fuse::detail {

/// A float time of up to this many steps has a last digit of at most a 64th of a step.
inline constexpr double most_steps_in_float = 0x1p17;

inline constexpr const char* declare_a_double =
    "a point function takes the time as a float, which is too coarse for steps so short; declare it a "
    "double, "
    "or make the function a template over its scalar";

/// Whether a time keeps a double's digits, as it does if it is made of parameters, whole numbers and
/// constants alone.
template <class Tree>
inline constexpr bool has_all_digits =
    Tree::place == Place::anywhere || std::is_integral_v<typename Tree::Value>;
template <>
inline constexpr bool has_all_digits<ParameterRead> = true;
template <class Child, bool Grows>
inline constexpr bool has_all_digits<Precise<Child, Grows>> = true;
template <class Operation, class A, class B>
  requires TypeSet<Add, Subtract, Multiply, Divide>::contains<Operation>
inline constexpr bool has_all_digits<Apply<Operation, A, B>> = has_all_digits<A> && has_all_digits<B>;

/// For a time that is a sum, `Type` gives the largest of the terms that are only floats. It has the same
/// leaves as `Tree`.
template <class Tree>
struct RoundedTerm {
  using Type = std::conditional_t<has_all_digits<Tree>, Apply<NothingRounded, Tree>, Tree>;
};
template <class Operation, class A, class B>
  requires TypeSet<Add, Subtract>::contains<Operation>
struct RoundedTerm<Apply<Operation, A, B>> {
  using Type = Apply<LargestPart, typename RoundedTerm<A>::Type, typename RoundedTerm<B>::Type>;
};

/// Whether a tendency is generic in the time. One that declares a double has asked for a plain number.
template <class Function, class S, class Time>
concept TakesAnyTime = CallableWith<Function, S, Time> && !requires(const Function& function, const S& state,
                                                                    double time) { function(state, {time}); };

/// Checks the time and the step of a stepper. It must be made before the stepper calls its tendencies, so
/// that it can tell whether they have rounded the time.
template <class Time, class Step>
class StepCheck {
 public:
  StepCheck(const char* stepper, const Time& time, const Step& dt) : stepper_(stepper), time_(time), dt_(dt) {
    if (!finite(time) || !finite(dt)) refuse({stepper, ": the time and the step must be finite"});
  }

  /// The statement `step`, preceded by a test of the time if a tendency gets that as a float.
  template <class S, class Body, class... Functions>
  [[nodiscard]] auto before(const Body& step, const S& state, const Functions&... /*tendencies*/) const {
    using G = decltype(grid_of(state));
    using Within = decltype(time_within(time_, dt_, 0));
    if constexpr (std::is_same_v<typename G::Real, double> || !(CallableWith<Functions, S, Within> || ...)) {
      return step;
    } else if constexpr (Number<Within>) {
      if ((TakesAnyTime<Functions, S, Within> || ...) &&
          !resolves(static_cast<double>(time_), static_cast<double>(dt_))) {
        refuse(
            {stepper_,
             ": on a float grid, a time that is a plain number is too coarse for steps so short; give it as "
             "a parameter, or declare the tendency's time a double if it is used only on the host"});
      }
      return step;
    } else {
      const auto test = [&](const auto& time, const char* cause) {
        return require(resolves(lift_real<G>(time), lift_real<G>(dt_)), text({stepper_, ": ", cause}));
      };
      StatementList<decltype(test(time_, ""))> tests;
      if (times_rounded() != rounded_before_) tests.push_back(test(time_, declare_a_double));
      using Tree = typename decltype(lift_real<G>(time_))::Tree;
      if constexpr (has_all_digits<Tree>) {
        return in_order(tests, step);
      } else {
        return in_order(
            tests,
            test(assemble<typename RoundedTerm<Tree>::Type>(lift_real<G>(time_)),
                 "the time is a float field, which is too coarse for steps so short; give it as a "
                 "parameter, or as a parameter plus a small field"),
            step);
      }
    }
  }

 private:
  template <class X>
  static bool finite([[maybe_unused]] const X& x) {
    if constexpr (Number<X>) {
      return std::isfinite(static_cast<double>(x));
    } else {
      return true;
    }
  }

  template <class A, class B>
  static auto resolves(const A& time, const B& dt) {
    return fuse::abs(time) <= most_steps_in_float * fuse::abs(dt) || dt == 0;
  }

  const char* stepper_;
  const Time& time_;
  const Step& dt_;
  unsigned rounded_before_ = times_rounded();
};

}  // namespace fuse::detail
