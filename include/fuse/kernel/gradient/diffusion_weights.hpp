// The derivatives of `diffuse_z` by its masses and links. They follow from the equations that it solves,
// since the elimination itself has none where cells have no mass or no resistance.
//
// With y the results and F the upward amounts, a change in a weight acts as a source:
//
//   a mass            puts the amount d mass (x[k] - y[k]) into its cell
//   a finite link     sends the amount d link (y[k-1] - y[k]), or F d log(link), up through its face
//   an infinite link  makes y fall by F d(1 / link) across its face
//
// An upward sweep gathers the sources into an *excess*: the amount that the body below a face sends up beyond
// what it did. If the body's weight is infinite, the excess is the rise in its value instead. On its way, the
// excess gives each cell's mean a *push*, which the downward sweep adds as it does a given flux.
#pragma once

#include <cmath>

#include <fuse/kernel/gradient/diffusion_steps.hpp>

namespace fuse::detail {

/// The weight of the body below a cell, the cell's mass, the link above it, and the downward shares.
template <class T>
struct LinkedCell {
  T below;
  T mass;
  T link;
  MeanShares<T> shares;

  [[nodiscard]] FUSE_HD T weight() const { return below + mass; }
  /// Whether the cell is joined to the value outside the bottom without resistance.
  [[nodiscard]] FUSE_HD bool pinned() const { return below == T(INFINITY); }
  [[nodiscard]] FUSE_HD bool shorted() const { return link == T(INFINITY); }

  /// These four give the push, and the excess above the cell, for an excess or a link's source of 1.
  [[nodiscard]] FUSE_HD T push_by_excess() const {
    const T both = weight() + link;
    return fuse::where(pinned(), shares.of_own(), 1 / fuse::where(both == 0, T(INFINITY), both));
  }
  [[nodiscard]] FUSE_HD T push_by_link() const {
    return fuse::where(shorted(), shares.of_other(), fuse::where(pinned(), T(0), -push_by_excess()));
  }
  [[nodiscard]] FUSE_HD T excess_by_excess() const {
    return fuse::where(pinned(), fuse::where(shorted(), T(1), link), shares.of_other());
  }
  [[nodiscard]] FUSE_HD T excess_by_link() const {
    return fuse::where(shorted(), -fuse::where(pinned(), T(1), weight()), shares.of_own());
  }

  /// These two give the amount through the face below, for one of 1 through the face above, and for an excess
  /// of 1.
  [[nodiscard]] FUSE_HD T crossing_by_crossing() const {
    return share_from_below(mass, shares_of(mass, below));
  }
  [[nodiscard]] FUSE_HD T crossing_by_excess() const {
    return fuse::where(pinned() | (mass == 0), mass, shares_of(mass, below).of_own());
  }
};

/// The sources for a change of 1 in a cell's mass and in the link above it. `bottom_link` is the excess for
/// such a change in the link at the bottom, and has a meaning only in the lowest cell.
template <class T>
struct Sources {
  T mass;
  T link;
  T bottom_link;
};

/// Repeats the downward sweep, whose small differences the rounded results have lost.
struct FindSources {
  static constexpr int cost = 0;
  template <class T>
  struct Carried {
    static constexpr bool storable = true;
    Sources<T> sources;
    Compensated<T> value;
    T outside_bottom;
    /// The amount through the face below, if the cell is pinned.
    T crossing;
    /// The amount that is given for the top, until it meets a weight.
    T arriving;
    /// Whether the cell is linked to nothing that has a weight. Nothing flows to it if a face opens.
    int cut_off;
  };

  template <class T>
  FUSE_HD Carried<T> operator()(T outside_top, T outside_bottom, T given_top) const {
    return {{}, {outside_top, 0}, outside_bottom, 0, given_top, 0};
  }

  /// `risen` is what reaches the cell of the amount that is given for the bottom.
  template <class T>
  FUSE_HD Carried<T> operator()(Carried<T> above, LinkedCell<T> cell, Compensated<T> body, T added, T x,
                                T risen) const {
    const Compensated<T> value = weighted_mean(body, above.value, cell.shares, added);
    const bool weightless = cell.weight() == 0;
    const bool cut_off = weightless & ((cell.link == 0) | (above.cut_off != 0));
    const bool stays_shut = (cell.link == 0) & (weightless | (above.cut_off != 0));
    const T gap = difference_of(body, above.value), fall = times_weight(cell.shares.of_own(), gap) + added;
    const T passes = cell.shares.of_other();
    // Where the link is infinite, the amount through it is known from a side whose weight is not.
    const T crossing = fuse::where(
        cell.pinned(),
        fuse::where(cell.shorted(), above.crossing, times_weight(cell.link, fall) + above.arriving),
        times_weight(passes * cell.weight(), gap) + passes * risen);
    const T lost = source(cell.mass, difference_of({x, 0}, value), cut_off);
    const T crossing_below = crossing - cell.mass * lost;
    const T sent_below = slope_unit(cell.below) * difference_of({above.outside_bottom, 0}, value);
    return {{lost, source(cell.link, fuse::where(cell.link > 1, crossing, fall), stays_shut),
             source(cell.below, fuse::where(cell.pinned(), -crossing_below, sent_below), cut_off)},
            value,
            above.outside_bottom,
            crossing_below,
            fuse::where(weightless, above.arriving, T(0)),
            static_cast<int>(cut_off)};
  }

