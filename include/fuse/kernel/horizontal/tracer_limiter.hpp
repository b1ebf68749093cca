// The stages of `neighbor_bounds` and `limit_tracer`.
#pragma once

#include <cmath>

#include <fuse/kernel/horizontal/group_stage.hpp>
#include <fuse/values/binary_scale.hpp>
#include <fuse/values/nan_rules.hpp>

namespace fuse::detail {

template <class Real>
struct Interval {
  Real low;
  Real high;
};

/// The least of the first input and the greatest of the second, over the column's fellows. The third is its
/// place among them.
template <class Real, class Leaves>
struct ExtremesStage : StageOver<Leaves, 2> {
  static constexpr int cost = 40;

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    const PackedPair place = pair_in(frame, 2);
    Real *least = frame.template slot_of<Real, false>(3), *greatest = frame.template slot_of<Real, false>(4);
    frame.group_barrier();
    FUSE_DETAIL_KEEP_LOOP
    for (int fellow = 0; fellow < place.second(); ++fellow) {
      const Real* low = frame.template of_peer<Real>(fellow - place.first(), 0);
      const Real* high = frame.template of_peer<Real>(fellow - place.first(), 1);
      for_each_point<LevelsOf<Leaves, Real>>(frame, [&](auto /*cursor*/, int k) FUSE_DETAIL_FORCE_INLINE {
        least[k] = fellow == 0 ? low[k] : min_or_nan(least[k], low[k]);
        greatest[k] = fellow == 0 ? high[k] : max_or_nan(greatest[k], high[k]);
      });
    }
    frame.group_barrier();
  }
};

/// The closest mixing ratios that lie within the bounds and keep the mass are clamp(q + shift), with one
/// shift for the element. The inputs are q, the node's mass of air, the bounds, and the node's place.
template <class Real, class Leaves>
struct LimiterStage : StageOver<Leaves, 1> {
  static constexpr int cost = 100;

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    const PackedPair place = pair_in(frame, 4);
    frame.group_barrier();
    for_each_point<LevelsOf<Leaves, Real, Visits::once>>(
        frame, [&](auto /*cursor*/, int k) FUSE_DETAIL_FORCE_INLINE {
          // One node works for all, on a warp's worth of levels.
          if (k / 32 % place.second() == place.first()) limit(frame, -place.first(), place.second(), k);
        });
    frame.group_barrier();
  }

 private:
  FUSE_HD static Real clamped(Real x, Interval<Real> bounds) {
    return x < bounds.low ? bounds.low : (x > bounds.high ? bounds.high : x);
  }

  template <class Frame>
  FUSE_HD static void limit(const Frame& frame, int first, int count, int k) {
    const auto at = [&](int node, int slot) FUSE_DETAIL_FORCE_INLINE {
      return frame.template of_peer<Real>(first + node, slot) + k;
    };
    Interval<Real> bounds{*at(0, 2), *at(0, 3)};
    Real most_air = 0, most_tracer = 0;
    bool positive = true;
    for (int node = 0; node < count; ++node) {
      positive = positive && !(*at(node, 1) <= 0);
      most_air = fuse::max(most_air, *at(node, 1));
      most_tracer = fuse::max(most_tracer, fuse::abs(*at(node, 0)));
      bounds = {min_or_nan(bounds.low, *at(node, 2)), max_or_nan(bounds.high, *at(node, 3))};
    }
    if (!positive) {
      for (int node = 0; node < count; ++node) *at(node, 5) = *at(node, 0);
      return;
    }
    // Only the ratios of the nodes' air matter. In this unit both air and tracer are far from the ends of the
    // range of numbers.
    const Real unit = power_of_two<Real>(-exponent_of(most_air) - exponent_of(most_tracer) / 2);
    const auto air_at = [&](int node) FUSE_DETAIL_FORCE_INLINE { return unit * *at(node, 1); };
    Real air = 0, tracer = 0;
    for (int node = 0; node < count; ++node) {
      air += air_at(node);
      tracer += air_at(node) * *at(node, 0);
    }
    const Real mean = tracer / air;
    if (!fuse::is_finite(mean) || std::isnan(bounds.low) || std::isnan(bounds.high)) {
      for (int node = 0; node < count; ++node) *at(node, 5) = missing_value<Real>();
      return;
    }
    // Mass comes first: bounds that leave out the element's mean are widened.
    bounds = {mean < bounds.low ? mean : bounds.low, mean > bounds.high ? mean : bounds.high};

    // Each pass pins at least one more node to a bound, since it learns on which side the shift lies.
    unsigned long long pinned = 0;
    Real shift = 0, owed = 0;
    for (int pass = 0; pass <= count; ++pass) {
      Real excess = 0;
      for (int node = 0; node < count; ++node) {
        const Real moved = *at(node, 0) + shift;
        if ((pinned >> node & 1) == 0) excess += air_at(node) * (clamped(moved, bounds) - moved);
      }
      if (!(excess < 0 || excess > 0)) break;
      Real free_air = 0;
      for (int node = 0; node < count; ++node) {
        if ((pinned >> node & 1) != 0) continue;
        const Real q = *at(node, 0), bound = excess > 0 ? bounds.low : bounds.high;
        if (excess > 0 ? q + shift <= bound : q + shift >= bound) {
          pinned |= 1ULL << node;
          owed += air_at(node) * (q - bound);
          *at(node, 5) = bound;
        } else {
          free_air += air_at(node);
        }
      }
      if (free_air > 0) shift = owed / free_air;
    }
    for (int node = 0; node < count; ++node) {
      if ((pinned >> node & 1) == 0) *at(node, 5) = clamped(*at(node, 0) + shift, bounds);
    }
  }
};

}  // namespace fuse::detail
