// Builds the elimination of the system in diffusion_system.hpp. It never subtracts one weight from another,
// and so loses no digits however stiff the system is.
//
// Seen from face k, all the cells below act as one *body*, which has a weight W[k] and a value V[k]: the
// amount that they send up through the face is W[k] (V[k] - y[k]). At the bottom, W is the link there and V
// the value outside. Going up, each cell joins the body, and the link above it then acts in series with the
// sum:
//
//   V[k+1] = the mean of x[k] and V[k], weighted by mass[k] and W[k]
//   1 / W[k+1] = 1 / (mass[k] + W[k]) + 1 / link[k+1]
//
// Going down, each result follows from the one above it:
//
//   y[k] = the mean of V[k+1] and y[k+1], weighted by mass[k] + W[k] and link[k+1]
//
// The weights do not depend on x. They are found here, once for all fields, so that a field's own sweeps
// (diffusion_sweeps.hpp) never divide.
#pragma once

#include <fuse/kernel/linear/diffusion_elimination.hpp>
#include <fuse/ops/column/scan.hpp>
#include <fuse/ops/column/search.hpp>
#include <fuse/ops/linear/diffusion_system.hpp>

namespace fuse::detail {

template <Side S, class G, class Tree, class Stages>
auto face_of_cell(const Expr<G, Tree, Stages>& x) {
  return assemble<FaceOfCell<S, Tree>>(x);
}

/// What all the fields of one step share. `gathering` holds the shares of the upward means, and `spreading`
/// those of the downward means. An end without a given flux has `zero` for its `Inlet`.
template <class Masses, class Bodies, class Gathering, class Spreading, class BottomLink, class BottomInlet,
          class TopInlet>
struct Elimination {
  Masses masses;
  Bodies bodies;
  Gathering gathering;
  Spreading spreading;
  BottomLink bottom_link;
  BottomInlet bottom_inlet;
  TopInlet top_inlet;
};

/// How a given flux enters the column. `exposure` turns the flux into an amount, `accepts` says whether that
/// amount has anywhere to go, and `response` is what an amount of 1 adds to each cell's mean.
template <class Exposure, class Accepts, class Response>
struct Inlet {
  Exposure exposure;
  Accepts accepts;
  Response response;
};

template <Measure M, Side S, class End, class Step, class Masses, class Links, class Bodies, class Weights>
auto inlet_at([[maybe_unused]] const Step& dt, [[maybe_unused]] const Masses& masses,
              [[maybe_unused]] const Links& links, [[maybe_unused]] const Bodies& bodies,
              [[maybe_unused]] const Weights& weights) {
  using Real = typename Masses::Value;
  if constexpr (End::law != EndLaw::flux) {
    return zero;
  } else {
    constexpr Side opposite = S == Side::top ? Side::bottom : Side::top;
    const auto exposure = exposure_at<M, S>(masses.grid(), dt);
    const auto accepts = column_max(masses) != 0 || at_end<opposite>(links) != 0;
    const auto response = [&] {
      if constexpr (S == Side::top) {
        return make_scan<Place::centers, Downward>("response to the top", RespondToTop{}, weights,
                                                   RespondToTop::Search<Real>{0, 1});
      } else {
        return staged(apply_at_points<RespondToAmount>(face_of_cell<Side::bottom>(part_at<Real>(bodies, 1)),
                                                       face_of_cell<Side::top>(links) + weights),
                      StageReason::helper, "response to the bottom");
      }
    }();
    return Inlet<decltype(exposure), decltype(accepts), decltype(response)>{exposure, accepts, response};
  }
}

/// The masses, with a check for a column whose ends are both open. If the links that limit the flux from end
/// to end have overflowed, that flux is unknown, and the column fails.
template <class Bottom, class Top, class Masses, class Links, class Weights>
auto masses_unless_shorted(const Masses& masses, [[maybe_unused]] const Links& links,
                           [[maybe_unused]] const Weights& weights) {
  if constexpr (Bottom::open && Top::open) {
    using Real = typename Masses::Value;
    const auto shorted = at_top(weights) > largest_weight<Real> && !is_finite(2 * column_max(links));
    return value_or_failure(masses, !(masses > 0 && shorted), "masses between open ends",
                            "diffuse_z: the diffusivity is so large that the flux from end to end overflows");
  } else {
    return masses;
  }
}

/// The link at the bottom face, with any extra axis of the `links`.
template <class Bottom, class Links>
auto bottom_link_of(const Links& links) {
  if constexpr (Bottom::open) {
    return staged(at_end<Side::bottom>(links), StageReason::helper, "link at the bottom");
  } else {
    return zero_like(at_end<Side::bottom>(links));
  }
}

template <Measure M, class G, class Diffusivity, class Step, class Density, class Bottom, class Top>
auto eliminate_column(const G& grid, const Diffusivity& diffusivity, const Step& step, const Density& density,
                      const Bottom& below, const Top& above) {
  using Real = typename G::Real;
  const auto dt = diffusion_step(grid, step);
  const auto given = cell_masses<M>(grid, density);
  const auto links = face_links<M>(grid, diffusivity, dt, below, above);
  const auto link_above = face_of_cell<Side::top>(links);
  const auto bottom_link = bottom_link_of<Bottom>(links);
  const auto bodies = make_scan<Place::faces, Upward>("elimination", EliminateCell{}, zip(given, link_above),
                                                      make_record<BodyBelow<Real>>(bottom_link, Real(1)));
  const auto masses = masses_unless_shorted<Bottom, Top>(given, links, part_at<Real>(bodies, 0));
  const auto weight_below = face_of_cell<Side::bottom>(part_at<Real>(bodies, 0));
  const auto weights = weight_below + masses;
  const auto gathering =
      staged(apply_at_points<ShareMean>(masses, weight_below), StageReason::helper, "upward shares");
  // gradient/rules/diffusion_parts.hpp finds the bodies and the links among the inputs of this stage.
  const auto spreading =
      staged(apply_at_points<ShareMean>(weights, link_above), StageReason::helper, "downward shares");
  const auto lower = inlet_at<M, Side::bottom, Bottom>(dt, masses, links, bodies, weights);
  const auto upper = inlet_at<M, Side::top, Top>(dt, masses, links, bodies, weights);
  return Elimination<decltype(masses), decltype(bodies), decltype(gathering), decltype(spreading),
                     decltype(bottom_link), decltype(lower), decltype(upper)>{
      masses, bodies, gathering, spreading, bottom_link, lower, upper};
}

}  // namespace fuse::detail
