// Measures how large a change to a state is, beside a tolerance. The measure is an *error*: in each column,
// the largest ratio of the change to what is allowed. A change passes if its error is at most 1.
#pragma once

#include <cmath>
#include <cstddef>
#include <type_traits>

#include <fuse/expr/into.hpp>
#include <fuse/expr/loops.hpp>
#include <fuse/expr/records.hpp>
#include <fuse/kernel/time/error_norm.hpp>
#include <fuse/ops/column/axis.hpp>
#include <fuse/ops/column/search.hpp>
#include <fuse/ops/linear/variables.hpp>

namespace fuse {

/// A change passes if at every point it is at most `absolute + relative * |value|`.
struct Tolerance {
  /// A value for `absolute`. Each point of a state is then allowed what its own size and its own rounding
  /// errors call for, so that its physical units do not matter.
  static constexpr double automatic = 0x1p-1000;

  double relative = 1e-6;
  double absolute = automatic;
};

namespace detail {

inline bool is_automatic(Tolerance tolerance) { return tolerance.absolute == Tolerance::automatic; }

FUSE_DETAIL_SETUP void check_tolerance(const char* function, Tolerance tolerance) {
  const double absolute = is_automatic(tolerance) ? 0 : tolerance.absolute;
  if (tolerance.relative >= 0 && absolute >= 0 && tolerance.relative + absolute > 0 &&
      std::isfinite(tolerance.relative + absolute))
    return;
  refuse(
      {function,
       ": a tolerance must be finite and not negative, and needs a relative or an absolute part above zero"});
}

template <class... X>
auto largest_part(const X&... x) {
  return apply_at_points<LargestPart>(lift_real<GridOf<X...>>(x)...);
}

template <class Like, class Part>
auto filled(const Like& like, const Part& part) {
  return apply_at_points<Filled>(lift(like), lift_real<typename Like::Grid>(part));
}

/// The largest of `sizes` over the levels, for each point of an extra axis by itself. It is NaN if any size
/// is.
template <class X>
auto over_levels(const X& sizes) {
  if constexpr (has_levels<place_of<X>>) {
    // With its operand in a slot, every such reduction is the same code.
    return max(column_max(staged(sizes, StageReason::helper, "sizes")), 0);
  } else {
    return sizes;
  }
}

/// The largest of `sizes` in each column, over its levels and its extra axis. It is NaN if any size is.
template <class X>
auto over_column(const X& sizes) {
  const auto per_point = over_levels(sizes);
  if constexpr (TreeOf<X>::width > 1) {
    const auto peaks = staged(make_record<Peak>(per_point), StageReason::helper, "sizes");
    using Stage = AxisSumStage<typename decltype(peaks)::Tree>;
    return part_at<typename X::Value>(
        add_stage<Stage, typename Stage::Result>(peaks, StageReason::helper, "largest"), 0);
  } else {
    return per_point;
  }
}

template <class T>
Allowance<T> allowance(Tolerance tolerance) {
  const auto relative = static_cast<T>(tolerance.relative);
  if (!is_automatic(tolerance)) return {relative, static_cast<T>(tolerance.absolute), 0, 0};
  return {relative, 0, std::is_same_v<T, float> ? T(0x1p-20) : T(0x1p-40), least_normal<T>};
}

/// The error of one member's change, in each column. It is NaN if the change holds a NaN.
template <class Change, class Allowed>
auto member_error(const Change& change, const Allowed& allowed) {
  using G = typename Allowed::Grid;
  if constexpr (Absent<Change>) {
    return lift<G>(0.0);
  } else {
    return over_column(apply_at_points<Excess>(lift_real<G>(change), allowed));
  }
}

template <class First, class... Rest>
auto worst_of(const First& first, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return first;
  } else {
    return apply_at_points<Worse>(first, worst_of(rest...));
  }
}

/// Calls `measure` with each member of `state` and the same member of each of the `others`. It gives the
/// highest of the resulting surface values, or NaN if any is.
template <class S, class Measure, class... Others>
auto worst_member(const S& state, const Measure& measure, const Others&... others) {
  if constexpr (is_list<S>) {
    if (state.empty()) refuse({"a state that is solved for or integrated cannot hold an empty list"});
    const auto item = [&](std::size_t index) {
      return worst_member(state[index], measure, item_of_state(others, index, state.size())...);
    };
    const auto first = staged(item(0), StageReason::helper, "error");
    // The type lists the stages of a first and of a later turn of the loop, so that it can hold the result of
    // any.
    decltype(staged(worst_of(staged(worst_of(first, item(0)), StageReason::helper, ""), item(0)),
                    StageReason::helper, "")) worst = first;
    for (std::size_t index = 1; index < state.size(); ++index)
      worst = staged(worst_of(worst, item(index)), StageReason::helper, "error");
    return worst;
  } else if constexpr (StateStruct<S>) {
    return unpack(pack_from<member_count<S>>([&]<class Index>(Index /*member*/) {
                    return worst_member(part_of_state<Index::value>(state), measure,
                                        part_of_state<Index::value>(others)...);
                  }),
                  [](const auto&... errors) { return worst_of(errors...); });
  } else {
    return measure(state, others...);
  }
}

/// The grid of a state's first field.
template <class S>
auto grid_of(const S& state) {
  if constexpr (is_list<S>) {
    if (state.empty()) refuse({"a state that is solved for or integrated cannot hold an empty list"});
    return grid_of(state.front());
  } else if constexpr (StateStruct<S>) {
    return grid_of(part_of_state<0>(state));
  } else {
    return state.grid();
  }
}

}  // namespace detail
}  // namespace fuse
