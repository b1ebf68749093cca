// Solves the system of `diffusion_system.hpp` by an elimination without subtraction.
//
// Seen from a face, all that lies below it acts as one body, with a weight and a value. Going up, each cell
// joins that body: the weights add, and the value becomes their weighted mean. The link above the cell then
// acts in series with the sum. Going down, a cell's result is the mean of its body's value and the result
// above it, weighted by the body and the link. The weights serve all fields, whose own sweeps never divide.
#pragma once

#include <cstdint>

#include <fuse/ops/diffusion_system.hpp>
#include <fuse/ops/scan.hpp>
#include <fuse/ops/search.hpp>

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
    const T passes = fuse::where(weight == 0, T(1), shares_of(weight, link).of_other());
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

/// A field's value of the body below a face, and a hash of its cells.
template <class T>
struct BodyValue {
  Compensated<T> value;
  int hash;
};

struct GatherUpward {
  static constexpr int cost = 0;
  /// The start, from the value outside.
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

/// A cell's result, rounded in two ways, and whether the first has changed any cell down to this one.
template <class T>
struct TwoRoundings {
  T unbiased;
  T nearest;
  bool changed;
};

/// Rounding to nearest would drop, step after step, what a thick cell gains below its last digit, and keep
/// what its thin neighbours lose. Rounding by a hash of the column's values has no such drift.
struct SpreadDownward {
  static constexpr int cost = 0;
  template <class T>
  struct Carried {
    Compensated<T> value;
    T unbiased;
    std::uint32_t hash;
    int changed;
  };

