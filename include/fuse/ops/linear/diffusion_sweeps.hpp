// Builds the two sweeps that diffuse one scalar, with the weights of diffusion_elimination.hpp. It also
// builds the scalar's budget: the amounts that crossed the ends.
#pragma once

#include <fuse/kernel/linear/diffusion_sweeps.hpp>
#include <fuse/ops/linear/diffusion_elimination.hpp>

namespace fuse::detail {

/// The upward amount that a given flux carries in the step.
template <class Entry, class Datum>
auto amount_through([[maybe_unused]] const Entry& inlet, [[maybe_unused]] const Datum& flux) {
  if constexpr (Absent<Entry> || is_zero<Datum>) {
    return zero;
  } else {
    const auto amount = staged_if_costly<2>(inlet.exposure * flux, "flux");
    return value_or_failure(amount, amount == 0 || inlet.accepts, "amount through an end",
                            "diffuse_z: a flux enters a column that has no mass and no other way out");
  }
}

/// What an amount through an end adds to each cell's mean.
template <class Entry, class Amount>
auto response_to([[maybe_unused]] const Entry& inlet, [[maybe_unused]] const Amount& amount) {
  if constexpr (Absent<Amount>) {
    return zero;
  } else {
    return apply_at_points<WeighValue>(amount, inlet.response);
  }
}

/// The value outside an end. Unless the end is open this has no weight, and zero stands in for it.
template <class End, class Datum>
auto value_outside([[maybe_unused]] const Datum& datum) {
  if constexpr (End::open) {
    return datum;
  } else {
    return lift_real<typename Datum::Grid>(zero);
  }
}

/// `amount` as a surface value on the grid of `x`. It is zero in a column without active cells.
template <class X, class Amount>
auto amount_in_column(const X& x, const Amount& amount) {
  using G = typename X::Grid;
  const Expr<G, HasCells> has_cells(capture_nothing(x.capture->grid));
  return staged(where(has_cells, lift_real<G>(amount), 0), StageReason::helper, "amount that crossed an end");
}

template <class Operands, class Start>
auto effect_of_weights(const Operands& operands, const Start& start) {
  using Effect = EffectOfWeights<typename Operands::Tree, typename Start::Tree, typename Start::Grid::Real>;
  return staged(assemble<Effect>(operands, start), StageReason::helper, "effect of the weights");
}

template <bool Wanted, class X, class More>
auto plus_if(const X& x, [[maybe_unused]] const More& more) {
  if constexpr (Wanted) {
    return x + more;
  } else {
    return x;
  }
}

/// Diffuses one stored scalar `x`. It gives a pack of the result and, if `WithBudget`, the upward amounts
/// through the bottom and the top. The boundary data, `lower` and `upper`, have no levels.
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
  const auto operands =
      zip(face_of_cell<Side::top>(values), column.spreading, lift_real<G>(added), x, column.masses);
  const auto start = apply_at_points<SpreadDownward>(
      value_outside<Top>(upper), at_end<Side::top>(part_at<int>(gathered, 2)), column.bottom_link,
      lift_real<G>(given_bottom), lift_real<G>(given_top));
  const auto spread =
      make_scan<Place::centers, Downward>("diffuse_z downward", SpreadDownward{}, operands, start);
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
    const auto through_bottom = [&] {
      if constexpr (Bottom::open) {
        const auto cells = zip(face_of_cell<Side::bottom>(values), x, column.masses, column.gathering);
        return make_scan<Place::surface, Downward>("amount through the bottom", CrossCell{}, cells,
                                                   through_top);
      } else {
        return amount_in_column(x, given_bottom);
      }
    }();
    const auto effect = effect_of_weights(operands.operands, start);
    return pack(result, plus_if<Bottom::open>(through_bottom, part_at<Real>(effect, 0)),
                plus_if<Top::open>(through_top, part_at<Real>(effect, 1)));
  }
}

}  // namespace fuse::detail
