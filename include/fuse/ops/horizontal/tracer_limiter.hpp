// The quasi-monotone limiter of Guba, Taylor and St-Cyr (2014), and the bounds that it keeps.
#pragma once

#include <cmath>

#include <fuse/expr/records.hpp>
#include <fuse/ops/horizontal/group_stage.hpp>
#include <fuse/ops/horizontal/spectral.hpp>
#include <fuse/values/binary_scale.hpp>
#include <fuse/values/nan_rules.hpp>

namespace fuse {

/// Of a mixing ratio. Each is a number or an expression.
template <class Lowest, class Highest>
struct Bounds {
  Lowest lowest;
  Highest highest;
};
template <class Lowest, class Highest>
Bounds(Lowest, Highest) -> Bounds<Lowest, Highest>;

namespace detail {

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
    const int place = pair_in(frame, 2);
    Real *least = frame.template slot_of<Real, false>(3), *greatest = frame.template slot_of<Real, false>(4);
    frame.group_barrier();
    FUSE_DETAIL_KEEP_LOOP
    for (int fellow = 0; fellow < second_of(place); ++fellow) {
      const Real* low = frame.template of_peer<Real>(fellow - first_of(place), 0);
      const Real* high = frame.template of_peer<Real>(fellow - first_of(place), 1);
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
    const int place = pair_in(frame, 4);
    frame.group_barrier();
    for_each_point<LevelsOf<Leaves, Real, false>>(frame,
                                                  [&](auto /*cursor*/, int k) FUSE_DETAIL_FORCE_INLINE {
                                                    // One node works for all, on a warp's worth of levels.
                                                    if (k / 32 % second_of(place) == first_of(place))
                                                      limit(frame, -first_of(place), second_of(place), k);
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

template <class Real>
struct LimiterStages {
  template <class Leaves>
  using Extremes = ExtremesStage<Real, Leaves>;
  template <class Leaves>
  using Limiter = LimiterStage<Real, Leaves>;
};

template <class Low, class High>
auto extremes(const Low& low, const High& high, bool of_element) {
  using G = typename Low::Grid;
  using Real = typename G::Real;
  const Connectivity& mesh = Connectivity::of(*Access::inside(low.grid()), "neighbor_bounds");
  const auto leaves = gather(
      low, high, column_value<int>(low.grid(), of_element ? mesh.place_in_element : mesh.place_among_copies));
  const auto both = add_group_stage<LimiterStages<Real>::template Extremes, Interval<Real>>(
      leaves, of_element ? mesh.elements : mesh.shared_nodes, "neighbor_bounds");
  return Bounds{part_at<Real>(both, 0), part_at<Real>(both, 1)};
}

}  // namespace detail

/// At each level, the extremes of `q` over an element and all those that share a node with it; NaN if
/// any of those values is.
template <Expression Q>
[[nodiscard]] auto neighbor_bounds(const Q& q) {
  static_assert(detail::RealScalar<typename Q::Value>, "fuse::neighbor_bounds takes a scalar");
  const auto values = detail::for_peers(q, "operand of neighbor_bounds");
  const auto own = detail::extremes(values, values, true);
  const auto touching = detail::extremes(own.lowest, own.highest, false);
  return detail::extremes(touching.lowest, touching.highest, true);
}

/// The tracer mass per volume nearest to `rho_q` that has the same mass in each level of each element, and a
/// mixing ratio within the widest bounds of its nodes. A level of an element in which `rho` is not positive
/// throughout is left as it is. One that holds a NaN, also in its bounds, becomes NaN throughout.
template <Expression Mass, Expression Density, Operand Lowest, Operand Highest>
[[nodiscard]] auto limit_tracer(const Mass& rho_q, const Density& rho,
                                const Bounds<Lowest, Highest>& bounds) {
  using G = typename Mass::Grid;
  using Real = typename G::Real;
  constexpr detail::Place place = detail::place_of<Mass>;
  static_assert(detail::RealScalar<typename Mass::Value>, "fuse::limit_tracer takes a scalar");
  const G grid = rho_q.grid();
  const detail::Connectivity& mesh = detail::Connectivity::of(*detail::Access::inside(grid), "limit_tracer");
  const auto slots = [&](const auto& x) {
    const auto here = detail::placed<place, G>(detail::lift_real<G>(x));
    const auto nothing = detail::capture_nothing(detail::Access::inside(grid));
    return detail::for_peers(
        decltype(here)(detail::capture_parts({&here.capture, &nothing}, here.capture->cost)),
        "operand of limit_tracer");
  };
  const auto mass = lazy(rho_q);
  const auto air = lazy(rho);
  const auto q = slots(mass / air);
  const auto weight = detail::metric_at<detail::Place::faces>(grid).column(detail::Term::weight);
  const auto leaves =
      detail::gather(q, slots(weight * detail::level_jacobian<place>(grid) * air), slots(bounds.lowest),
                     slots(bounds.highest), detail::column_value<int>(grid, mesh.place_in_element));
  const auto limited = detail::add_group_stage<detail::LimiterStages<Real>::template Limiter, Real>(
      leaves, mesh.elements, "limit_tracer");
  return where(limited == q || air == 0, mass, air * limited);
}

}  // namespace fuse
