// Weighted direct stiffness summation, which makes a value continuous between elements.
#pragma once

#include <fuse/field/state.hpp>
#include <fuse/kernel/horizontal/dss.hpp>
#include <fuse/ops/geometry/vectors.hpp>
#include <fuse/ops/horizontal/group_stage.hpp>

namespace fuse {
namespace detail {

/// Leaves open only the stage's `Leaves`, which `add_group_stage` fills in.
template <class Real>
struct MeanOf {
  template <class Leaves>
  using Stage = MeanOfCopies<Real, Leaves>;
};

/// Averages each component over a node's copies, without changing its basis.
template <class X>
auto mean_of_copies(const X& x) {
  using G = typename X::Grid;
  using Real = typename G::Real;
  const G grid = x.grid();
  const Connectivity& mesh = Connectivity::of(*Access::inside(grid), "dss");
  const auto operand = for_peers(x, "operand of dss");
  const auto leaves =
      gather(operand, column_value<Real>(grid, mesh.share), column_value<int>(grid, mesh.place_among_copies));
  return add_group_stage<MeanOf<Real>::template Stage, typename decltype(operand)::Value>(
      leaves, mesh.shared_nodes, "dss");
}

inline Zero continuous(Zero /*absent*/) { return zero; }

/// The DSS of one expression. Neighbouring elements have different horizontal axes, so a vector with
/// horizontal components is averaged in the physical basis, which they share.
template <Expression X>
auto continuous(const X& x) {
  using V = typename X::Value;
  if constexpr (is_zero<X>) {
    return x;
  } else if constexpr (!is_vector<V>) {
    static_assert(RealScalar<V>, "fuse::dss takes scalars and vectors; take a record's members one by one");
    return mean_of_copies(x);
  } else if constexpr (V::axes == Axes::vertical) {
    return mean_of_copies(x);
  } else {
    return in_basis<V::basis, V::axes>(mean_of_copies(in_basis<Basis::physical, V::axes>(x)));
  }
}

}  // namespace detail

/// Gives each copy of a shared node the mean over all its copies, weighted by area. `x` is an expression or a
/// state. A vector with horizontal components is averaged in the physical basis, and a vertical vector in its
/// own basis.
template <class X>
  requires Expression<X> || State<X> || detail::Absent<X>
[[nodiscard]] auto dss(const X& x) {
  return detail::map_leaves(x, [](const auto& member) { return detail::continuous(member); });
}

}  // namespace fuse
