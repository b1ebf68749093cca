// The reductions that `reduce` can compute.
//
// Each has two parts. An expression first reduces every column to one value, taking its levels in a fixed
// order. A `Tally` then combines the columns exactly, so that their order does not matter.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <fuse/expr/functions.hpp>
#include <fuse/kernel/column/reductions.hpp>
#include <fuse/ops/column/integral.hpp>
#include <fuse/ops/column/search.hpp>
#include <fuse/ops/column/tally_results.hpp>
#include <fuse/values/binary_scale.hpp>
#include <fuse/values/tally.hpp>

namespace fuse {
namespace detail {

/// The kinds of reduction. A condition counts as 0 or 1, so `any` is a `max`. `min` and `all` are found as
/// the highest value of the `reversed` operand.
enum class Total : std::uint8_t { sum, integral, norm, max, min, any, all };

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

/// Stands for the mask of a reduction that has none.
struct Everywhere {};

/// A reduction of `X` that has not been computed yet. `reduce` materialises `per_column()`, tallies that over
/// the columns, and turns the tally into the answer with `result`.
template <Total T, class X, class Mask = Everywhere>
class [[nodiscard("a reduction does nothing until it is passed to reduce")]] ReductionOf {
  using Value = typename X::Value;
  static constexpr Place place = X::Tree::place;
  static constexpr bool masked = !std::is_same_v<Mask, Everywhere>;
  static constexpr bool adds = T == Total::sum || T == Total::integral || T == Total::norm;
  static constexpr bool reverses = T == Total::min || T == Total::all;

 public:
  using Grid = typename X::Grid;
  static constexpr ColumnResult kind =
      adds ? (T == Total::sum && std::integral<Value> ? ColumnResult::whole_sum : ColumnResult::scaled_sum)
           : (std::same_as<Value, int> ? ColumnResult::whole_extreme : ColumnResult::real_extreme);

  explicit ReductionOf(const X& x, const Mask& mask = {}) : x_(x), mask_(mask) {}

  /// Leaves out the columns or points where `mask` is false, whatever they hold.
  template <Expression Other>
  auto where(const Other& mask) const {
    static_assert(has_levels<place> || !has_levels<place_of<Other>>,
                  "fuse: the mask of a reduction over surface values must be a surface value too");
    static_assert(std::same_as<typename Other::Value, bool>,
                  "fuse: the mask of a reduction must be a condition, such as x > 0");
    if constexpr (masked) {
      return ReductionOf<T, X, decltype(mask_ && mask)>(x_, mask_ && mask);
    } else {
      return ReductionOf<T, X, decltype(lift<Grid>(mask))>(x_, lift<Grid>(mask));
    }
  }

  /// The expression that reduces each column to one value of the given `kind`.
  [[nodiscard]] auto per_column() const { return of_counted_points().of_points_kept(); }

  /// The expression whose plain sum a `sum` or an `integral` is.
  [[nodiscard]] auto summands() const {
    const auto x = lift_real<Grid>(x_);
    if constexpr (T == Total::integral && TraitsOf<Grid>::layered && has_levels<place>) {
      // A finite value in a layer of no thickness is the gradient by that thickness.
      return where(measure<place>(x_.grid()) != 0 || is_finite(x)).terms(x);
    } else if constexpr (T == Total::integral) {
      return of_counted_points().terms(x);
    } else {
      return of_counted_points().kept(x, zero);
    }
  }

  static auto result(const Tally& tally) {
    if constexpr (adds) {
      return T == Total::norm ? root_of_tallied_sum(tally) : tallied_sum(tally);
    } else if constexpr (kind == ColumnResult::whole_extreme) {
      return reverses ? -1 - highest_whole_tallied(tally) : highest_whole_tallied(tally);
    } else if constexpr (T == Total::any || T == Total::all) {
      const double highest = highest_tallied<typename Grid::Real>(tally);
      return T == Total::any ? highest > 0 : highest < 0;
    } else {
      return (reverses ? -1 : 1) * highest_tallied<typename Grid::Real>(tally);
    }
  }

 private:
  template <Total, class, class>
  friend class ReductionOf;

  /// The same reduction, with a mask for the points that never count.
  [[nodiscard]] auto of_counted_points() const {
    if constexpr (!has_levels<place> && has_range<Grid>) {
      // A column without an active level is left out.
      return where(find_first(upward, level_index(x_.grid(), centers) >= 0) >= 0);
    } else if constexpr (T == Total::integral && TraitsOf<Grid>::layered) {
      // A layer of no thickness counts for nothing, whatever it holds.
      return where(measure<place>(x_.grid()) != 0);
    } else {
      return *this;
    }
  }

  [[nodiscard]] auto of_points_kept() const {
    if constexpr (kind == ColumnResult::scaled_sum) {
      return scaled_sum();
    } else if constexpr (kind == ColumnResult::whole_sum && has_levels<place>) {
      return fold(upward, AddWhole{}, kept(converted<int>(x_), 0), WholeSum{});
    } else if constexpr (kind == ColumnResult::whole_sum) {
      return apply_at_points<OneWholeTerm>(kept(converted<int>(x_), 0));
    } else if constexpr (kind == ColumnResult::whole_extreme) {
      return make_record<WholeExtreme>(highest(kept(in_order_of_total(x_), lowest_value<int>)),
                                       has_a_point());
    } else {
      return highest(kept(in_order_of_total(lift_real<Grid>(x_)), lowest_value<double>));
    }
  }

