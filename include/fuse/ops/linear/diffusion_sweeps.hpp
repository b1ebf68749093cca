// One scalar's two sweeps through the weights of `diffusion_elimination.hpp`, and its budget.
#pragma once

#include <cstdint>

#include <fuse/ops/linear/diffusion_elimination.hpp>

namespace fuse::detail {

/// A field's value of the body below a face, and a hash of its cells.
template <class T>
struct BodyValue {
  Compensated<T> value;
  int hash;
};

struct GatherUpward {
  static constexpr int cost = 0;
  /// The start, from the value outside.
  template <class T>
  FUSE_HD BodyValue<T> operator()(T outside) const {
    return {{outside, 0}, 0};
  }
  template <class T>
  FUSE_HD BodyValue<T> operator()(BodyValue<T> below, T x, T mass, MeanShares<T> shares) const {
    const std::uint32_t digits = digits_of(fuse::where(mass > 0, x, T(0)));
    return {weighted_mean(Compensated<T>{x, 0}, below.value, shares, -T(0)),
            static_cast<int>(stirred(static_cast<std::uint32_t>(below.hash), digits))};
  }
};

/// A cell's result, rounded in two ways, and whether the first has changed any cell down to this one.
template <class T>
struct TwoRoundings {
  T unbiased;
  T nearest;
  bool changed;
};

/// Rounding to nearest would drop, step after step, what a thick cell gains below its last digit, and keep
/// what its thin neighbours lose. Rounding by a hash of the column's values has no such drift.
struct SpreadDownward {
  static constexpr int cost = 0;
  template <class T>
  struct Carried {
    Compensated<T> value;
    T unbiased;
    std::uint32_t hash;
    int changed;
  };

  /// The start, from the value outside and the hash of the whole column.
  template <class T>
  FUSE_HD Carried<T> operator()(T outside, int hash) const {
    return {{outside, 0}, outside, static_cast<std::uint32_t>(hash), 0};
  }
  template <class T>
  FUSE_HD Carried<T> operator()(Carried<T> above, Compensated<T> body, MeanShares<T> shares, T added, T x,
                                T mass) const {
    const Compensated<T> value = weighted_mean(body, above.value, shares, added);
    const std::uint32_t hash = stirred(above.hash, 1);
    const T unbiased = rounded_without_bias(value, hash);
    return {value, unbiased, hash, above.changed | static_cast<int>((mass > 0) & (unbiased != x))};
  }
  template <class T>
  [[nodiscard]] FUSE_HD TwoRoundings<T> output(Carried<T> state) const {
    return {state.unbiased, state.value.nearest, state.changed != 0};
  }
};

/// A column that did not change would have the same hash in the next step, and so would stay for ever.
struct ChooseRounding {
  static constexpr int cost = 1;
  template <class T>
  FUSE_HD T operator()(bool changed, T unbiased, T nearest) const {
    return fuse::where(changed, unbiased, nearest);
  }
};

/// The upward amount through an open top.
struct CrossTop {
  static constexpr int cost = 6;
  template <class T>
  FUSE_HD T operator()(BodyBelow<T> body, Compensated<T> value, T outside, T through_bottom) const {
    const T excess = difference_of(value, Compensated<T>{outside, 0});
    return times_weight(fuse::where(excess == 0, T(0), body.weight), excess) + body.passed * through_bottom;
  }
};

/// The upward amount through the face below a cell, from that above it. A link times a difference of results
/// would have no digits where the link is strong.
struct CrossCell {
  template <class T>
  FUSE_HD T operator()(T above, Compensated<T> below, T x, T mass, MeanShares<T> shares) const {
    const T taken = times_weight(mass, difference_of(below, Compensated<T>{x, 0}));
    return times_weight(fuse::where(mass == 0, T(1), shares.of_other()), above + taken);
  }
};

/// Whether a column has an active cell.
struct HasCells : Pointwise<> {
  using Value = bool;
  static constexpr Place place = Place::surface;

