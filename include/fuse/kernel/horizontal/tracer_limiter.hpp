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

/// Gives the least of the first input and the greatest of the second, over the nodes of an element or the
/// copies of a node. The third input is the pair of the column's place among those and their number.
template <class Real, class Leaves>
struct ExtremesStage : StageOver<Leaves, 2> {
  static constexpr int cost = 40;
  static constexpr StageForm form = StageForm::levels;

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    const PackedPair place = pair_in(frame, 2);
    const auto least = frame.template slot_of<Real, false>(3),
               greatest = frame.template slot_of<Real, false>(4);
    frame.group_barrier();
    FUSE_DETAIL_KEEP_LOOP
    for (int peer = 0; peer < place.second(); ++peer) {
      const Real* low = frame.template of_peer<Real>(peer - place.first(), 0);
      const Real* high = frame.template of_peer<Real>(peer - place.first(), 1);
      for_each_point<LevelsOf<Leaves, Real>>(frame, [&](auto /*cursor*/, int k) FUSE_DETAIL_FORCE_INLINE {
        least[k] = peer == 0 ? low[k] : min_or_nan(least[k], low[k]);
        greatest[k] = peer == 0 ? high[k] : max_or_nan(greatest[k], high[k]);
      });
    }
    frame.group_barrier();
  }
};

/// Limits the mixing ratio q in each level of an element. The closest mixing ratios that lie within the
/// bounds and keep the mass are clamp(q + shift), with one shift for all the nodes. The inputs are q, the
/// node's mass of air, the two bounds, and the pair of the node's place in the element and the number of
/// nodes.
template <class Real, class Leaves>
struct LimiterStage : StageOver<Leaves, 1> {
  static constexpr int cost = 100;

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    const PackedPair place = pair_in(frame, place_slot);
    frame.group_barrier();
    using Levels = LevelsOf<Leaves, Real, Visits::once>;
    for_each_point<Levels>(frame, [&](auto /*cursor*/, int k) FUSE_DETAIL_FORCE_INLINE {
      if (k / levels_per_node % place.second() == place.first())
        limit(frame, -place.first(), place.second(), k);
    });
    frame.group_barrier();
  }

 private:
  /// One node limits a level for the whole element. The nodes take turns, each with enough levels to fill a
  /// GPU's warp.
  static constexpr int levels_per_node = 32;

  /// The slots of the inputs and of the output.
  static constexpr int q_slot = 0, air_slot = 1, low_slot = 2, high_slot = 3, place_slot = 4, result_slot = 5;

  FUSE_HD static Real clamped(Real x, Interval<Real> bounds) {
    return x < bounds.low ? bounds.low : (x > bounds.high ? bounds.high : x);
  }

  /// Limits level k at all `count` nodes, of which the first lies `first` places from this column.
  template <class Frame>
  FUSE_HD static void limit(const Frame& frame, int first, int count, int k) {
    const auto at = [&](int node, int slot) FUSE_DETAIL_FORCE_INLINE {
      return frame.template of_peer<Real>(first + node, slot) + k;
    };
    Interval<Real> bounds{*at(0, low_slot), *at(0, high_slot)};
    Real most_air = 0, most_tracer = 0;
    bool positive = true;
    for (int node = 0; node < count; ++node) {
      positive = positive && !(*at(node, air_slot) <= 0);
      most_air = fuse::max(most_air, *at(node, air_slot));
      most_tracer = fuse::max(most_tracer, fuse::abs(*at(node, q_slot)));
      bounds = {min_or_nan(bounds.low, *at(node, low_slot)), max_or_nan(bounds.high, *at(node, high_slot))};
    }
    if (!positive) {
      for (int node = 0; node < count; ++node) *at(node, result_slot) = *at(node, q_slot);
      return;
    }
    // Only the ratios between the nodes' masses of air matter. This scale keeps the masses of both air and
    // tracer far from overflow and underflow.
    const Real scale = power_of_two<Real>(-exponent_of(most_air) - exponent_of(most_tracer) / 2);
    const auto air_at = [&](int node) FUSE_DETAIL_FORCE_INLINE { return scale * *at(node, air_slot); };
    Real air = 0, tracer = 0;
    for (int node = 0; node < count; ++node) {
      air += air_at(node);
      tracer += air_at(node) * *at(node, q_slot);
    }
    const Real mean = tracer / air;
    if (!fuse::is_finite(mean) || std::isnan(bounds.low) || std::isnan(bounds.high)) {
      for (int node = 0; node < count; ++node) *at(node, result_slot) = missing_value<Real>();
      return;
    }
    // Mass comes first: bounds that leave out the element's mean are widened.
    bounds = {mean < bounds.low ? mean : bounds.low, mean > bounds.high ? mean : bounds.high};

    // The sign of `excess` tells on which side the true shift lies, so each attempt pins at least one more
    // node to a bound. `pinned` has a bit for each node, and `owed` is the tracer that the pinned nodes gave
    // up.
    unsigned long long pinned = 0;
    Real shift = 0, owed = 0;
    for (int attempt = 0; attempt <= count; ++attempt) {
      Real excess = 0;
      for (int node = 0; node < count; ++node) {
        const Real moved = *at(node, q_slot) + shift;
        if ((pinned >> node & 1) == 0) excess += air_at(node) * (clamped(moved, bounds) - moved);
      }
      if (!(excess < 0 || excess > 0)) break;
      Real free_air = 0;
      for (int node = 0; node < count; ++node) {
        if ((pinned >> node & 1) != 0) continue;
        const Real q = *at(node, q_slot), bound = excess > 0 ? bounds.low : bounds.high;
        if (excess > 0 ? q + shift <= bound : q + shift >= bound) {
          pinned |= 1ULL << node;
          owed += air_at(node) * (q - bound);
          *at(node, result_slot) = bound;
        } else {
          free_air += air_at(node);
        }
      }
      if (free_air > 0) shift = owed / free_air;
    }
    for (int node = 0; node < count; ++node) {
      if ((pinned >> node & 1) == 0) *at(node, result_slot) = clamped(*at(node, q_slot) + shift, bounds);
    }
  }
};

/// Turns a limited mixing ratio back into a mass. One that has not moved keeps the bits of its mass, but its
/// slopes are still those of the limiter.
struct LimitedMass {
  static constexpr int cost = 3;
  template <class T>
  FUSE_HD T operator()(T mass, T air, T q, T limited) const {
    return fuse::where((limited == q && !is_dual<T>) || air == 0, mass, air * limited);
  }
};

}  // namespace fuse::detail