  /// The start, from the value outside and the hash of the whole column.
  template <class T>
  FUSE_HD Carried<T> operator()(T outside, int hash) const {
    return {{outside, 0}, outside, static_cast<std::uint32_t>(hash), 0};
  }
  template <class T>
  FUSE_HD Carried<T> operator()(Carried<T> above, Compensated<T> body, MeanShares<T> shares, T added, T x,
                                T mass) const {
    const Compensated<T> value = weighted_mean(body, above.value, shares, added);
    const std::uint32_t hash = stirred(above.hash, 1);
    const T unbiased = rounded_without_bias(value, hash);
    return {value, unbiased, hash, above.changed | static_cast<int>((mass > 0) & (unbiased != x))};
  }
  template <class T>
  [[nodiscard]] FUSE_HD TwoRoundings<T> output(Carried<T> state) const {
    return {state.unbiased, state.value.nearest, state.changed != 0};
  }
};

/// A column that did not change would have the same hash in the next step, and so would stay for ever.
struct ChooseRounding {
  static constexpr int cost = 1;
  template <class T>
  FUSE_HD T operator()(bool changed, T unbiased, T nearest) const {
    return fuse::where(changed, unbiased, nearest);
  }
};

/// The upward amount through an open top.
struct CrossTop {
  static constexpr int cost = 6;
  template <class T>
  FUSE_HD T operator()(BodyBelow<T> body, Compensated<T> value, T outside, T through_bottom) const {
    const T excess = difference_of(value, Compensated<T>{outside, 0});
    return weighted(fuse::where(excess == 0, T(0), body.weight), excess) + body.passed * through_bottom;
  }
};

/// The upward amount through the face below a cell, from that above it. A link times a difference of results
/// would have no digits where the link is strong.
struct CrossCell {
  template <class T>
  FUSE_HD T operator()(T above, Compensated<T> below, T x, T mass, MeanShares<T> shares) const {
    const T taken = weighted(mass, difference_of(below, Compensated<T>{x, 0}));
    return weighted(fuse::where(mass == 0, T(1), shares.of_other()), above + taken);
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
                      Role::helper, "response to the bottom");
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
      staged(apply_at_points<ShareMean>(masses, weight_below), Role::helper, "upward shares");
  const auto spreading =
      staged(apply_at_points<ShareMean>(weights, link_above), Role::helper, "downward shares");
  const auto lower = inlet_at<Side::bottom, Bottom>(dt, masses, links, bodies, weights);
  const auto upper = inlet_at<Side::top, Top>(dt, masses, links, bodies, weights);
  return Elimination<decltype(masses), decltype(bodies), decltype(gathering), decltype(spreading),
                     decltype(lower), decltype(upper)>{masses, bodies, gathering, spreading, lower, upper};
}

/// The upward amount that a given flux carries in the step.
template <class Entry, class Datum>
auto amount_through([[maybe_unused]] const Entry& inlet, [[maybe_unused]] const Datum& flux) {
  if constexpr (Absent<Entry> || is_zero<Datum>) {
    return zero;
  } else {
    const auto amount = staged_if_dear<2>(inlet.exposure * flux, "flux");
    return value_or_failure(amount, amount == 0 || inlet.accepts, "amount through an end",
                            "diffuse_z: a flux enters a column that has no mass and no other way out");
  }
}

template <class Entry, class Amount>
auto response_to([[maybe_unused]] const Entry& inlet, [[maybe_unused]] const Amount& amount) {
  if constexpr (Absent<Amount>) {
    return zero;
  } else {
    return apply_at_points<WeighValue>(amount, inlet.response);
  }
}

/// The value outside an end, which has no weight unless the end is open.
template <class End, class Datum>
auto value_outside([[maybe_unused]] const Datum& datum) {
  if constexpr (End::open) {
    return datum;
  } else {
    return lift_real<typename Datum::Grid>(zero);
  }
}

/// A surface value on the grid of `x`, which is zero in a column without cells.
template <class X, class Amount>
auto amount_in_column(const X& x, const Amount& amount) {
  using G = typename X::Grid;
  const Expr<G, HasCells> has_cells(capture_nothing(x.capture->grid));
  return staged(where(has_cells, lift_real<G>(amount), 0), Role::helper, "amount through an end");
}

/// A pack of the result for one stored scalar and, if `WithBudget`, the upward amounts through the bottom and
/// the top. Its data, `lower` and `upper`, have no levels.
template <bool WithBudget, class Bottom, class Top, class Column, class X, class Lower, class Upper>
auto diffuse_scalar(const Column& column, const X& x, const Lower& lower, const Upper& upper) {
  using G = typename X::Grid;
  using Real = typename G::Real;
  const auto given_bottom = amount_through(column.bottom_inlet, lower);
  const auto given_top = amount_through(column.top_inlet, upper);
  const auto added =
      response_to(column.bottom_inlet, given_bottom) - response_to(column.top_inlet, given_top);

  const auto gathered = make_scan<Place::faces, Upward>(
      "diffuse_z upward", GatherUpward{}, zip(x, column.masses, column.gathering),
      apply_at_points<GatherUpward>(value_outside<Bottom>(lower)));
  const auto values = part_at<Compensated<Real>>(gathered, 0);
  const auto spread = make_scan<Place::centers, Downward>(
      "diffuse_z downward", SpreadDownward{},
      zip(face_of_cell<Side::top>(values), column.spreading, lift_real<G>(added), x, column.masses),
      apply_at_points<SpreadDownward>(value_outside<Top>(upper),
                                      at_end<Side::top>(part_at<int>(gathered, 2))));
  const auto result = apply_at_points<ChooseRounding>(at_end<Side::bottom>(part_at<bool>(spread, 2)),
                                                      part_at<Real>(spread, 0), part_at<Real>(spread, 1));
  if constexpr (!WithBudget) {
    return pack(result);
  } else {
    const auto through_top = [&] {
      if constexpr (Top::open) {
        return amount_in_column(
            x, apply_at_points<CrossTop>(at_end<Side::top>(column.bodies), at_end<Side::top>(values), upper,
                                         lift_real<G>(given_bottom)));
      } else {
        return amount_in_column(x, given_top);
      }
    }();
    if constexpr (Bottom::open) {
      const auto cells = zip(face_of_cell<Side::bottom>(values), x, column.masses, column.gathering);
      return pack(
          result,
          make_scan<Place::surface, Downward>("amount through the bottom", CrossCell{}, cells, through_top),
          through_top);
    } else {
      return pack(result, amount_in_column(x, given_bottom), through_top);
    }
  }
}

}  // namespace fuse::detail
