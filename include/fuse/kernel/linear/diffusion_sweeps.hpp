// The rules of one scalar's two sweeps in implicit diffusion, and of its budget.
// ops/linear/diffusion_elimination.hpp gives the formulas. The sweeps carry `Compensated` numbers, which keep
// what rounding takes from a value.
#pragma once

#include <cstdint>

#include <fuse/kernel/geometry/level.hpp>
#include <fuse/kernel/linear/diffusion_elimination.hpp>
#include <fuse/kernel/tree.hpp>
#include <fuse/values/nan_rules.hpp>
#include <fuse/values/weighted_mean.hpp>

namespace fuse::detail {

/// One field's value of the body below a face, and a hash of the field's values in the cells of that body.
template <class T>
struct BodyValue {
  Compensated<T> value;
  int hash;
};

/// The rule of the upward sweep, in which each cell joins the body below it.
struct GatherUpward {
  static constexpr int cost = 0;
  /// Starts the sweep from the value below the column.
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

/// A cell's result, rounded in two ways. `changed` says whether the unbiased result differs from the old
/// value in this cell or any above it.
template <class T>
struct TwoRoundings {
  T unbiased;
  T nearest;
  bool changed;
};

/// The rule of the downward sweep, which finds each cell's result. `added` is what the given fluxes add to
/// it.
///
/// Rounding to nearest would drop, step after step, what a thick cell gains below its last digit, and keep
/// what its thin neighbours lose. So results are rounded up or down by a hash of the column's values, with
/// odds that leave no such drift.
struct SpreadDownward {
  static constexpr int cost = 0;
  template <class T>
  struct Carried {
    static constexpr bool storable = true;
    Compensated<T> value;
    T unbiased;
    int hash;
    int changed;
  };

  /// Starts the sweep from the value above the column, and the hash of the whole column. The other three
  /// operands are there for a gradient to find.
  template <class T>
  FUSE_HD Carried<T> operator()(T outside, int hash, T /*bottom_link*/, T /*given_bottom*/,
                                T /*given_top*/) const {
    return {{outside, 0}, outside, hash, 0};
  }
  template <class T>
  FUSE_HD Carried<T> operator()(Carried<T> above, Compensated<T> body, MeanShares<T> shares, T added, T x,
                                T mass) const {
    const Compensated<T> value = weighted_mean(body, above.value, shares, added);
    const std::uint32_t hash = stirred(static_cast<std::uint32_t>(above.hash), 1);
    const T unbiased = rounded_without_bias(value, hash);
    return {value, unbiased, static_cast<int>(hash),
            above.changed | static_cast<int>((mass > 0) & (unbiased != x))};
  }
  template <class T>
  [[nodiscard]] FUSE_HD TwoRoundings<T> output(Carried<T> state) const {
    return {state.unbiased, state.value.nearest, state.changed != 0};
  }
};

/// Takes the unbiased result, unless that changes no cell of the column. Such a column would have the same
/// hash in the next step, and so would stay as it is for ever. It is rounded to nearest instead.
struct ChooseRounding {
  static constexpr int cost = 1;
  template <class T>
  FUSE_HD T operator()(bool changed, T unbiased, T nearest) const {
    return fuse::where(changed, unbiased, nearest);
  }
};

/// The upward amount through an open top, from the body of the whole column. It includes what arrives there
/// of a given flux through the bottom.
struct CrossTop {
  static constexpr int cost = 6;
  template <class T>
  FUSE_HD T operator()(BodyBelow<T> body, Compensated<T> value, T outside, T through_bottom) const {
    const T excess = difference_of(value, Compensated<T>{outside, 0});
    return product_of_weights(body.weight, excess) + body.passed * through_bottom;
  }
};

/// The share of the amount through the face above a cell that also passes the face below it.
template <class T>
FUSE_HD T share_from_below(T mass, MeanShares<T> shares) {
  return fuse::where((mass == 0) & !shares.other_leads, T(1), shares.of_other());
}

/// Finds the upward amount through the face below a cell from the amount through the face above it. The plain
/// formula, a link times a difference of results, would have no digits left where the link is strong.
struct CrossCell {
  template <class T>
  FUSE_HD T operator()(T above, Compensated<T> below, T x, T mass, MeanShares<T> shares) const {
    const T taken = times_weight(mass, difference_of(below, Compensated<T>{x, 0}));
    return times_weight(share_from_below(mass, shares), above + taken);
  }
};

template <class T>
struct EndAmounts {
  T bottom;
  T top;
};

/// Two zeros, which have the leaves of the downward sweep. In a gradient they stand for what changes in the
/// masses and links do to the amounts through the ends.
template <class Operands, class Start, class Real>
struct EffectOfWeights : PerColumn<Operands, Start> {
  using Value = EndAmounts<Real>;
  static constexpr int cost = 0;
  static constexpr SlotReach reach = reach_at_end<Pointwise<Operands, Start>>();

  template <class C>
  FUSE_HD static Value at(C /*cursor*/, int /*k*/) {
    return {-Real(0), -Real(0)};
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

}  // namespace fuse::detail
