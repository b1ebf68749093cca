// The quasi-monotone limiter of Guba, Taylor and St-Cyr (2014), and the bounds that it keeps.
#pragma once

#include <fuse/expr/records.hpp>
#include <fuse/kernel/horizontal/tracer_limiter.hpp>
#include <fuse/ops/horizontal/group_stage.hpp>
#include <fuse/ops/horizontal/spectral.hpp>

namespace fuse {

/// The bounds of a mixing ratio. Each is a number or an expression.
template <class Lowest, class Highest>
struct Bounds {
  Lowest lowest;
  Highest highest;
};
template <class Lowest, class Highest>
Bounds(Lowest, Highest) -> Bounds<Lowest, Highest>;

namespace detail {

/// Leaves open only each stage's `Leaves`, which `add_group_stage` fills in.
template <class Real>
struct LimiterStages {
  template <class Leaves>
  using Extremes = ExtremesStage<Real, Leaves>;
  template <class Leaves>
  using Limiter = LimiterStage<Real, Leaves>;
};

/// The least of `low` and the greatest of `high`, over each element or else over the copies of each node.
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

/// Gives the tracer density nearest to `rho_q` that keeps the mass in each level of each element, and whose
/// mixing ratio lies within the widest bounds of that element's nodes. A level of an element is left as it is
/// unless `rho` is positive at all its nodes. It becomes NaN throughout if it holds a NaN, or if its bounds
/// do.
template <Expression Mass, Expression Density, Operand Lowest, Operand Highest>
[[nodiscard]] auto limit_tracer(const Mass& rho_q, const Density& rho,
                                const Bounds<Lowest, Highest>& bounds) {
  using G = typename Mass::Grid;
  using Real = typename G::Real;
  constexpr detail::Place place = detail::place_of<Mass>;
  static_assert(detail::RealScalar<typename Mass::Value>, "fuse::limit_tracer takes a scalar");
  const G grid = rho_q.grid();
  const detail::Connectivity& mesh = detail::Connectivity::of(*detail::Access::inside(grid), "limit_tracer");
  // Gives each input a value at every point of `place`, and a grid even if it is a plain number.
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
  return detail::apply_at_points<detail::LimitedMass>(detail::lift_real<G>(mass), detail::lift_real<G>(air),
                                                      q, limited);
}

}  // namespace fuse
