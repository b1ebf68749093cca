// The stages that take changes in the masses and links through `diffuse_z`, for the rules in
// diffusion_rules.hpp. kernel/gradient/diffusion_weights.hpp gives the method.
#pragma once

#include <type_traits>

#include <fuse/gradient/rules/sweep_rules.hpp>
#include <fuse/kernel/gradient/diffusion_weights.hpp>
#include <fuse/kernel/linear/diffusion_system.hpp>

namespace fuse::detail {

template <bool Up, Place To, class Function, class Start, class... Operands>
using SweepOver =
    ScanStage<Up, To, Constant<Function>, Apply<MakePack, Operands...>, Start, typename Start::Value>;

template <bool Ranged, class Sweep>
using DerivedSweep = DerivedAs<Sweep, Ranged, typename Sweep::Result>;

/// The leaves of the downward sweep, and the stages that take changes in the weights through it.
template <class Operands, class Start, unsigned By, bool Ranged>
struct DownwardParts;

template <class Body, class Shares, class Added, class X, class Mass, class Outside, class Hash,
          class BottomLink, class GivenBottom, class GivenTop, unsigned By, bool Ranged>
struct DownwardParts<Apply<MakePack, Body, Shares, Added, X, Mass>,
                     Apply<SpreadDownward, Outside, Hash, BottomLink, GivenBottom, GivenTop>, By, Ranged> {
  using Real = typename X::Value;
  static constexpr int width = Pointwise<Body, Shares, Added, Outside>::width;
  template <Place P, class V = Real, int Width = width>
  using Stored = Read<V, P, 0, 0, false, Width>;
  using Bodies = Stored<Place::faces, Real, Body::width>;
  using Below = FaceOfCell<Side::bottom, Stored<Place::faces, Real, Shares::width>>;
  using Cell = Apply<MakeRecord<LinkedCell<Real>>, Below, Mass,
                     FaceOfCell<Side::top, Stored<Place::faces, Real, BottomLink::width>>, Shares>;
  using Risen =
      std::conditional_t<GivenBottom::slots == 0, GivenBottom, Apply<WeighValue, GivenBottom, Below>>;
  using Find =
      DerivedSweep<Ranged, SweepOver<false, Place::centers, FindSources,
                                     Apply<FindSources, Outside, AtEnd<Side::bottom, Bodies>, GivenTop>, Cell,
                                     Body, Added, X, Risen>>;
  using Found = Stored<Place::centers, Sources<Real>>;
  /// The first scalar of the shares, whose change is that of the link.
  using Link = Stored<Place::centers, Real, Shares::width>;

  Leaves rest;
  const Leaves body = rest.take<Body>(), shares = rest.take<Shares>(), added = rest.take<Added>(),
               x = rest.take<X>(), mass = rest.take<Mass>(), outside = rest.take<Outside>(),
               hash = rest.take<Hash>(), bottom_link = rest.take<BottomLink>(),
               given_bottom = rest.take<GivenBottom>(), given_top = rest.take<GivenTop>();
  const Leaves bodies = Leaves(body).take<Bodies>(), link = Leaves(shares).take<Link>();
  /// The weights of the bodies, the masses and the links, from which the shares were made.
  const Inputs& weights = shares.slots[0].value.stage->inputs;
  const Leaves cell = Leaves({weights[0]}) + mass + Inputs{weights[2]} + shares;

  bool weights_vary(StageWork& work) const {
    return work.varies(tree_facts<AllOf<Mass, Link, BottomLink>, By>, mass + link + bottom_link);
  }

  Leaves find_sources(StageWork& work) const {
    const Inputs passed =
        GivenBottom::slots == 0 ? Inputs{} : Inputs{{.stage = weights[0].stage, .scalar = 1}};
    return work.add(*Find::get(),
                    cell + body + added + x + given_bottom + passed + outside + bodies + given_top);
  }

  struct Forward {
    using MassChange = ChangeOf<Mass, By>;
    using Gather =
        DerivedSweep<Ranged,
                     SweepOver<true, Place::centers, GatherExcess,
                               Apply<GatherExcess, AtEnd<Side::bottom, Found>, ChangeOf<BottomLink, By>>,
                               Cell, Found, MassChange, ChangeOf<Link, By>>>;
    using Stages = StagesOf<Find, Gather>;

    static Leaves mass_change(ForwardWork& work, const DownwardParts& parts) {
      return work.with_changes(tree_facts<Mass, By>, parts.mass);
    }
    /// Gives the scalars of an `ExcessOfCell`.
    static Inputs run(ForwardWork& work, const DownwardParts& parts, const Leaves& sources) {
      return work.add(*Gather::get(), parts.cell + sources + mass_change(work, parts) +
                                          work.with_changes(tree_facts<Link, By>, parts.link) + sources +
                                          work.with_changes(tree_facts<BottomLink, By>, parts.bottom_link));
    }
  };

  /// The three trees read the sensitivities that `ExcessBack` takes.
  template <class OfPush, class OfCrossing, class OfTop>
  struct Reverse {
    using GoBack = DerivedSweep<Ranged, SweepOver<false, Place::centers, ExcessBack, Apply<ExcessBack, OfTop>,
                                                  Cell, Found, OfPush, OfCrossing>>;
    using ToMass = PullIfVaries<Mass, By, Ranged, SensitivityOf<Mass, width>>;
    using ToLink = PullIfVaries<Link, By, Ranged, SensitivityOf<Link, width>>;
    using ToBottom = PullIfVaries<BottomLink, By, Ranged, AtEndOfCells<Side::bottom, Stored<Place::centers>>>;
    using Stages = StagesOf<Find, GoBack, ToMass, ToLink, ToBottom>;

    static void run(ReverseWork& work, const DownwardParts& parts, const Leaves& given) {
      const Inputs found = work.add(*GoBack::get(), parts.cell + parts.find_sources(work) + given);
      ToMass::run(work, parts.mass, Inputs{found[0]});
      ToLink::run(work, parts.link, Inputs{found[1]});
      ToBottom::run(work, parts.bottom_link, Inputs{found[2]});
    }
  };
};

}  // namespace fuse::detail
