// The reductions over all columns that give a value for each level.
//
// An expression gives each point a value and a weight. The tallies of each level then combine the columns
// exactly, so that their order does not matter.
#pragma once

#include <cmath>
#include <concepts>
#include <limits>
#include <type_traits>

#include <fuse/expr/records.hpp>
#include <fuse/ops/column/reductions.hpp>
#include <fuse/values/level_tally.hpp>

namespace fuse {
namespace detail {

template <LevelTotal T, class X, class Mask = Everywhere>
class [[nodiscard("a reduction does nothing until it is passed to reduce")]] LevelReduction {
  static constexpr bool masked = !std::is_same_v<Mask, Everywhere>;
  using Grid = typename X::Grid;
  using Real = typename Grid::Real;

 public:
  static constexpr LevelTotal kind = T;
  /// Whether the tallies read the operand where it lies. Only the columns' weights are then computed.
  static constexpr bool reads_in_place = is_field<X> && !masked;

  explicit LevelReduction(const X& x, const Mask& mask = {}) : x_(x), mask_(mask) {}

  /// Leaves out the columns or points where `mask` is false, whatever they hold.
  template <Expression Other>
  auto where(const Other& mask) const {
    static_assert(std::same_as<typename Other::Value, bool>,
                  "fuse: the mask of a reduction must be a condition, such as x > 0");
    if constexpr (masked) {
      return LevelReduction<T, X, decltype(mask_ && mask)>(x_, mask_ && mask);
    } else {
      return LevelReduction<T, X, decltype(lift<Grid>(mask))>(x_, lift<Grid>(mask));
    }
  }

  /// What each point gives. It goes into a new field, whose inactive points therefore keep the weight 0.
  [[nodiscard]] auto per_column() const {
    if constexpr (reads_in_place) {
      return broadcast(x_.grid(), surface, 1) * weight();
    } else if constexpr (masked) {
      return make_record<WeightedValue<Real>>(x_, fuse::where(mask_, weight(), Real(0)));
    } else {
      return make_record<WeightedValue<Real>>(x_, weight());
    }
  }

  [[nodiscard]] const X& operand() const { return x_; }

  /// Says what to write for a departure from the mean.
  template <Operand Other>
  friend X operator-(const Other& /*other*/, const LevelReduction& reduction) {
    static_assert(never<Other>, "fuse: a reduction is not an expression; write x - reduce(level_mean(x))");
    return reduction.x_;
  }

  static double result(const Tally* tallies, int level) {
    if constexpr (T == LevelTotal::mean) {
      const RoundedTally sum = round_tally(tallies[2 * level]), area = round_tally(tallies[2 * level + 1]);
      if (area.leading == 0) return std::numeric_limits<double>::quiet_NaN();
      return std::ldexp(sum.leading / area.leading, sum.exponent - area.exponent);
    } else if constexpr (T == LevelTotal::sum) {
      return tallied_sum(tallies[level]);
    } else {
      return (T == LevelTotal::min ? -1 : 1) * highest_tallied<Real>(tallies[level]);
    }
  }

 private:
  [[nodiscard]] auto weight() const {
    if constexpr (T == LevelTotal::mean) {
      return measure<Place::surface>(x_.grid());
    } else {
      return Real(1);
    }
  }

  X x_;
  Mask mask_;
};

template <class T>
inline constexpr bool is_level_reduction = false;
template <LevelTotal T, class X, class Mask>
inline constexpr bool is_level_reduction<LevelReduction<T, X, Mask>> = true;

template <LevelTotal T, class X>
auto level_reduction_of(const X& x) {
  static_assert(
      Number<typename X::Value>,
      "fuse: this reduction takes a scalar; take one with component<1>(u) or member(x, &Record::name)");
  static_assert(TreeOf<X>::width == 1, "fuse: a reduction takes no extra axis; use axis_sum(x) first");
  static_assert(
      has_levels<place_of<X>>,
      "fuse: a reduction at each level takes an expression on centres or faces; for a surface value "
      "use sum, integral, min or max");
  using G = typename X::Grid;
  if constexpr (std::same_as<X, Field<G, LocationAt<place_of<X>>>> && !has_range<G>) {
    return LevelReduction<T, X>(x);
  } else {
    return LevelReduction<T, decltype(lift_real<G>(x))>(lift_real<G>(x));
  }
}

}  // namespace detail

/// At each level, the mean over the columns, each weighted by its area of ground. It is NaN at a level that
/// has no values.
template <Expression X>
auto level_mean(const X& x) {
  return detail::level_reduction_of<detail::LevelTotal::mean>(x);
}

/// At each level, the plain sum over the columns.
template <Expression X>
auto level_sum(const X& x) {
  return detail::level_reduction_of<detail::LevelTotal::sum>(x);
}

/// At each level, the lowest value. It is NaN if any value is NaN, and infinity if there are no values.
template <Expression X>
auto level_min(const X& x) {
  return detail::level_reduction_of<detail::LevelTotal::min>(x);
}

/// At each level, the highest value. It is NaN if any value is NaN, and minus infinity if there are no
/// values.
template <Expression X>
auto level_max(const X& x) {
  return detail::level_reduction_of<detail::LevelTotal::max>(x);
}

}  // namespace fuse
