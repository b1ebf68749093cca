// What steppers are made of: calls of a tendency, local states, and weighted sums of states.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <fuse/expr/into.hpp>
#include <fuse/ops/linear/linearize.hpp>

namespace fuse::detail {

/// A time or a step: a number, a parameter, or a value for each column.
template <class T>
concept TimeValue = Number<T> || (Expression<T> && is_per_column<T>);

/// Calls a function of the state, with the time as well if the function takes it.
template <class Function, class S, class Time>
auto call_at(const Function& function, const S& state, [[maybe_unused]] const Time& time) {
  if constexpr (CallableWith<Function, S, Time>) {
    return function(state, time);
  } else {
    return function(state);
  }
}

/// The time `share` of the way through a step. Unless it is a plain number, it keeps a double's digits on a
/// float grid.
template <class Time, class Step>
auto time_within(const Time& time, const Step& dt, double share) {
  if constexpr (Number<Time> && Number<Step>) {
    return time + share * dt;
  } else if constexpr (std::is_same_v<typename GridOf<Time, Step>::Real, double>) {
    return time + share * dt;
  } else {
    using G = GridOf<Time, Step>;
    return precise(widened<G>(time)) + share * precise(widened<G>(dt));
  }
}

/// Local variables shaped like `state`, in which a NaN is no error, since they hold values that are only
/// being tried.
template <class S>
S scratch_like(const S& state, const std::string& suffix) {
  return map_leaves(locals_like(state, suffix), []<class F>(const F& field) {
    auto data = std::make_shared<FieldData>(*Access::inside(field));
    data->checked = false;
    return Access::make<F>(FieldPointer(std::move(data)));
  });
}

/// The value that a function has returned, without the Jacobian that may come with it.
template <class Result>
auto value_part(const Result& result) {
  if constexpr (is_linearization<Result>) {
    return result.value;
  } else {
    return result;
  }
}

template <class S>
auto lazy_state(const S& state, const std::string& name) {
  return map_leaves(state, [&](const auto& member) { return lazy(member, name); });
}

/// A tendency that is computed once, however many sums it enters.
template <class Function, class S, class Time>
auto tendency_at(const Function& function, const S& state, const Time& time) {
  return lazy_state(value_part(call_at(function, state, time)), "tendency");
}

/// Like `combine`, for a pack of terms.
template <class S, class Terms, std::size_t... I>
auto add_multiples(const S& base, const double* weights, const Terms& terms,
                   std::index_sequence<I...> /*terms*/) {
  return map_leaves(
      base,
      [&](const auto& start, const auto&... each) { return start + (zero + ... + (weights[I] * each)); },
      get<I>(terms)...);
}

/// base + weights[0] * terms[0] + ..., member by member. The small terms are summed first.
template <class S, class... Terms>
auto combine(const S& base, const double (&weights)[sizeof...(Terms)], const Terms&... terms) {
  return add_multiples(base, weights, pack(terms...), std::index_sequence_for<Terms...>{});
}

/// dt * (weights[0] * terms[0] + ...), in the shape of the state `like`.
template <class S, class Step, class... Terms>
auto change_over(const S& like, const Step& dt, const double (&weights)[sizeof...(Terms)],
                 const Terms&... terms) {
  const auto nothing = map_leaves(like, [](const auto& x) { return zero_like(lift(x)); });
  return map_leaves(combine(nothing, weights, terms...), [&](const auto& sum) { return dt * sum; });
}

/// a + b, member by member.
template <class S, class Other>
auto sum_of(const S& a, const Other& b) {
  return map_leaves(a, [](const auto& x, const auto& y) { return x + y; }, b);
}

/// The default constraint of a stepper, which leaves a state as it is.
struct Unconstrained {
  template <class S>
  auto operator()(const S& /*state*/) const {
    return together();
  }
};

}  // namespace fuse::detail
