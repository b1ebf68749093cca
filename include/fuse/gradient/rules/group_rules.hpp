// The derivatives of the stages that read other columns.
#pragma once

#include <cstring>

#include <fuse/gradient/rules/map_rules.hpp>
#include <fuse/grid/mesh/connectivity.hpp>
#include <fuse/kernel/gradient/group_stages.hpp>
#include <fuse/kernel/horizontal/dss.hpp>
#include <fuse/kernel/horizontal/element_derivative.hpp>

namespace fuse::detail {

using ReadPair = Read<int, Place::surface>;

/// A stage over the same groups as the one that it is derived from.
inline Inputs add_in_groups(StageWork& work, DerivedStage derived, const Leaves& leaves) {
  derived.kind.groups = work.stage.kind.groups;
  return work.add(derived, leaves);
}

template <Derivatives D, class Real, class Inner, unsigned By>
struct ForwardRule<DerivativeStage<D, Real, Inner>, By, false>
    : ForwardOfLinear<DerivativeStage<D, Real, Inner>, false, 1> {};

/// With the transposed weights, a gradient and a divergence are each other's adjoints. A curl is the
/// divergence of a vector that is turned by a right angle.
template <Derivatives D, class Real, class Inner, unsigned By>
struct ReverseRule<DerivativeStage<D, Real, Inner>, By, false> {
  static constexpr bool gradient = D == Derivatives::gradient;
  using Scalar = Read<Real, Inner::place>;
  using Vector = Read<Covariant12<Real>, Inner::place>;
  using Adjoint = DerivedAs<DerivativeStage<gradient ? Derivatives::divergence : Derivatives::gradient, Real,
                                            Gathered<std::conditional_t<gradient, Vector, Scalar>, ReadPair,
                                                     Constant<DerivativeTable<Real>>>>,
                            false, std::conditional_t<gradient, Scalar, Vector>>;
  using Turn = DerivedMap<Apply<Negate, Scalar>>;
  using Stages = StagesOf<Adjoint, Turn>;

  static void run(ReverseWork& work) {
    DerivativeTable<Real> table{};
    std::memcpy(static_cast<void*>(&table), work.leaves.constants.data(), sizeof table);
    table.rows = Connectivity::of(*work.stage.tree->grid, "a gradient").transposed(table.rows);
    const Leaves node({work.leaves.slots.back().value});
    Inputs found =
        add_in_groups(work, *Adjoint::get(),
                      Leaves(work.sensitivities(0, gradient ? 2 : 1)) + node + Leaves::constant(table));
    if (D == Derivatives::curl) found = {work.add(*Turn::get(), Inputs{found[1]})[0], found[0]};
    for (int slot = 0; slot < length(found); ++slot) work.hand_to(work.leaves.slots[slot], found[slot]);
  }
};

template <class Real, class Inner, unsigned By>
struct ForwardRule<MeanOfCopies<Real, Inner>, By, false>
    : ForwardOfLinear<MeanOfCopies<Real, Inner>, false, 2> {};

/// Each copy gets its share of the sum over all copies. That sum is the mean of the sensitivities over their
/// shares.
template <class Real, class Inner, unsigned By>
struct ReverseRule<MeanOfCopies<Real, Inner>, By, false> {
  using Scalar = Read<Real, Inner::place>;
  using Share = Read<Real, Place::surface>;
  using Over = DerivedMap<Apply<Divide, Scalar, Share>>;
  using Mean = DerivedAs<MeanOfCopies<Real, Gathered<Scalar, Share, ReadPair>>, false, Scalar>;
  using Times = DerivedMap<Apply<Multiply, Scalar, Share>>;
  using Stages = StagesOf<Over, Mean, Times>;

  static void run(ReverseWork& work) {
    constexpr int scalars = Inner::slots - 2;
    const Input share = work.leaves.slots[scalars].value, place = work.leaves.slots.back().value;
    for (int scalar = 0; scalar < scalars; ++scalar) {
      if (!work.is_sensitive(scalar)) continue;
      const Input scaled = work.add(*Over::get(), Inputs{work.sensitivities(scalar, 1)[0], share})[0];
      const Input sum = add_in_groups(work, *Mean::get(), Inputs{scaled, share, place})[0];
      work.hand_to(work.leaves.slots[scalar], work.add(*Times::get(), Inputs{sum, share})[0]);
    }
  }
};

/// The leaves of a stage with `Count` real inputs and a pair.
template <class Real, class Inner, int Count>
using GroupLeaves = Gathered<Read<SmallMatrix<Real, Count, 1>, Inner::place>, ReadPair>;

template <bool Reverse, class Real, class Inner>
struct ExtremesRule {
  using Derivative = DerivedAs<ExtremeDerivative<Reverse, Real, GroupLeaves<Real, Inner, 3>>, false,
                               Read<Real, Inner::place>>;
  using Stages = typename Derivative::Stages;

  /// `bound` is 0 for the least value, and 1 for the greatest.
  static Input through(StageWork& work, int bound, Input given) {
    return add_in_groups(work, *Derivative::get(),
                         Inputs{work.leaves.slots[bound].value, work.outputs(bound, 1)[0], given,
                                work.leaves.slots[2].value})[0];
  }
};

template <class Real, class Inner, unsigned By>
struct ForwardRule<ExtremesStage<Real, Inner>, By, false> : ExtremesRule<false, Real, Inner> {
  static Inputs run(ForwardWork& work) {
    return {ForwardRule::through(work, 0, work.change_or_zero(work.leaves.slots[0])),
            ForwardRule::through(work, 1, work.change_or_zero(work.leaves.slots[1]))};
  }
};

template <class Real, class Inner, unsigned By>
struct ReverseRule<ExtremesStage<Real, Inner>, By, false> : ExtremesRule<true, Real, Inner> {
  static void run(ReverseWork& work) {
    for (const int bound : {0, 1}) {
      if (work.is_sensitive(bound))
        work.hand_to(work.leaves.slots[bound],
                     ReverseRule::through(work, bound, work.sensitivities(bound, 1)[0]));
    }
  }
};

template <bool Reverse, class Real, class Inner>
struct LimiterRule {
  using Derivative = DerivedAs<LimiterDerivative<Reverse, Real, GroupLeaves<Real, Inner, Reverse ? 6 : 9>>,
                               false, Read<SmallMatrix<Real, Reverse ? 4 : 1, 1>, Inner::place>>;
  using Stages = typename Derivative::Stages;

  static Inputs through(StageWork& work, const Inputs& given) {
    Leaves place = work.leaves;
    const Leaves operands = place.take(4, 0);
    return add_in_groups(work, *Derivative::get(), operands + work.outputs(0, 1) + given + place);
  }
};

template <class Real, class Inner, unsigned By>
struct ForwardRule<LimiterStage<Real, Inner>, By, false> : LimiterRule<false, Real, Inner> {
  static Inputs run(ForwardWork& work) {
    Inputs changes;
    for (int slot = 0; slot < 4; ++slot) changes.push_back(work.change_or_zero(work.leaves.slots[slot]));
    return ForwardRule::through(work, changes);
  }
};

template <class Real, class Inner, unsigned By>
struct ReverseRule<LimiterStage<Real, Inner>, By, false> : LimiterRule<true, Real, Inner> {
  static void run(ReverseWork& work) {
    const Inputs found = ReverseRule::through(work, work.sensitivities(0, 1));
    for (int slot = 0; slot < 4; ++slot) work.hand_to(work.leaves.slots[slot], found[slot]);
  }
};

}  // namespace fuse::detail
