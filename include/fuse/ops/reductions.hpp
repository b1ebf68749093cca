// What `reduce` can be asked for. Each is a fold of every column in a fixed order, and then a tally of the
// columns.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>

#include <fuse/expr/functions.hpp>
#include <fuse/ops/integral.hpp>
#include <fuse/ops/search.hpp>
#include <fuse/values/tally.hpp>

namespace fuse {
namespace detail {

/// `min` and `all` are the highest value of the negated operand.
enum class Total : std::uint8_t { sum, norm, max, min, any, all };

template <Total T, class X>
class [[nodiscard("a reduction does nothing until it is passed to reduce")]] ReductionOf {
 public:
  using Grid = typename X::Grid;
  static constexpr bool adds = T == Total::sum || T == Total::norm;

  explicit ReductionOf(const X& terms) : terms_(terms) {}

  /// Leaves out the columns or points where `mask` is false, whatever they hold.
  template <Expression Mask>
  auto where(const Mask& mask) const {
    const auto kept = fuse::where(mask, terms_, neutral);
    static_assert(has_levels<X::Tree::place> || !has_levels<place_of<Mask>>,
                  "fuse: the mask of a reduction over surface values must be a surface value too");
    return ReductionOf<T, std::remove_const_t<decltype(kept)>>(kept);
  }

  [[nodiscard]] auto per_column() const {
    if constexpr (!has_levels<X::Tree::place> && has_range<Grid>) {
      return fuse::where(find_first(upward, level_index(terms_.grid(), centers) >= 0) >= 0, terms_, neutral);
    } else if constexpr (!has_levels<X::Tree::place>) {
      return terms_;
    } else if constexpr (adds) {
      return fold(upward, Add{}, terms_, zero);
    } else {
      return column_max(terms_);
    }
  }

  static auto result(const Tally& tally) {
    const double value = adds ? tally.sum() : tally.highest<typename Grid::Real>();
    if constexpr (T == Total::any) {
      return value > 0;
    } else if constexpr (T == Total::all) {
      return value < 0;
    } else {
      return T == Total::norm ? std::sqrt(value) : (T == Total::min ? -value : value);
    }
  }

 private:
  static constexpr double neutral = adds ? 0.0 : -std::numeric_limits<double>::infinity();
  X terms_;
};

template <class T>
inline constexpr bool is_reduction = false;
template <Total T, class X>
inline constexpr bool is_reduction<ReductionOf<T, X>> = true;

template <Total T, class X>
auto reduction_of(const X& x) {
  static_assert(
      Number<typename X::Value>,
      "fuse: this reduction takes a scalar; take one with component<1>(u) or member(x, &Record::name)");
  static_assert(TreeOf<X>::width == 1, "fuse: a reduction takes no extra axis; use axis_sum(x) first");
  const auto terms = lift_real<typename X::Grid>(x);
  if constexpr (T == Total::min || T == Total::all) {
    return ReductionOf<T, decltype(-terms)>(-terms);
  } else {
    return ReductionOf<T, std::remove_const_t<decltype(terms)>>(terms);
  }
}

/// The volume that each point stands for, or the area for a surface value.
template <Place P, class G>
auto measure(const G& grid) {
  const auto weight = metric_at<Place::faces>(grid).column(Term::weight);
  if constexpr (P == Place::centers) {
    return weight * jacobian(grid, centers);
  } else if constexpr (P == Place::faces) {
    return weight * jacobian(grid, faces) * set_boundary(broadcast(grid, faces, 1), set_value(0.5));
  } else {
    return weight * ground_area(grid);
  }
}

template <class T>
concept Reduction = detail::is_reduction<T>;
}  // namespace detail

/// The plain sum over all points.
template <Expression X>
auto sum(const X& x) {
  return detail::reduction_of<detail::Total::sum>(x);
}

/// The integral over the grid's volume, or over its area for a surface value. An end face counts for half a
/// cell.
template <Expression X>
auto integral(const X& x) {
  return sum(x * detail::measure<detail::place_of<X>>(x.grid()));
}

/// The square root of the plain sum of squares. A vector's square uses the metric.
template <Expression X>
auto norm(const X& x) {
  if constexpr (detail::is_vector<typename X::Value>) {
    return detail::reduction_of<detail::Total::norm>(magnitude_squared(x));
  } else {
    return detail::reduction_of<detail::Total::norm>(square(detail::lift_real<typename X::Grid>(x)));
  }
}

/// NaN if any value is, and infinity if there are none.
template <Expression X>
auto min(const X& x) {
  return detail::reduction_of<detail::Total::min>(x);
}

/// NaN if any value is, and minus infinity if there are none.
template <Expression X>
auto max(const X& x) {
  return detail::reduction_of<detail::Total::max>(x);
}

template <Expression X>
auto any(const X& condition) {
  static_assert(std::same_as<typename X::Value, bool>, "fuse::any takes a condition, such as x > 0");
  return detail::reduction_of<detail::Total::any>(condition);
}

template <Expression X>
auto all(const X& condition) {
  static_assert(std::same_as<typename X::Value, bool>, "fuse::all takes a condition, such as x > 0");
  return detail::reduction_of<detail::Total::all>(condition);
}

}  // namespace fuse
