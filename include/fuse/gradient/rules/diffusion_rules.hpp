// The way back through the two sweeps of `diffuse_z`. The rule of any sweep would also give the right result,
// but would store and read the hashes, both roundings, and the sensitivities of them all.
#pragma once

#include <fuse/gradient/rules/sweep_rules.hpp>
#include <fuse/kernel/gradient/diffusion_steps.hpp>

namespace fuse::detail {

template <class X, class Mass, class Shares, class Outside, class Real, unsigned By, bool Ranged>
struct ReverseRule<ScanStage<true, Place::faces, Constant<GatherUpward>, Apply<MakePack, X, Mass, Shares>,
                             Apply<GatherUpward, Outside>, BodyValue<Real>>,
                   By, Ranged> {
  using Rests = Read<Real, Place::faces, 0, 0, false, Pointwise<X, Mass, Shares, Outside>::width>;
  using Sweep = ReverseSweep<true, Place::faces, GatherRounded, Outside, Real, By, Ranged, X, Shares,
                             Held<FaceOfCell<Side::bottom, Rests>>>;
  using Stages = typename Sweep::Stages;

  static void run(ReverseWork& work) {
    Leaves rest = work.leaves;
    const Leaves x = rest.take<X>();
    rest.take<Mass>();
    const Leaves shares = rest.take<Shares>();
    Sweep::go_back(work, x + shares + work.outputs(1, 1) + rest, work.outputs(0, 1),
                   work.sensitivities(0, 1));
  }
};

template <class Body, class Shares, class Added, class X, class Mass, class Outside, class Hash, class State,
          unsigned By, bool Ranged>
struct ReverseRule<
    ScanStage<false, Place::centers, Constant<SpreadDownward>, Apply<MakePack, Body, Shares, Added, X, Mass>,
              Apply<SpreadDownward, Outside, Hash>, State>,
    By, Ranged> {
  using Real = typename X::Value;
  using Operands = Apply<MakePack, Body, Shares, Added>;
  using Results = Read<Real, Place::centers, 0, 0, false, Pointwise<Operands, Outside>::width>;
  using FindRests = DerivedAs<ScanStage<false, Place::centers, Constant<SpreadForRest>, Operands,
                                        Apply<SpreadForRest, Outside>, Compensated<Real>>,
                              Ranged, Results>;
  using Sweep = ReverseSweep<false, Place::centers, SpreadRounded, Outside, Real, By, Ranged, Body, Shares,
                             Added, Held<NeighbourOr<Place::centers, 1, Results, NoChange<Real>>>>;
  using OfBothRoundings = DerivedMap<Apply<Add, Results, Results>>;
  using Stages = StagesOf<FindRests, Sweep, OfBothRoundings>;

  static void run(ReverseWork& work) {
    Leaves rest = work.leaves;
    const Leaves operands = rest.take<Operands>();
    rest.take<Pointwise<X, Mass>>();
    const Leaves outside = rest.take<Outside>();
    Sweep::go_back(work, operands + work.add(*FindRests::get(), operands + outside) + outside,
                   work.outputs(1, 1), work.add(*OfBothRoundings::get(), work.sensitivities(0, 2)));
  }
};

}  // namespace fuse::detail
