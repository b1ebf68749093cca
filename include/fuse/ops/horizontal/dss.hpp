// Weighted direct stiffness summation, which makes a value continuous between elements.
#pragma once

#include <type_traits>

#include <fuse/field/state.hpp>
#include <fuse/ops/geometry/vectors.hpp>
#include <fuse/ops/horizontal/group_stage.hpp>

namespace fuse {
namespace detail {

/// The leaves are the operand, the column's share, and its place among the copies. All copies do the same
/// arithmetic, and so get the same bits; and what is already continuous stays as it is.
template <class Real, class Leaves>
struct MeanOfCopies : StageOver<Leaves, Leaves::slots - 2> {
  static constexpr int scalars = Leaves::slots - 2;
  static constexpr int cost = 8 * scalars;

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    const int place = pair_in(frame, scalars + 1);
    frame.group_barrier();
    int distances[most_copies];
    Real shares[most_copies];
    // The first copy stands in for those that a node lacks, and adds nothing.
    FUSE_DETAIL_UNROLL
    for (int copy = 0; copy < most_copies; ++copy) {
      distances[copy] = (copy < second_of(place) ? copy : 0) - first_of(place);
      shares[copy] = *frame.template of_peer<Real>(distances[copy], scalars);
    }
    FUSE_DETAIL_UNROLL
    for (int scalar = 0; scalar < scalars; ++scalar) {
      const auto copy = [&](int index) FUSE_DETAIL_FORCE_INLINE {
        return frame.template of_peer<Real>(distances[index], scalar);
      };
      const Real *a = copy(0), *b = copy(1), *c = copy(2), *d = copy(3);
      Real* mean = frame.template slot_of<Real, false>(Leaves::slots + scalar);
      for_each_point<LevelsOf<Leaves, Real>>(frame, [&](auto /*cursor*/, int k) FUSE_DETAIL_FORCE_INLINE {
        mean[k] = a[k] + (shares[1] * excess(b[k], a[k]) + shares[2] * excess(c[k], a[k]) +
                          shares[3] * excess(d[k], a[k]));
      });
    }
    frame.group_barrier();
  }

 private:
  /// Equal copies differ by nothing, even if they are infinite.
  FUSE_HD static Real excess(Real copy, Real first) { return copy == first ? 0 : copy - first; }
};

template <class Real>
struct MeanOf {
  template <class Leaves>
  using Stage = MeanOfCopies<Real, Leaves>;
};

/// Of each scalar as it is.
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

/// Gives each copy of a shared node the mean over all its copies, weighted by area. It takes an expression or
/// a state. A vector with horizontal components is averaged in the physical basis, and a vertical one as it
/// is.
template <class X>
  requires Expression<X> || State<X> || detail::Absent<X>
[[nodiscard]] auto dss(const X& x) {
  return detail::map_leaves(x, [](const auto& member) { return detail::continuous(member); });
}

}  // namespace fuse
