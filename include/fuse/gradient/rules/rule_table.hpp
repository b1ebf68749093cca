// Maps the set of stage types of some statements to the rules of their derivatives, and to the stage types
// that those rules add.
#pragma once

#include <type_traits>

#include <fuse/expr/statements.hpp>
#include <fuse/gradient/rules/diffusion_rules.hpp>
#include <fuse/gradient/rules/group_rules.hpp>
#include <fuse/gradient/rules/loop_rules.hpp>
#include <fuse/gradient/rules/map_rules.hpp>
#include <fuse/gradient/rules/solve_rules.hpp>
#include <fuse/gradient/rules/sweep_rules.hpp>
#include <fuse/kernel/gradient/passes.hpp>
#include <fuse/run/compile_stages.hpp>

namespace fuse::detail {

/// The stages that the steps of a `Shortcut` need rules for. The Jacobian counts as a constant there.
template <class Stage>
inline constexpr bool makes_jacobian = false;
template <class Tree>
inline constexpr bool makes_jacobian<MapStage<Tree>> =
    has_duals<typename Tree::Value> || is_band<typename Tree::Value>;
template <class Stage>
inline constexpr bool makes_jacobian<OnActiveLevels<Stage>> = makes_jacobian<Stage>;

/// The stage types behind a member of a set that a gradient may pass through.
template <class Member>
struct Passable {
  using Type = std::conditional_t<feature_bit<Member> == 0, TypeSet<Member>, TypeSet<>>;
};
template <class All, class... Residuals, class... Steps>
struct Passable<Opaque<All, TypeSet<Residuals...>, TypeSet<Steps...>>>
    : UnionOfMany<typename Passable<Residuals>::Type...,
                  std::conditional_t<makes_jacobian<Steps>, TypeSet<>, typename Passable<Steps>::Type>...> {};

template <class Stage>
inline constexpr bool gives_reals = true;
template <bool Up, Place To, class... Rest>
inline constexpr bool gives_reals<ScanStage<Up, To, Rest...>> =
    real_count<typename ScanStage<Up, To, Rest...>::Result::Value> > 0;
template <class Item, int Width>
inline constexpr bool gives_reals<Listed<AxisJoinStage<Item, Width>>> = real_count<typename Item::Value> > 0;

template <bool Reverse, unsigned By, class Stage, bool Ranged = false>
struct RuleOf {
  using Dependence = typename DependenceOf<Stage>::Type;
  using Rule = std::conditional_t<Reverse, ReverseRule<Stage, By, Ranged>, ForwardRule<Stage, By, Ranged>>;

  static constexpr bool can_vary() {
    if constexpr (std::is_void_v<Dependence>) {
      return gives_reals<Stage>;
    } else {
      return varies<Dependence, By>;
    }
  }

  using Stages = typename std::conditional_t<can_vary(), Rule, NotDerived>::Stages;

  static StageRule get() {
    StageRule rule{&typeid(std::conditional_t<Ranged, OnActiveLevels<Stage>, Stage>), nullptr, nullptr,
                   nullptr};
    if constexpr (!can_vary()) {
      rule.dependence = &tree_facts<NoChange<int>, By>;
    } else {
      if constexpr (!std::is_void_v<Dependence>) rule.dependence = &tree_facts<Dependence, By>;
      if constexpr (Reverse) {
        rule.reverse = &Rule::run;
      } else {
        rule.forward = &Rule::run;
      }
    }
    return rule;
  }
};

template <bool Reverse, unsigned By, class Stage>
struct RuleOf<Reverse, By, OnActiveLevels<Stage>, false> : RuleOf<Reverse, By, Stage, true> {};

template <Helper Which, class Operand, class Derived>
struct HelperOf {
  using Stages = typename Derived::Stages;

