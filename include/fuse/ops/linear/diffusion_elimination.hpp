// Solves the system of `diffusion_system.hpp` by an elimination without subtraction.
//
// Seen from a face, all that lies below it acts as one body, with a weight and a value. Going up, each cell
// joins that body: the weights add, and the value becomes their weighted mean. The link above the cell then
// acts in series with the sum. Going down, a cell's result is the mean of its body's value and the result
// above it, weighted by the body and the link. The weights serve all fields, whose own sweeps never divide.
#pragma once

#include <fuse/ops/column/scan.hpp>
#include <fuse/ops/column/search.hpp>
#include <fuse/ops/linear/diffusion_system.hpp>

namespace fuse::detail {

/// In each cell, a stored value of the face below or above it.
template <Side S, class Child>
struct FaceOfCell : Pointwise<Child> {
  static_assert(is_read<Child>);
  using Value = typename Child::Value;
  static constexpr Place place = Place::centers;

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    return Child::at(cursor, S == Side::top ? k + 1 : k);
  }
};

template <Side S, class G, class Tree, class Stages>
auto face_of_cell(const Expr<G, Tree, Stages>& x) {
  return assemble<FaceOfCell<S, Tree>>(x);
}

/// What the elimination knows at a face.
template <class T>
struct BodyBelow {
  T weight;
  /// The share of a flux through the bottom that the cells below pass on.
  T passed;
};

struct EliminateCell {
  template <class T>
  FUSE_HD BodyBelow<T> operator()(BodyBelow<T> below, T mass, T link) const {
    const T weight = below.weight + mass;
    // Cells with no mass cannot keep a flux, even behind a closed face.
    const T passes = weight == 0 ? T(1) : shares_of(weight, link).of_other();
    return {in_series(weight, link), below.passed * passes};
  }
};

struct ShareMean {
  static constexpr int cost = 14;
  template <class T>
  FUSE_HD MeanShares<T> operator()(T own, T other) const {
    return shares_of(own, other);
  }
};

/// What a unit amount through an end adds to a cell's mean, if the share `passed` of it arrives there.
struct RespondToAmount {
  static constexpr int cost = 14;
  template <class T>
  FUSE_HD T operator()(T passed, T weight) const {
    return fuse::where(weight == 0, T(0), passed) / fuse::where(weight == 0, T(1), weight);
  }
};

/// All that comes through the top goes to the highest body that has any weight.
struct RespondToTop {
  template <class T>
  struct Search {
    T response;
    T passed;
  };

  template <class T>
  FUSE_HD Search<T> operator()(Search<T> above, T weight) const {
    return {RespondToAmount{}(above.passed, weight), fuse::where(weight == 0, above.passed, T(0))};
  }
  template <class T>
  [[nodiscard]] FUSE_HD T output(Search<T> state) const {
    return state.response;
  }
};

/// What all the fields of one step share. An end without a given flux has `zero` for its `Inlet`.
template <class Masses, class Bodies, class Gathering, class Spreading, class BottomInlet, class TopInlet>
struct Elimination {
  Masses masses;
  Bodies bodies;
  Gathering gathering;
  Spreading spreading;
  BottomInlet bottom_inlet;
  TopInlet top_inlet;
};

/// How a given flux enters: its factor, whether anything can take it, and what a unit amount adds to each
/// mean.
template <class Exposure, class Accepts, class Response>
struct Inlet {
  Exposure exposure;
  Accepts accepts;
  Response response;
};

template <Side S, class End, class Step, class Masses, class Links, class Bodies, class Weights>
auto inlet_at([[maybe_unused]] const Step& dt, [[maybe_unused]] const Masses& masses,
              [[maybe_unused]] const Links& links, [[maybe_unused]] const Bodies& bodies,
              [[maybe_unused]] const Weights& weights) {
  using Real = typename Masses::Value;
  if constexpr (End::law != EndLaw::flux) {
    return zero;
  } else {
    constexpr Side opposite = S == Side::top ? Side::bottom : Side::top;
    const auto exposure = exposure_at<S>(masses.grid(), dt);
    const auto accepts = column_max(masses) != 0 || at_end<opposite>(links) != 0;
    const auto response = [&] {
      if constexpr (S == Side::top) {
        return make_scan<Place::centers, Downward>("response to the top", RespondToTop{}, weights,
                                                   RespondToTop::Search<Real>{0, 1});
      } else {
        return staged(apply_at_points<RespondToAmount>(face_of_cell<Side::bottom>(part_at<Real>(bodies, 1)),
                                                       weights + face_of_cell<Side::top>(links)),
                      StageReason::helper, "response to the bottom");
      }
    }();
    return Inlet<decltype(exposure), decltype(accepts), decltype(response)>{exposure, accepts, response};
  }
}

/// Between two open ends, the links that overflow must not be the ones that set the flux.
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

template <class G, class Diffusivity, class Step, class Density, class Bottom, class Top>
auto eliminate_column(const G& grid, const Diffusivity& diffusivity, const Step& step, const Density& density,
                      const Bottom& below, const Top& above) {
  using Real = typename G::Real;
  const auto dt = diffusion_step(grid, step);
  const auto given = cell_masses(grid, density);
  const auto links = face_links(grid, diffusivity, dt, below, above);
  const auto link_above = face_of_cell<Side::top>(links);
  const auto bodies =
      make_scan<Place::faces, Upward>("elimination", EliminateCell{}, zip(given, link_above),
                                      make_record<BodyBelow<Real>>(at_end<Side::bottom>(links), Real(1)));
  const auto masses = masses_unless_shorted<Bottom, Top>(given, links, part_at<Real>(bodies, 0));
  const auto weight_below = face_of_cell<Side::bottom>(part_at<Real>(bodies, 0));
  const auto weights = masses + weight_below;
  const auto gathering =
      staged(apply_at_points<ShareMean>(masses, weight_below), StageReason::helper, "upward shares");
  const auto spreading =
      staged(apply_at_points<ShareMean>(weights, link_above), StageReason::helper, "downward shares");
  const auto lower = inlet_at<Side::bottom, Bottom>(dt, masses, links, bodies, weights);
  const auto upper = inlet_at<Side::top, Top>(dt, masses, links, bodies, weights);
  return Elimination<decltype(masses), decltype(bodies), decltype(gathering), decltype(spreading),
                     decltype(lower), decltype(upper)>{masses, bodies, gathering, spreading, lower, upper};
}

}  // namespace fuse::detail