  template <class C>
  FUSE_HD static bool at(C cursor, int /*k*/) {
    return cursor.first() <= cursor.template last<Place::centers>();
  }
};

/// The upward amount that a given flux carries in the step.
template <class Entry, class Datum>
auto amount_through([[maybe_unused]] const Entry& inlet, [[maybe_unused]] const Datum& flux) {
  if constexpr (Absent<Entry> || is_zero<Datum>) {
    return zero;
  } else {
    const auto amount = staged_if_costly<2>(inlet.exposure * flux, "flux");
    return value_or_failure(amount, amount == 0 || inlet.accepts, "amount through an end",
                            "diffuse_z: a flux enters a column that has no mass and no other way out");
  }
}

template <class Entry, class Amount>
auto response_to([[maybe_unused]] const Entry& inlet, [[maybe_unused]] const Amount& amount) {
  if constexpr (Absent<Amount>) {
    return zero;
  } else {
    return apply_at_points<WeighValue>(amount, inlet.response);
  }
}

/// The value outside an end, which has no weight unless the end is open.
template <class End, class Datum>
auto value_outside([[maybe_unused]] const Datum& datum) {
  if constexpr (End::open) {
    return datum;
  } else {
    return lift_real<typename Datum::Grid>(zero);
  }
}

/// A surface value on the grid of `x`, which is zero in a column without cells.
template <class X, class Amount>
auto amount_in_column(const X& x, const Amount& amount) {
  using G = typename X::Grid;
  const Expr<G, HasCells> has_cells(capture_nothing(x.capture->grid));
  return staged(where(has_cells, lift_real<G>(amount), 0), StageReason::helper, "amount that crossed an end");
}

/// A pack of the result for one stored scalar and, if `WithBudget`, the upward amounts through the bottom and
/// the top. Its data, `lower` and `upper`, have no levels.
template <bool WithBudget, class Bottom, class Top, class Column, class X, class Lower, class Upper>
auto diffuse_scalar(const Column& column, const X& x, const Lower& lower, const Upper& upper) {
  using G = typename X::Grid;
  using Real = typename G::Real;
  const auto given_bottom = amount_through(column.bottom_inlet, lower);
  const auto given_top = amount_through(column.top_inlet, upper);
  const auto added =
      response_to(column.bottom_inlet, given_bottom) - response_to(column.top_inlet, given_top);

  const auto gathered = make_scan<Place::faces, Upward>(
      "diffuse_z upward", GatherUpward{}, zip(x, column.masses, column.gathering),
      apply_at_points<GatherUpward>(value_outside<Bottom>(lower)));
  const auto values = part_at<Compensated<Real>>(gathered, 0);
  const auto spread = make_scan<Place::centers, Downward>(
      "diffuse_z downward", SpreadDownward{},
      zip(face_of_cell<Side::top>(values), column.spreading, lift_real<G>(added), x, column.masses),
      apply_at_points<SpreadDownward>(value_outside<Top>(upper),
                                      at_end<Side::top>(part_at<int>(gathered, 2))));
  const auto result = apply_at_points<ChooseRounding>(at_end<Side::bottom>(part_at<bool>(spread, 2)),
                                                      part_at<Real>(spread, 0), part_at<Real>(spread, 1));
  if constexpr (!WithBudget) {
    return pack(result);
  } else {
    const auto through_top = [&] {
      if constexpr (Top::open) {
        return amount_in_column(
            x, apply_at_points<CrossTop>(at_end<Side::top>(column.bodies), at_end<Side::top>(values), upper,
                                         lift_real<G>(given_bottom)));
      } else {
        return amount_in_column(x, given_top);
      }
    }();
    if constexpr (Bottom::open) {
      const auto cells = zip(face_of_cell<Side::bottom>(values), x, column.masses, column.gathering);
      return pack(
          result,
          make_scan<Place::surface, Downward>("amount through the bottom", CrossCell{}, cells, through_top),
          through_top);
    } else {
      return pack(result, amount_in_column(x, given_bottom), through_top);
    }
  }
}

}  // namespace fuse::detail
