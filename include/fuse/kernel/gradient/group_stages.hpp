// The derivatives of the stages of `neighbor_bounds` and `limit_tracer`. Where several nodes hold an extreme,
// they count for equal parts of it.
#pragma once

#include <cmath>

#include <fuse/kernel/horizontal/tracer_limiter.hpp>

namespace fuse::detail {

/// The inputs are the values, their extreme, the changes of the values or the sensitivities of the extreme,
/// and the pair of the column's place in its group and the group's size.
template <bool Reverse, class Real, class Leaves>
struct ExtremeDerivative : StageOver<Leaves, 1> {
  static constexpr int cost = 60;
  static constexpr StageForm form = StageForm::levels;

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    const PackedPair place = pair_in(frame, 3);
    frame.group_barrier();
    for_each_point<LevelsOf<Leaves, Real>>(frame, [&](auto /*cursor*/, int k) FUSE_DETAIL_FORCE_INLINE {
      const auto at = [&](int peer, int slot) FUSE_DETAIL_FORCE_INLINE {
        return frame.template of_peer<Real>(peer - place.first(), slot)[k];
      };
      Real sum = 0, holders = 0;
      FUSE_DETAIL_KEEP_LOOP
      for (int peer = 0; peer < place.second(); ++peer) {
        const bool holds = at(peer, 0) == at(peer, 1);
        holders += holds ? 1 : 0;
        sum += Reverse || holds ? at(peer, 2) : 0;
      }
      // An extreme that is NaN has no holder, and its derivatives are NaN too.
      const bool counts = holders == 0 || !Reverse || at(place.first(), 0) == at(place.first(), 1);
      const bool idle = Reverse && sum == 0;
      frame.template slot_of<Real, false>(4)[k] =
          !counts || idle ? 0 : (holders == 0 ? Real(NAN) : sum / holders);
    });
    frame.group_barrier();
  }
};

