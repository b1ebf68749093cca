// How large a change to a state is, in each column.
#pragma once

#include <cmath>

#include <fuse/expr/into.hpp>
#include <fuse/expr/loops.hpp>
#include <fuse/ops/axis.hpp>
#include <fuse/ops/search.hpp>
#include <fuse/ops/variables.hpp>

namespace fuse {

/// A change passes if at every point it is at most `absolute + relative * |value|`.
struct Tolerance {
  double relative = 1e-6;
  double absolute = 1e-12;
};

namespace detail {

FUSE_DETAIL_SETUP void check_tolerance(const char* function, Tolerance tolerance) {
  if (tolerance.relative >= 0 && tolerance.absolute >= 0 && tolerance.relative + tolerance.absolute > 0 &&
      std::isfinite(tolerance.relative + tolerance.absolute))
    return;
  refuse({function, ": a tolerance must be finite and not negative, and its two parts cannot both be zero"});
}

/// The size of a value: the largest of its parts, or NaN.
struct LargestPart {
  static constexpr int cost = 3;
  template <class V>
  FUSE_HD auto operator()(const V& value) const {
    ScalarOf<V> size = 0;
    for_each_scalar(value, [&](auto part, int /*index*/)
                               FUSE_DETAIL_FORCE_INLINE { size = HighestOrNan{}(size, fuse::abs(part)); });
    return size;
  }
};

struct Excess {
  static constexpr int cost = 14;
  template <class T>
  FUSE_HD T operator()(T change, T size, T relative, T absolute) const {
    // A zero over zero passes, and a GPU divides a zero slowly.
    const T ratio = fuse::where(change == 0, T(1), change) / (absolute + relative * size);
    return fuse::where(change == 0, T(0), fuse::where(fuse::is_finite(size), ratio, T(NAN)));
  }
};

/// The largest change of one member over its tolerance, as a surface value.
template <class Change, class Value>
auto member_error(const Change& change, const Value& value, Tolerance tolerance) {
  using G = typename Value::Grid;
  if constexpr (Absent<Change>) {
    return lift<G>(0.0);
  } else {
    const auto excess = apply_at_points<Excess>(apply_at_points<LargestPart>(lift_real<G>(change)),
                                                apply_at_points<LargestPart>(lift(value)),
                                                lift<G>(tolerance.relative), lift<G>(tolerance.absolute));
    const auto per_point = [&] {
      if constexpr (has_levels<place_of<Value>>) {
        return max(column_max(excess), 0);
      } else {
        return excess;
      }
    }();
    // The sum over an extra axis is no less than its largest term.
    if constexpr (TreeOf<Value>::width > 1) {
      return axis_sum(per_point);
    } else {
      return per_point;
    }
  }
}

struct Worse : HighestOrNan {
  static constexpr int cost = 3;
};

template <class First, class... Rest>
auto worst_of(const First& first, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return first;
  } else {
    return apply_at_points<Worse>(first, worst_of(rest...));
  }
}

/// At most 1 in a column where `change` is within the tolerance of `value`, and NaN if either holds one.
template <class Change, class Value>
auto error_norm(const Change& change, const Value& value, Tolerance tolerance) {
  if constexpr (is_list<Value>) {
    if (value.empty()) refuse({"a state that is solved for or integrated cannot hold an empty list"});
    const auto item = [&](std::size_t index) {
      return error_norm(item_of_state(change, index, value.size()), value[index], tolerance);
    };
    const auto first = staged(item(0), Role::helper, "error");
    decltype(staged(worst_of(staged(worst_of(first, item(0)), Role::helper, ""), item(0)), Role::helper,
                    "")) worst = first;
    for (std::size_t index = 1; index < value.size(); ++index)
      worst = staged(worst_of(worst, item(index)), Role::helper, "error");
    return worst;
  } else if constexpr (StateStruct<Value>) {
    return unpack(pack_from<member_count<Value>>([&]<class Index>(Index /*member*/) {
                    return error_norm(part_of_state<Index::value>(change), part_of_state<Index::value>(value),
                                      tolerance);
                  }),
                  [](const auto&... errors) { return worst_of(errors...); });
  } else {
    return member_error(change, value, tolerance);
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
