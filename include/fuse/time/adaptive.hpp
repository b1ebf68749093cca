// Integrates every column to an end time in one kernel, each with steps of its own.
#pragma once

#include <cmath>
#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#include <fuse/expr/loops.hpp>
#include <fuse/expr/records.hpp>
#include <fuse/ops/lookup.hpp>
#include <fuse/time/dormand_prince_pairs.hpp>
#include <fuse/time/error_norm.hpp>
#include <fuse/time/state_algebra.hpp>

namespace fuse {

/// How a column's integration ended.
template <class Real>
struct Outcome {
  /// Whether it reached the end. If not, it ran out of steps, or they became too short to advance the time.
  bool finished;
  /// How far it got, which is where its state belongs.
  Real time;
  /// Rejected ones included.
  int steps;
};

struct AdaptiveSettings {
  /// For the estimated error of each step.
  Tolerance tolerance{};
  int max_steps = 1'000'000;
};

namespace detail {

template <class Saved>
struct Saving {
  Saving(const std::vector<double>& when, const Saved& where) : times(when), fields(where) {}
  std::vector<double> times;
  Saved fields;
};

template <class F>
struct Reporting {
  explicit Reporting(const F& where) : field(where) {}
  F field;
};

template <template <class> class Option>
Zero find_option() {
  return zero;
}

template <template <class> class Option, class First, class... Rest>
auto find_option(const First& first, const Rest&... rest) {
  if constexpr (same_template<Option<int>, First>) {
    static_assert((!same_template<Option<int>, Rest> && ...),
                  "fuse: save_at and report_to can each be given once");
    return first;
  } else {
    return find_option<Option>(rest...);
  }
}

template <class T>
concept AdaptiveOption = same_template<Saving<int>, T> || same_template<Reporting<int>, T>;

/// The times at which a step must end: those to save at, and then the end.
FUSE_DETAIL_SETUP std::vector<double> stopping_times(std::vector<double> times, double start, double end,
                                                     const AdaptiveSettings& settings) {
  check_tolerance("dormand_prince", settings.tolerance);
  if (settings.max_steps < 1) refuse({"dormand_prince takes at least one step, not ", settings.max_steps});
  if (!std::isfinite(end - start) || end < start)
    refuse({"dormand_prince: the start and the end must be finite, and in that order"});
  times.push_back(end);
  for (std::size_t index = 0; index < times.size(); ++index) {
    if (times[index] >= (index == 0 ? start : times[index - 1])) continue;
    refuse({"save_at: the times must not decrease, and must lie between the start and the end; time ",
            index + 1 == times.size() ? index - 1 : index, " does not"});
  }
  return times;
}

template <class F, class X>
concept HistoryOf = std::is_same_v<F, AxisField<typename X::Grid, typename X::Location, typename X::Value>> &&
                    X::layout != Layout::axis;

/// Writes each member of `state` to one point of the same member of `saved`.
template <class Saved, class S, class Point>
auto save_state(const Saved& saved, const S& state, const Point& point, std::size_t count) {
  List<StatementPointer> writes;
  static_cast<void>(map_leaves(
      saved,
      [&]<class F, class X>(const F& field, const X& member) {
        static_assert(HistoryOf<F, X>,
                      "fuse::save_at takes fields like those of the state, with an extra axis for the times");
        if (std::cmp_not_equal(field.axis().count(), count))
          refuse({"save_at: '", field.name(), "' has room for ", field.axis().count(), " times, but ", count,
                  " were given"});
        writes.add(make_scatter(Access::inside(field), lift(point).capture, lift(member).capture));
        return field;
      },
      state));
  return StatementOf<TypeSet<ScatterSteps>>(make_group(StatementNode::Kind::together, std::move(writes)));
}

/// A column's clock, and the length of the step that it tries next.
template <class T>
struct Clock {
  T time;
  T step;
  int stop;
  int steps;
  bool stuck;
};

/// dt times the sum of the slopes whose weights are not zero, of which there are `Terms`.
template <std::size_t Terms, class Step, class S>
auto weighted_slopes(const Step& dt, const std::vector<S>& slopes, const double* weights) {
  double factors[Terms];
  std::size_t stages[Terms]{};
  for (std::size_t stage = 0, term = 0; term < Terms; ++stage) {
    if (weights[stage] == 0) continue;
    factors[term] = weights[stage];
    stages[term++] = stage;
  }
  const auto terms = pack_from<Terms>([&](auto term) { return slopes[stages[term]]; });
  const auto nothing = map_leaves(slopes[0], [](const auto& x) { return zero_like(lift(x)); });
  return map_leaves(add_multiples(nothing, factors, terms, std::make_index_sequence<Terms>{}),
                    [&](const auto& sum) { return dt * sum; });
}

/// Stages with equally many terms share their code.
template <class S, class Step, std::size_t... Fewer>
auto assign_stage(const S& stage, const S& start, const Step& dt, const std::vector<S>& slopes,
                  const double* weights, std::index_sequence<Fewer...> /*counts*/) {
  std::size_t terms = 0;
  for (std::size_t index = 0; index < slopes.size(); ++index) terms += weights[index] != 0 ? 1 : 0;
  const auto assign = [&]<class Count>(Count /*terms*/) {
    return into(stage) = map_leaves(
               start, [](const auto& x, const auto& change) { return x + change; },
               weighted_slopes<Count::value>(dt, slopes, weights));
  };
  StatementList<decltype(assign(std::integral_constant<std::size_t, Fewer + 1>{}))...> chosen;
  ((terms == Fewer + 1 ? chosen.push_back(assign(std::integral_constant<std::size_t, Fewer + 1>{})) : void()),
   ...);
  return chosen.front();
}

/// The error of the eighth-order result, from its two estimates.
struct BlendErrors {
  template <class T>
  FUSE_HD T operator()(T fine, T rough) const {
    return fine == 0 ? T(0) : fine * (fine / fuse::hypot(fine, rough / 10));
  }
};

template <int Order>
struct Tick {
  template <class T>
  FUSE_HD Clock<T> operator()(Clock<T> clock, T target, T dt, T error) const {
    const bool accepted = error <= 1, arrives = clock.step >= target - clock.time;
    // An error that is NaN shrinks the step as far as any.
    const T factor =
        error == error
            ? fuse::clamp(T(0.9) * fuse::pow(fuse::max(error, T(1e-12)), T(-1) / Order), T(0.2), 10)
            : T(0.2);  // NOLINT(misc-redundant-expression)
    const T time = !accepted ? clock.time : (arrives ? target : clock.time + dt);
    // A step that was cut short to arrive says little about the next.
    const T step = accepted && arrives ? fuse::max(clock.step, dt * factor) : dt * factor;
    return {time, step, clock.stop + (accepted && arrives ? 1 : 0), clock.steps + 1, !(time + step > time)};
  }
};

}  // namespace detail

/// An option of `dormand_prince`: the state at each of the times goes to the points of the extra axis of
/// `saved`, a state of fields with such an axis. A column that fails leaves its later points as they were.
template <State Saved>
[[nodiscard]] detail::Saving<Saved> save_at(const std::vector<double>& times, const Saved& saved) {
  return {times, saved};
}

/// An option of `dormand_prince`: each column's `Outcome` goes to this surface field, and a failure throws
/// nothing.
template <AnyGrid G>
[[nodiscard]] auto report_to(const Field<G, Surface, Outcome<typename G::Real>>& outcomes) {
  return detail::Reporting(outcomes);
}

/// The statement that takes the state from `start` to `end` by an explicit pair of Dormand and Prince, of
/// order 5 or 8. The tendency takes the state, or the state and the time as a surface value. A column that
/// fails keeps its last good state, and is reported as a `KernelError` unless `report_to` is given.
template <int Order = 5, State S, class Function, detail::AdaptiveOption... Options>
  requires(Order == 5 || Order == 8)
auto dormand_prince(const S& state, const Function& tendency, double start, double end,
                    const AdaptiveSettings& settings = {}, const Options&... options) {
  using namespace detail;
  using Pair = DormandPrince<Order>;
  const auto grid = grid_of(state);
  const auto saving = find_option<Saving>(options...);
  const auto reporting = find_option<Reporting>(options...);
  constexpr bool saves = !Absent<std::remove_const_t<decltype(saving)>>;
  std::vector<double> times;
  if constexpr (saves) times = saving.times;
  times = stopping_times(times, start, end, settings);
  const int stops = static_cast<int>(times.size());
  const auto targets = make_table(grid, {stops}, times);

  const auto clock = make_local<Clock>(grid, surface, "clock");
  const auto [time, step, stop, steps, stuck] = members(clock);
  const auto target = lookup(targets, stop);
  const auto dt = lazy(min(step, target - time), "dt");
  const S y = locals_like(state, " (stage)");
  std::vector<S> k;
  for (int stage = 0; stage <= Pair::stages; ++stage)
    k.push_back(locals_like(state, text({" (slope ", stage + 1, ")"})));
  const auto slope = [&](int stage, const S& at, double share) {
    return into(k[stage]) = value_part(call_at(tendency, at, time + share * dt));
  };
  const auto stage_sum = [&](int stage) {
    return assign_stage(y, state, dt, k, Pair::weights[stage], std::make_index_sequence<Pair::most_terms>{});
  };
  StatementList<decltype(stage_sum(0)), decltype(slope(0, y, 0))> stages;
  for (int stage = 0; stage < Pair::stages; ++stage) {
    stages.push_back(stage_sum(stage));
    stages.push_back(slope(stage + 1, y, Pair::times[stage]));
  }
  const auto estimate = [&](const double* weights) {
    return error_norm(weighted_slopes<Pair::error_terms>(dt, k, weights), y, settings.tolerance);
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
  const auto save = [&] {
    if constexpr (saves) {
      return when(error <= 1 && step >= target - time && stop < stops - 1,
                  save_state(saving.fields, y, stop, times.size() - 1));
    } else {
      return together();
    }
  }();

  // The first step is far too short rather than too long, since steps grow tenfold.
  const auto begin =
      in_order(into(time) = start, into(step) = std::fmax(1e-6 * (end - start), 1e-5 * std::fabs(start)),
               into(stop) = 0, into(steps) = 0, into(stuck) = false,
               into(k[0]) = value_part(call_at(tendency, state, time + 0 * step)));
  const auto loop = repeat_until(
      stop == stops || stuck, settings.max_steps,
      in_order(in_order(stages), together(save, if_accepted(state, y), if_accepted(k.front(), k.back()),
                                          into(clock) = pointwise(Tick<Order>{})(clock, target, dt, error))));
  if constexpr (Absent<std::remove_const_t<decltype(reporting)>>) {
    return in_order(
        begin, loop,
        require(stop == stops || !stuck,
                "dormand_prince: the steps became too short to go on; the solution blows up, or is NaN"),
        require(stop == stops, text({"dormand_prince did not reach the end in ", settings.max_steps,
                                     " steps; the problem may be stiff"})));
  } else {
    return in_order(begin, loop, into(reporting.field) = make_record<Outcome>(stop == stops, time, steps));
  }
}

}  // namespace fuse