/// The inputs are the first four of `LimiterStage`, and its result. Then come the changes of those four, or
/// the sensitivity of the result, and last the pair of the node's place and the number of nodes.
///
/// A node is *pinned* to a bound, or *free*, and then has moved by the common shift. The shift keeps the
/// element's mass. If no node is free, or the mean lies outside the bounds, every node takes the mean.
template <bool Reverse, class Real, class Leaves>
struct LimiterDerivative : StageOver<Leaves, Reverse ? 4 : 1> {
  static constexpr int cost = 400;
  static constexpr StageForm form = StageForm::levels;

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    const PackedPair place = pair_in(frame, Leaves::slots - 1);
    frame.group_barrier();
    for_each_point<LevelsOf<Leaves, Real, Visits::once>>(
        frame, [&](auto /*cursor*/, int k) FUSE_DETAIL_FORCE_INLINE {
          const auto at = [&](int node, int slot) FUSE_DETAIL_FORCE_INLINE {
            return frame.template of_peer<Real>(node - place.first(), slot)[k];
          };
          const auto put = [&](int output, Real value) FUSE_DETAIL_FORCE_INLINE {
            frame.template slot_of<Real, false>(Leaves::slots + output)[k] = value;
          };
          const Element element(at, place.second());
          if constexpr (Reverse) {
            pull(element, at, put, place);
          } else {
            put(0, change(element, at, place));
          }
        });
    frame.group_barrier();
  }

 private:
  static constexpr int q_slot = 0, air_slot = 1, low_slot = 2, high_slot = 3, result_slot = 4, given_slot = 5;

  /// What decides a node's result. A node that is `kept` lies in an element that the limiter leaves alone.
  enum Kind : int { free, at_low, at_high, at_mean, kept };

  struct Element {
    Interval<Real> bounds;
    Real most_air = 0;
    /// These are in units of `most_air`.
    Real free_air = 0, low_air = 0, high_air = 0, air = 0;
    Real low_holders = 0, high_holders = 0;
    bool untouched = true, flat = false;

    template <class At>
    FUSE_HD Element(const At& at, int count) : bounds{at(0, low_slot), at(0, high_slot)} {
      bool has_air = true;
      FUSE_DETAIL_KEEP_LOOP
      for (int node = 0; node < count; ++node) {
        has_air = has_air && at(node, air_slot) > 0;
        bounds = {fuse::min(bounds.low, at(node, low_slot)), fuse::max(bounds.high, at(node, high_slot))};
        most_air = fuse::max(most_air, at(node, air_slot));
        untouched = untouched && at(node, result_slot) == at(node, q_slot);
      }
      // Bounds that leave no room give every node the mean, even if all have it already.
      flat = has_air && bounds.low >= bounds.high;
      untouched = untouched && !flat;
      FUSE_DETAIL_KEEP_LOOP
      for (int node = 0; node < count; ++node) {
        const Kind kind = kind_of(at, node);
        (kind == at_low ? low_air : (kind == at_high ? high_air : free_air)) += air_of(at, node);
        low_holders += at(node, low_slot) == bounds.low ? 1 : 0;
        high_holders += at(node, high_slot) == bounds.high ? 1 : 0;
      }
      air = free_air + low_air + high_air;
      flat = flat || free_air == 0 || at(0, result_slot) < bounds.low || at(0, result_slot) > bounds.high;
    }

    template <class At>
    [[nodiscard]] FUSE_HD Real air_of(const At& at, int node) const {
      return at(node, air_slot) / most_air;
    }

    template <class At>
    [[nodiscard]] FUSE_HD Kind kind_of(const At& at, int node) const {
      if (untouched || flat) return untouched ? kept : at_mean;
      const Real result = at(node, result_slot);
      return result == at(node, q_slot)
                 ? free
                 : (result <= bounds.low ? at_low : (result >= bounds.high ? at_high : free));
    }

    /// The derivatives of the shift, or of the mean, by a node's mixing ratio and by its air.
    template <class At>
    [[nodiscard]] FUSE_HD Interval<Real> shift_by(const At& at, int node) const {
      const Real moved = flat ? air : free_air;
      return {kind_of(at, node) == free ? 0 : air_of(at, node) / moved,
              (at(node, q_slot) - at(node, result_slot)) / moved / most_air};
    }

    /// The derivatives of the two bounds by a node's own.
    template <class At>
    [[nodiscard]] FUSE_HD Interval<Real> bounds_by(const At& at, int node) const {
      return {at(node, low_slot) == bounds.low ? 1 / low_holders : 0,
              at(node, high_slot) == bounds.high ? 1 / high_holders : 0};
    }

    [[nodiscard]] FUSE_HD Interval<Real> shift_by_bounds() const {
      return {flat ? 0 : -low_air / free_air, flat ? 0 : -high_air / free_air};
    }
  };

  template <class At>
  FUSE_HD static Real change(const Element& element, const At& at, PackedPair place) {
    const Kind kind = element.kind_of(at, place.first());
    if (kind == kept) return at(place.first(), given_slot + q_slot);
    Real shift = 0, low = 0, high = 0;
    FUSE_DETAIL_KEEP_LOOP
    for (int node = 0; node < place.second(); ++node) {
      const auto [by_q, by_air] = element.shift_by(at, node);
      const auto [by_low, by_high] = element.bounds_by(at, node);
      shift += by_q * at(node, given_slot + q_slot) + by_air * at(node, given_slot + air_slot);
      low += by_low * at(node, given_slot + low_slot);
      high += by_high * at(node, given_slot + high_slot);
    }
    shift += element.shift_by_bounds().low * low + element.shift_by_bounds().high * high;
    if (kind == at_low || kind == at_high) return kind == at_low ? low : high;
    return kind == free ? at(place.first(), given_slot + q_slot) + shift : shift;
  }

  template <class At, class Put>
  FUSE_HD static void pull(const Element& element, const At& at, const Put& put, PackedPair place) {
    Real shift = 0, low = 0, high = 0;
    FUSE_DETAIL_KEEP_LOOP
    for (int node = 0; node < place.second(); ++node) {
      const Kind kind = element.kind_of(at, node);
      if (kind != kept) (kind == at_low ? low : (kind == at_high ? high : shift)) += at(node, given_slot);
    }
    const Kind kind = element.kind_of(at, place.first());
    const auto [by_q, by_air] = element.shift_by(at, place.first());
    const auto [by_low, by_high] = element.bounds_by(at, place.first());
    put(q_slot,
        wiping_product(by_q, shift) + (kind == free || kind == kept ? at(place.first(), given_slot) : 0));
    put(air_slot, wiping_product(by_air, shift));
    put(low_slot, wiping_product(by_low, low + wiping_product(element.shift_by_bounds().low, shift)));
    put(high_slot, wiping_product(by_high, high + wiping_product(element.shift_by_bounds().high, shift)));
  }
};

}  // namespace fuse::detail
