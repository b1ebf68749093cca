// Checks the operands of a remapping, and shows those of the source to stages on the target's grid.
#pragma once

#include <concepts>
#include <type_traits>

#include <fuse/kernel/geometry/vectors.hpp>
#include <fuse/kernel/remap/coordinate.hpp>
#include <fuse/ops/geometry/derived_grids.hpp>

namespace fuse::detail {

/// Throws unless the grids have the same columns on one device. A failure on either is then reported on both.
FUSE_DETAIL_SETUP void connect_for_remap(const GridData& source, const GridData& target) {
  if (!source.shares_device(target))
    refuse({"remap: the grids lie on different devices; make them from one Device"});
  if (source.columns.count() != target.columns.count()) {
    refuse({"remap: the grids must have the same columns, but the source has ", source.describe(),
            " and the target ", target.describe()});
  }
  target.failures.join(source.failures);
}

/// Reads the slots of `x`, a stored value of the source, from a stage on the `target`.
template <class Target, class G, class Tree, class Stages>
auto seen_from(const Target& target, const Expr<G, Tree, Stages>& x) {
  using All = Union<Stages, typename TraitsOf<G>::Stages, TypeSet<Needs<Feature::other_levels>>>;
  return Expr<Target, Tree, All>(capture_on(Access::inside(target), x.capture));
}

/// The active cells of `source`, as a stage on the `target` reads them.
template <class Target, class G>
auto source_cells(const Target& target, const G& source) {
  if constexpr (has_range<G>) {
    return seen_from(target, Expr<G, Read<CellRange, Place::surface>>(Access::inside(source)->overlay.range));
  } else {
    return constant<Target>(CellRange{0, source.count(centers)});
  }
}

template <class G, class X>
auto coordinate_operand(const X& x) {
  const auto value = lift_real<G>(x);
  using Tree = typename decltype(value)::Tree;
  static_assert(std::is_same_v<typename Tree::Value, typename G::Real> && Tree::width == 1,
                "fuse::remap: a coordinate is a real scalar without an extra axis, and cannot be "
                "differentiated; hold it fixed with frozen(x)");
  check_defined<Tree>();
  return value;
}

/// Stores a coordinate, and reports `failure` where it is not monotone or not finite.
template <class X>
auto monotone_coordinate(const X& x, const char* name, const char* failure) {
  static_assert(!is_periodic<typename X::Grid>,
                "fuse::remap needs a column with ends, and a periodic grid has none");
  // The check reads each value twice, and must get the same bits both times.
  const auto once = staged(x, StageReason::helper, name);
  return sound_values(assemble<SoundCoordinate<typename decltype(once)::Tree>>(once), name, failure);
}

template <class X>
auto source_coordinate(const X& from) {
  return monotone_coordinate(from, "source of remap",
                             "remap: the source's coordinate must be finite, and either rise or fall all the "
                             "way up the column; it does not");
}

/// Calls `remap_scalar` on each stored scalar of `x`, which lies on `source` at the points of `P`, and puts
/// the results together.
template <Place P, class G, class X, class Function>
auto remap_components(const G& source, const X& x, const Function& remap_scalar) {
  using Real = typename G::Real;
  static_assert(Expression<X>, "fuse::remap takes a field or an expression, or a state of them");
  const auto value = lift_real<G>(x);
  using Tree = typename decltype(value)::Tree;
  using V = typename Tree::Value;
  static_assert(
      Tree::place == P,
      "fuse::remap: to interpolate, give the source's coordinate at the points of x; to conserve with "
      "remapping::piecewise_constant or parabolic, give x on centres and both coordinates on faces");
  static_assert(!has_duals<V>, "fuse::remap has no banded Jacobian; hold its operand fixed with frozen(x)");
  static_assert(std::is_same_v<RealOf<V>, Real> && (Number<V> || is_vector<V>),
                "fuse::remap takes real scalars and vectors; take a record apart with members(x)");
  check_defined<Tree>();
  common_grid(Access::inside(source), value.capture->grid);
  const auto stored = staged(in_each_column(value), StageReason::helper, "operand of remap");
  if constexpr (is_vector<V>) {
    static_assert(V::basis == Basis::physical,
                  "fuse::remap: this vector's basis belongs to its own grid; convert it with physical12(u), "
                  "physical3(u) or physical123(u)");
    return unpack(pack_from<scalar_count<V>>([&]<class Index>(Index /*component*/) {
                    return remap_scalar(part_at<Real>(stored, Index::value));
                  }),
                  [](const auto&... components) { return apply_at_points<MakeVector<V>>(components...); });
  } else {
    return remap_scalar(stored);
  }
}

/// Stores the result of a search. Only `beyond::fail` can make it fail, with the message `failure`.
template <Outside Rule, class G, class Tree, class Stages>
auto stored_search(const Expr<G, Tree, Stages>& search, const char* failure) {
  return add_stage<MapStage<Tree>, Read<typename Tree::Value, Tree::place>>(
      search, StageReason::helper, "search of remap", Rule == Outside::fail ? failure : nullptr);
}

}  // namespace fuse::detail
