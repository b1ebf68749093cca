// The derivatives of the stages of `diffuse_z`. kernel/gradient/diffusion_steps.hpp gives the method.
#pragma once

#include <fuse/gradient/rules/diffusion_parts.hpp>

namespace fuse::detail {

// Only the rules of the downward sweep and of `EffectOfWeights` let the masses and links vary.

template <class... Operands, class Start, class Real>
struct DependenceOf<ScanStage<true, Place::faces, Constant<EliminateCell>, Apply<MakePack, Operands...>,
                              Start, BodyBelow<Real>>> {
  using Type = NoChange<Real>;
};
template <class Weights, class Start, class State>
struct DependenceOf<
    ScanStage<false, Place::centers, Constant<RespondToTop>, Apply<MakePack, Weights>, Start, State>> {
  using Type = NoChange<typename Weights::Value>;
};
template <class Body, class X, class Mass, class Shares, class Start, class Real>
struct DependenceOf<ScanStage<false, Place::surface, Constant<CrossCell>,
                              Apply<MakePack, Body, X, Mass, Shares>, Start, Real>> {
  using Type = AllOf<Body, X, Held<Mass>, Held<Shares>, Start>;
};

template <class X, class Mass, class Shares, class Outside, class Real>
using UpwardSweep = ScanStage<true, Place::faces, Constant<GatherUpward>, Apply<MakePack, X, Mass, Shares>,
                              Apply<GatherUpward, Outside>, BodyValue<Real>>;

template <class X, class Mass, class Shares, class Outside, class Real>
struct DependenceOf<UpwardSweep<X, Mass, Shares, Outside, Real>> {
  using Type = AllOf<X, Held<Mass>, Held<Shares>, Outside>;
};

template <class X, class Mass, class Shares, class Outside, class Real, unsigned By, bool Ranged>
struct ForwardRule<UpwardSweep<X, Mass, Shares, Outside, Real>, By, Ranged> {
  using Change = DerivedSweep<
      Ranged, SweepOver<true, Place::faces, MeanOfChanges, ChangeOf<Outside, By>, ChangeOf<X, By>, Shares>>;
  using Stages = typename Change::Stages;

  static Inputs run(ForwardWork& work) {
    Leaves rest = work.leaves;
    const Leaves x = work.with_changes(tree_facts<X, By>, rest.take<X>());
    rest.take<Mass>();
    const Leaves shares = rest.take<Shares>();
    return {work.add(*Change::get(), x + shares + work.with_changes(tree_facts<Outside, By>, rest))[0], {}};
  }
};

template <class X, class Mass, class Shares, class Outside, class Real, unsigned By, bool Ranged>
struct ReverseRule<UpwardSweep<X, Mass, Shares, Outside, Real>, By, Ranged> {
  static constexpr int width = Pointwise<X, Shares, Outside>::width;
  using OnFaces = Read<Real, Place::faces, 0, 0, false, width>;
  using OnCenters = Read<Real, Place::centers, 0, 0, false, width>;
  using GoBack =
      DerivedSweep<Ranged,
                   SweepOver<false, Place::centers, PartSensitivity, NoChange<PartedSensitivity<Real>>,
                             FaceOfCell<Side::top, OnFaces>, Shares>>;
  using ToX = PullIfVaries<X, By, Ranged, SensitivityOf<X, width>>;
  using ToOutside =
      PullIfVaries<Outside, By, Ranged,
                   Apply<Add, AtEndOfCells<Side::bottom, OnCenters>, AtEndOfCells<Side::bottom, OnFaces>>>;
  using Stages = StagesOf<GoBack, ToX, ToOutside>;

