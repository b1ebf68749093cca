// Builds the system that a step of implicit diffusion solves, from the old values x to the new values y:
//
//   mass[k] (y[k] - x[k]) = link[k+1] (y[k+1] - y[k]) - link[k] (y[k] - y[k-1])
//
// A cell's *mass* is its density times its thickness. A face's *link* is the time step times the diffusivity,
// over the distance between the centres. Both are per unit area of ground. Beyond an end, y is the value
// outside, and a closed end has a link of zero. A mass may be zero, and a link zero or infinite.
// Thicknesses and distances are differences of height or of pressure, as the `Measure` says.
#pragma once

#include <type_traits>

#include <fuse/expr/records.hpp>
#include <fuse/grid/number_text.hpp>
#include <fuse/kernel/linear/diffusion_system.hpp>
#include <fuse/ops/column/integral.hpp>
#include <fuse/ops/geometry/pressure.hpp>
#include <fuse/ops/linear/diffusion_conditions.hpp>
#include <fuse/ops/vertical/boundary.hpp>

namespace fuse::detail {

/// Stores `value` in a stage. Where `sound` is false the value becomes NaN, and the message `failure` is
/// reported.
template <class X, class Sound>
auto value_or_failure(const X& value, const Sound& sound, const char* name, const char* failure) {
  const auto judged = apply_at_points<JudgeValue>(value, sound);
  using Tree = typename decltype(judged)::Tree;
  return part_at<typename X::Value>(
      add_stage<MapStage<Tree>, decltype(read_of<Tree>(type_of<typename Tree::Value>))>(
          judged, StageReason::helper, name, failure),
      0);
}

/// A diffusivity, density, conductance or step as an expression on `grid`. A number is checked at once.
template <bool MayBeInfinite, class G, class X>
auto diffusion_coefficient(const G& grid, const X& x, [[maybe_unused]] const char* name) {
  using Real = typename G::Real;
  if constexpr (Number<X>) {
    const HeldExceptions held;  // Comparing a NaN would trap.
    const volatile auto number = static_cast<double>(x);
    if (!(number >= 0) || !(MayBeInfinite || is_finite(static_cast<Real>(number)))) {
      refuse({"diffuse_z: the ", name, " must be ", MayBeInfinite ? "" : "finite and ", "at least 0, but is ",
              number_text(static_cast<double>(x))});
    }
  }
  const auto lifted = lift_real<G>(x);
  static_assert(std::is_same_v<typename decltype(lifted)::Value, Real>,
                "fuse::diffuse_z: the diffusivity, the density, the step and a conductance are real scalars, "
                "and cannot be differentiated");
  // Joining the value with a zero on the grid gives a plain number that grid, and refuses a field of another
  // grid.
  return assemble<typename decltype(lifted)::Tree>(lifted,
                                                   zero_on<Real, Place::anywhere, G>(Access::inside(grid)));
}

template <class G, class Step>
auto diffusion_step(const G& grid, const Step& step) {
  const auto dt = diffusion_coefficient<false>(grid, step, "step");
  static_assert(!has_levels<decltype(dt)::Tree::place>,
                "fuse::diffuse_z: the step is a number, a parameter or a surface value");
  if constexpr (Number<Step>) {
    return dt;
  } else {
    return value_or_failure(dt, dt >= 0 && is_finite(dt), "step",
                            "diffuse_z: the step is negative or not finite");
  }
}

/// Evaluates `term(metric)` with the thicknesses that the grid stores. Unlike those of a derived grid, they
/// are never zero.
template <Place P, class G, class Function>
auto of_stored_metric(const G& grid, const Function& term) {
  using Underlying = Grid<typename G::Real, typename TraitsOf<G>::Stored, typename G::Order>;
  const auto stored = term(metric_at<P>(Access::make<Underlying>(Access::inside(grid))));
  return Expr<G, typename decltype(stored)::Tree>(stored.capture);
}

template <Measure M, class G, class L>
auto thickness_in(const G& grid, L location) {
  if constexpr (M == Measure::pressure) {
    return pressure_thickness(grid, location);
  } else {
    return thickness(grid, location);
  }
}

/// `x` times the column's horizontal area at `P`, over that at the ground. In pressure, a column neither
/// widens nor tilts.
template <Measure M, Place P, class G, class X>
auto times_widening([[maybe_unused]] const G& grid, const X& x) {
  if constexpr (M == Measure::height && is_stored_as<G, PerPoint>) {
    const auto area = [](const auto& metric) { return metric.jacobian() / metric.thickness(); };
    return x * (of_stored_metric<P>(grid, area) / at_bottom(of_stored_metric<Place::faces>(grid, area)));
  } else if constexpr (M == Measure::height && is_stored_as<G, Deep>) {
    return x * area_over_ground<P>(grid);
  } else {
    return x;
  }
}

/// `x` times g33 dz^2 at the faces, which is 1 plus the square of their slope.
template <Measure M, class G, class X>
auto times_tilt([[maybe_unused]] const G& grid, const X& x) {
  if constexpr (M == Measure::height && (is_stored_as<G, Terrain> || is_stored_as<G, PerPoint>)) {
    return x * of_stored_metric<Place::faces>(grid, [](const auto& metric) {
             return metric.template raising<3, 3>() * square(metric.thickness());
           });
  } else if constexpr (M == Measure::height && is_stored_as<G, Deep>) {
    return x * metric_at<Place::faces>(grid).tilt();
  } else {
    return x;
  }
}

/// The *exposure* of an end: the time step times the relative area there. It turns a flux into the amount
/// that crosses the end in a step.
template <Measure M, Side S, class G, class Step>
auto exposure_at(const G& grid, const Step& dt) {
  return at_end<S>(times_widening<M, Place::faces>(grid, dt));
}

template <Measure M, class G, class Density>
auto cell_masses(const G& grid, const Density& density) {
  const auto rho = staged_if_costly<2>(
      placed<Place::centers, G>(diffusion_coefficient<false>(grid, density, "density")), "density");
  const auto mass = rho * times_widening<M, Place::centers>(grid, thickness_in<M>(grid, centers));
  return value_or_failure(mass, apply_at_points<IsSoundMass>(rho, mass), "masses",
                          "diffuse_z: a density or thickness is negative, NaN or too large");
}

/// Replaces the diffusivity at an end face by zero, unless the condition there needs it. Only a condition on
/// the value at that face does.
template <Side S, class End, class X>
auto unless_unused(const X& diffusivity) {
  if constexpr (End::law == EndLaw::value || End::law == EndLaw::robin) {
    return diffusivity;
  } else {
    return set_end<S>("diffuse_z", diffusivity, zero);
  }
}

/// The link between an end cell and the value outside. `links` takes a whole cell as the distance at an end
/// face, which lies only half a cell from the centre, so it is doubled.
template <Measure M, Side S, class G, class Links, class Diffusivity, class Step, class End>
auto end_link([[maybe_unused]] const G& grid, [[maybe_unused]] const Links& links,
              [[maybe_unused]] const Diffusivity& K, [[maybe_unused]] const Step& dt,
              [[maybe_unused]] const End& end) {
  if constexpr (!End::open) {
    return zero;
  } else if constexpr (End::law == EndLaw::value) {
    return apply_at_points<ScaleLink>(lift_real<G>(2), at_end<S>(links));
  } else {
    const auto conductance = staged_if_costly<2>(
        at_end<S>(diffusion_coefficient<true>(grid, end.conductance, "conductance")), "conductance");
    const auto link_of = [&](const auto& whole) {
      return value_or_failure(apply_at_points<ScaleLink>(exposure_at<M, S>(grid, dt), whole),
                              conductance >= 0, "exchange", "diffuse_z: a conductance is negative or NaN");
    };
    if constexpr (End::law == EndLaw::exchange) {
      return link_of(apply_at_points<AsLink>(conductance));
    } else {
      // The step comes last, which keeps the gradient by it right where it is zero.
      const auto half_cell =
          apply_at_points<LinkCells>(K, times_tilt<M>(grid, lift_real<G>(2)), thickness_in<M>(grid, faces));
      return link_of(
          apply_at_points<JoinInSeries>(apply_at_points<AsLink>(conductance), at_end<S>(half_cell)));
    }
  }
}

/// The links at all faces, with the conditions at both ends.
template <Measure M, class G, class Diffusivity, class Step, class Bottom, class Top>
auto face_links(const G& grid, const Diffusivity& diffusivity, const Step& dt, const Bottom& below,
                const Top& above) {
  const auto given = placed<Place::faces, G>(diffusion_coefficient<true>(grid, diffusivity, "diffusivity"));
  const auto used = unless_unused<Side::top, Top>(unless_unused<Side::bottom, Bottom>(given));
  check_defined<typename decltype(used)::Tree>();
  const auto K = staged_if_costly<2>(used, "diffusivity");
  const auto exposure = times_tilt<M>(grid, times_widening<M, Place::faces>(grid, dt));
  const auto links = value_or_failure(apply_at_points<LinkCells>(K, exposure, thickness_in<M>(grid, faces)),
                                      K >= 0, "links", "diffuse_z: a diffusivity is negative or NaN");
  if constexpr (Bottom::open || Top::open) {
    const auto lower =
        set_end<Side::bottom>("diffuse_z", links, end_link<M, Side::bottom>(grid, links, K, dt, below));
    return staged(set_end<Side::top>("diffuse_z", lower, end_link<M, Side::top>(grid, links, K, dt, above)),
                  StageReason::helper, "links with ends");
  } else {
    return links;
  }
}

}  // namespace fuse::detail