  /// Sums a column after scaling it by a power of two that follows its largest value. Then nothing overflows,
  /// and only terms far below the sum's rounding error can vanish. For a square or a product with the
  /// measure, the largest value is brought near 1, which leaves room on both sides. A plain sum only needs
  /// room above for 2^16 terms, so its largest value is brought near the top of the range.
  [[nodiscard]] auto scaled_sum() const {
    using Scale = ScaleToward<T == Total::sum ? BinaryFormat<typename Grid::Real>::widest_exponent - 18 : 0>;
    const auto x = staged(kept(lift_real<Grid>(x_), zero), StageReason::helper, "operand of a sum");
    const auto scale = staged(apply_at_points<Scale>(highest(apply_at_points<SizeOfParts>(x))),
                              StageReason::helper, "scale of a sum");
    const auto parts = terms(x * scale);
    using Unscale = WithScale<T == Total::norm ? 2 : 1>;
    if constexpr (has_levels<place>) {
      return apply_at_points<Unscale>(fold(upward, Add{}, parts, zero), scale);
    } else {
      return apply_at_points<Unscale>(parts, scale);
    }
  }

  template <class Scaled>
  [[nodiscard]] auto terms(const Scaled& x) const {
    if constexpr (T == Total::integral) {
      return kept(x * measure<place>(x_.grid()), zero);
    } else if constexpr (is_vector<Value>) {
      return kept(magnitude_squared(x), zero);
    } else if constexpr (T == Total::norm) {
      return square(x);
    } else {
      return x;
    }
  }

  /// Whether the mask keeps any point of the column. An extreme of ints needs this flag, since no int is free
  /// to stand for an empty column.
  [[nodiscard]] auto has_a_point() const {
    if constexpr (has_levels<place>) {
      return column_max(kept(level_index(x_.grid(), LocationAt<place>{}), -1)) >= 0;
    } else if constexpr (masked) {
      return mask_;
    } else {
      return true;
    }
  }

  /// Gives `y` where the mask holds, and `neutral` elsewhere.
  template <class Y, class Neutral>
  [[nodiscard]] auto kept(const Y& y, [[maybe_unused]] const Neutral& neutral) const {
    if constexpr (masked) {
      return fuse::where(mask_, y, neutral);
    } else {
      return y;
    }
  }

  template <class Y>
  static auto in_order_of_total(const Y& y) {
    if constexpr (reverses) {
      return reversed(y);
    } else {
      return y;
    }
  }

  template <class Y>
  static auto highest(const Y& y) {
    if constexpr (has_levels<place>) {
      return column_max(y);
    } else {
      return y;
    }
  }

  X x_;
  Mask mask_;
};

template <class T>
inline constexpr bool is_reduction = false;
template <Total T, class X, class Mask>
inline constexpr bool is_reduction<ReductionOf<T, X, Mask>> = true;

template <Total T, class X>
auto reduction_of(const X& x) {
  static_assert(
      Number<typename X::Value> || (T == Total::norm && is_vector<typename X::Value>),
      "fuse: this reduction takes a scalar; take one with component<1>(u) or member(x, &Record::name)");
  static_assert(TreeOf<X>::width == 1, "fuse: a reduction takes no extra axis; use axis_sum(x) first");
  return ReductionOf<T, decltype(lift(x))>(lift(x));
}

template <class T>
concept Reduction = detail::is_reduction<T>;
}  // namespace detail

/// The plain sum over all points. A sum of ints or conditions is exact up to 2^53.
template <Expression X>
auto sum(const X& x) {
  return detail::reduction_of<detail::Total::sum>(x);
}

/// The integral over the grid's volume, or over its area for a surface value. An end face counts for half a
/// cell.
template <Expression X>
auto integral(const X& x) {
  return detail::reduction_of<detail::Total::integral>(x);
}

/// The square root of the plain sum of squares. A vector's square uses the metric.
template <Expression X>
auto norm(const X& x) {
  return detail::reduction_of<detail::Total::norm>(x);
}

/// The lowest value. It is NaN if any value is NaN, and infinity if there are no values.
template <Expression X>
auto min(const X& x) {
  return detail::reduction_of<detail::Total::min>(x);
}

/// The highest value. It is NaN if any value is NaN, and minus infinity if there are no values.
template <Expression X>
auto max(const X& x) {
  return detail::reduction_of<detail::Total::max>(x);
}

/// Whether the condition holds at any point.
template <Expression X>
auto any(const X& condition) {
  static_assert(std::same_as<typename X::Value, bool>, "fuse::any takes a condition, such as x > 0");
  return detail::reduction_of<detail::Total::any>(condition);
}

/// Whether the condition holds at every point.
template <Expression X>
auto all(const X& condition) {
  static_assert(std::same_as<typename X::Value, bool>, "fuse::all takes a condition, such as x > 0");
  return detail::reduction_of<detail::Total::all>(condition);
}

}  // namespace fuse