  static void run(ReverseWork& work) {
    Leaves rest = work.leaves;
    const Leaves x = rest.take<X>(), given = work.sensitivities(0, 1);
    rest.take<Mass>();
    const Inputs parts = work.add(*GoBack::get(), given + rest.take<Shares>());
    ToX::run(work, x, Inputs{parts[0]});
    ToOutside::run(work, rest, Leaves({parts[1]}) + given);
  }
};

template <class Body, class Shares, class Added, class X, class Mass, class Outside, class... Ends,
          class State, unsigned By, bool Ranged>
struct ForwardRule<
    ScanStage<false, Place::centers, Constant<SpreadDownward>, Apply<MakePack, Body, Shares, Added, X, Mass>,
              Apply<SpreadDownward, Outside, Ends...>, State>,
    By, Ranged> {
  using Parts = DownwardParts<Apply<MakePack, Body, Shares, Added, X, Mass>,
                              Apply<SpreadDownward, Outside, Ends...>, By, Ranged>;
  using Weights = typename Parts::Forward;
  using Change =
      DerivedSweep<Ranged, SweepOver<false, Place::centers, MeanOfChanges, ChangeOf<Outside, By>,
                                     FaceOfCell<Side::top, typename Parts::Bodies>, Shares,
                                     ChangeOf<Added, By>, typename Parts::template Stored<Place::centers>>>;
  using Stages = StagesOf<Weights, Change>;

  static Inputs run(ForwardWork& work) {
    const Parts parts{work.leaves};
    const Input push = parts.weights_vary(work) ? Weights::run(work, parts, parts.find_sources(work))[2]
                                                : work.change_or_zero({work.outputs(1, 1)[0]});
    const Leaves operands = Leaves({work.change_or_zero(parts.bodies.slots[0])}) + parts.shares +
                            work.with_changes(tree_facts<Added, By>, parts.added) + Inputs{push};
    return {
        {},
        work.add(*Change::get(), operands + work.with_changes(tree_facts<Outside, By>, parts.outside))[0]};
  }
};

template <class Body, class Shares, class Added, class X, class Mass, class Outside, class... Ends,
          class State, unsigned By, bool Ranged>
struct ReverseRule<
    ScanStage<false, Place::centers, Constant<SpreadDownward>, Apply<MakePack, Body, Shares, Added, X, Mass>,
              Apply<SpreadDownward, Outside, Ends...>, State>,
    By, Ranged> {
  using Parts = DownwardParts<Apply<MakePack, Body, Shares, Added, X, Mass>,
                              Apply<SpreadDownward, Outside, Ends...>, By, Ranged>;
  using Real = typename Parts::Real;
  using Nothing = NoChange<PartedSensitivity<Real>>;
  using OnFaces = typename Parts::template Stored<Place::faces>;
  using GoBack = DerivedSweep<Ranged, SweepOver<true, Place::faces, PartSensitivity, Nothing,
                                                typename Parts::template Stored<Place::centers>, Shares>>;
  using OfMean = Apply<Add, FaceOfCell<Side::top, OnFaces>, FaceOfCell<Side::top, OnFaces>>;
  using ToBodies =
      PullIfVaries<typename Parts::Bodies, By, Ranged, SensitivityOf<typename Parts::Bodies, Parts::width>>;
  using ToAdded = PullIfVaries<Added, By, Ranged, OfMean>;
  using ToOutside = PullIfVaries<Outside, By, Ranged, AtEndOfCells<Side::top, OnFaces>>;
  using Weights = typename Parts::template Reverse<OfMean, Nothing, NoChange<Real>>;
  using Stages = StagesOf<GoBack, ToBodies, ToAdded, ToOutside, Weights>;

  static void run(ReverseWork& work) {
    const Parts parts{work.leaves};
    const Inputs of_means = work.add(*GoBack::get(), Leaves(work.sensitivities(1, 1)) + parts.shares);
    ToBodies::run(work, parts.bodies, Inputs{of_means[0]});
    ToAdded::run(work, parts.added, of_means);
    ToOutside::run(work, parts.outside, Inputs{of_means[1]});
    if (parts.weights_vary(work)) Weights::run(work, parts, of_means);
  }
};

template <class Body, class Shares, class Added, class X, class Mass, class Outside, class Hash,
          class BottomLink, class... Given, class Real>
struct DependenceOf<
    MapStage<EffectOfWeights<Apply<MakePack, Body, Shares, Added, X, Mass>,
                             Apply<SpreadDownward, Outside, Hash, BottomLink, Given...>, Real>>> {
  using Type =
      AllOf<Held<Body>, Shares, Held<Added>, Held<X>, Mass, Held<Outside>, Hash, BottomLink, Held<Given>...>;
};

template <class Operands, class Start, class Real, unsigned By, bool Ranged>
struct ForwardRule<MapStage<EffectOfWeights<Operands, Start, Real>>, By, Ranged> {
  using Parts = DownwardParts<Operands, Start, By, Ranged>;
  using Weights = typename Parts::Forward;
  using OnCenters = typename Parts::template Stored<Place::centers>;
  using Top = DerivedMap<AtEndOfCells<Side::top, OnCenters>, Ranged>;
  using Bottom =
      DerivedSweep<Ranged, SweepOver<false, Place::surface, CrossWithExcess,
                                     typename Parts::template Stored<Place::surface>, typename Parts::Cell,
                                     typename Parts::Found, typename Weights::MassChange, OnCenters>>;
  using Stages = StagesOf<Weights, Top, Bottom>;

  static Inputs run(ForwardWork& work) {
    const Parts parts{work.leaves};
    const Leaves sources = parts.find_sources(work);
    const Inputs excess = Weights::run(work, parts, sources), top = work.add(*Top::get(), Inputs{excess[1]});
    const Leaves operands = parts.cell + sources + Weights::mass_change(work, parts) + Inputs{excess[0]};
    return {work.add(*Bottom::get(), operands + top)[0], top[0]};
  }
};

template <class Operands, class Start, class Real, unsigned By, bool Ranged>
struct ReverseRule<MapStage<EffectOfWeights<Operands, Start, Real>>, By, Ranged> {
  using Parts = DownwardParts<Operands, Start, By, Ranged>;
  using OfEnd = typename Parts::template Stored<Place::surface>;
  using GoBack = DerivedSweep<Ranged, SweepOver<true, Place::centers, PartCrossing,
                                                Apply<PartCrossing, OfEnd>, typename Parts::Cell>>;
  using Weights = typename Parts::template Reverse<
      NoChange<Real>, typename Parts::template Stored<Place::centers, PartedSensitivity<Real>>,
      Apply<Add, OfEnd, AtEnd<Side::top, typename Parts::template Stored<Place::centers>>>>;
  using Stages = StagesOf<GoBack, Weights>;

  static void run(ReverseWork& work) {
    const Parts parts{work.leaves};
    const Inputs of_crossings = work.add(*GoBack::get(), parts.cell + work.sensitivities(0, 1));
    Weights::run(work, parts, Leaves(of_crossings) + work.sensitivities(1, 1) + Inputs{of_crossings[1]});
  }
};

}  // namespace fuse::detail