  static void add_to(RuleTable& table) {
    table.helpers.push_back({Which,
                             {.type = scalar_type<typename Operand::Value>,
                              .place = Operand::place,
                              .points = Operand::width > 1},
                             Derived::get()});
  }
};

template <class... Members>
struct HelperList {
  using Stages = StagesOf<Members...>;
  static void add_to([[maybe_unused]] RuleTable& table) { (Members::add_to(table), ...); }
};

template <bool Wanted, class... Members>
using HelpersIf = std::conditional_t<Wanted, HelperList<Members...>, HelperList<>>;

template <class X>
using ConstantHelper =
    HelperOf<Helper::constant, X,
             DerivedMap<Widen<X::width, Broadcast<X::place, Constant<typename X::Value>>>>>;
template <class X>
using SumHelper = HelperOf<Helper::sum_of_two, X, DerivedMap<Apply<Add, X, X>>>;
template <class X, class Sum = ScanStage<true, Place::surface, Constant<Add>, Apply<MakePack, X>,
                                         ZeroTree<typename X::Value, Place::anywhere>, typename X::Value>>
using LevelSumHelper =
    HelperOf<Helper::level_sum, X,
             DerivedAs<Sum, false, Read<typename X::Value, Place::surface, 0, 0, false, X::width>>>;

/// The helpers for the values that the tree `X` reads. Only a root, which lies in a loop, is ever negated.
template <bool Reverse, bool Loops, class X>
using HelpersAt = HelperList<
    ConstantHelper<X>, HelpersIf<Loops, HelperOf<Helper::negated, X, DerivedMap<Apply<Negate, X>>>>,
    HelpersIf<Reverse, SumHelper<X>,
              HelperOf<Helper::sum_of_three, X, DerivedMap<Apply<Add, Apply<Add, X, X>, X>>>,
              HelpersIf<has_levels<X::place>, LevelSumHelper<X>>,
              HelpersIf<(X::width > 1),
                        HelperOf<Helper::axis_sum, X,
                                 DerivedAs<AxisSumStage<X>, false, Read<typename X::Value, X::place>>>>>>;

template <bool Reverse, bool Loops, class Real, int Width>
using HelpersOf = HelperList<HelpersAt<Reverse, Loops, Read<Real, Place::surface, 0, 0, false, Width>>,
                             HelpersAt<Reverse, Loops, Read<Real, Place::centers, 0, 0, false, Width>>,
                             HelpersAt<Reverse, Loops, Read<Real, Place::faces, 0, 0, false, Width>>>;

using Count = Read<int, Place::surface>;
using PassHelpers = HelperList<
    ConstantHelper<Count>, SumHelper<Count>,
    HelperOf<Helper::last_stretch, Count, DerivedMap<Apply<LastStretch, Count, Count, Constant<int>>>>>;

template <class Stage>
inline constexpr bool gives_doubles = false;
template <class Tree>
inline constexpr bool gives_doubles<MapStage<Tree>> = count_scalars_of<typename Tree::Value, double>() > 0;
template <class Stage>
inline constexpr bool gives_doubles<OnActiveLevels<Stage>> = gives_doubles<Stage>;

template <class Member>
inline constexpr int width_of_member = Member::width;
template <Feature Wanted>
inline constexpr int width_of_member<Needs<Wanted>> = 1;

template <bool Reverse, unsigned By, class Real, int Width, class All, class Passed>
struct RulesFor;

template <bool Reverse, unsigned By, class Real, int Width, class... All, class... Passed>
struct RulesFor<Reverse, By, Real, Width, TypeSet<All...>, TypeSet<Passed...>> {
  static constexpr bool loops = TypeSet<All...>::template contains<Needs<Feature::control>>;
  static constexpr int width = largest(Width, width_of_member<All>...);

  template <class T>
  using HelpersIn = HelperList<HelpersOf<Reverse, loops, T, 1>,
                               HelpersIf<(width > 1), HelpersOf<Reverse, loops, T, width>>>;
  /// A float grid may keep some values, such as the time, in double.
  using Helpers =
      HelperList<HelpersIn<Real>,
                 HelpersIf<std::is_same_v<Real, float> && (gives_doubles<All> || ...), HelpersIn<double>>,
                 HelpersIf<Reverse && loops, PassHelpers>>;

  /// A derivative has no derivative of its own.
  using Stages = TypeSet<Opaque<Union<TypeSet<All...>, StagesOf<RuleOf<Reverse, By, Passed>..., Helpers>>>>;

  static const RuleTable& table() {
    // It is never destroyed, since the destructor of a static object may still need it.
    static const RuleTable& all = *new RuleTable([] {
      RuleTable made{{RuleOf<Reverse, By, Passed>::get()...}, {}};
      Helpers::add_to(made);
      return made;
    }());
    return all;
  }
};

template <bool Reverse, unsigned By, class Real, int Width, class... Members>
RulesFor<Reverse, By, Real, Width, typename UnionOfMany<typename Unpacked<Members>::Type...>::Type,
         typename UnionOfMany<typename Passable<Members>::Type...>::Type>
    rules_for(TypeSet<Members...> /*set*/);

/// `Width` is that of the widest field that the request names.
template <bool Reverse, unsigned By, class Real, int Width, class Set>
using Rules = decltype(rules_for<Reverse, By, Real, Width>(Set{}));

}  // namespace fuse::detail