  template <class T>
  [[nodiscard]] FUSE_HD Sources<T> output(Carried<T> state) const {
    return state.sources;
  }

 private:
  /// A value without weight may be NaN or infinite, and then there is no slope by that weight.
  template <class T>
  FUSE_HD static T source(T weight, T amount, bool idle) {
    return unless_dropped(idle | ((weight == 0) & !fuse::is_finite(amount)), amount);
  }
};

/// The excess at the two faces of a cell, and the cell's push.
template <class T>
struct ExcessOfCell {
  T below;
  T above;
  T push;
};

struct GatherExcess {
  static constexpr int cost = 0;
  template <class T>
  FUSE_HD ExcessOfCell<T> operator()(Sources<T> lowest, T link_change) const {
    return {0, through_slope(link_change, lowest.bottom_link), 0};
  }
  template <class T>
  FUSE_HD ExcessOfCell<T> operator()(ExcessOfCell<T> before, LinkedCell<T> cell, Sources<T> sources,
                                     T mass_change, T link_change) const {
    const T excess = before.above + unless_dropped(cell.pinned(), through_slope(mass_change, sources.mass));
    const T sent = through_slope(link_change, sources.link);
    return {before.above,
            through_slope(excess, cell.excess_by_excess()) + through_slope(sent, cell.excess_by_link()),
            through_slope(excess, cell.push_by_excess()) + through_slope(sent, cell.push_by_link())};
  }
};

/// What `CrossCell` is to the values, this is to the sources.
struct CrossWithExcess {
  static constexpr int cost = 0;
  template <class T>
  FUSE_HD T operator()(T above, LinkedCell<T> cell, Sources<T> sources, T mass_change, T excess) const {
    return through_slope(above - through_slope(mass_change, sources.mass), cell.crossing_by_crossing()) +
           through_slope(excess, cell.crossing_by_excess());
  }
};

/// Reverse mode for `CrossWithExcess`. A cell's `own` part is the sensitivity of the excess below it.
struct PartCrossing {
  static constexpr int cost = 0;
  template <class T>
  FUSE_HD PartedSensitivity<T> operator()(T of_bottom) const {
    return {0, of_bottom};
  }
  template <class T>
  FUSE_HD PartedSensitivity<T> operator()(PartedSensitivity<T> below, LinkedCell<T> cell) const {
    return {through_slope(below.onward, cell.crossing_by_excess()),
            through_slope(below.onward, cell.crossing_by_crossing())};
  }
};

/// Reverse mode for `GatherExcess`. It gives the sensitivities of the weights, in the form of `Sources`.
struct ExcessBack {
  static constexpr int cost = 0;
  template <class T>
  struct Carried {
    static constexpr bool storable = true;
    Sources<T> of_weights;
    T of_excess;
  };

  template <class T>
  FUSE_HD Carried<T> operator()(T of_top) const {
    return {{}, of_top};
  }
  template <class T>
  FUSE_HD Carried<T> operator()(Carried<T> above, LinkedCell<T> cell, Sources<T> sources, T of_push,
                                PartedSensitivity<T> of_crossing) const {
    const T of_excess = through_slope(above.of_excess, cell.excess_by_excess()) +
                        through_slope(of_push, cell.push_by_excess());
    const T of_sent =
        through_slope(above.of_excess, cell.excess_by_link()) + through_slope(of_push, cell.push_by_link());
    const T below = of_excess + of_crossing.own;
    return {{through_slope(unless_dropped(cell.pinned(), of_excess) - of_crossing.onward, sources.mass),
             through_slope(of_sent, sources.link), through_slope(below, sources.bottom_link)},
            below};
  }
  template <class T>
  [[nodiscard]] FUSE_HD Sources<T> output(Carried<T> state) const {
    return state.of_weights;
  }
};

}  // namespace fuse::detail
