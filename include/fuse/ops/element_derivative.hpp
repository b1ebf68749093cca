// Derivatives of an element's interpolating polynomials, along both its axes.
#pragma once

#include <cstdint>
#include <type_traits>

#include <fuse/ops/group_stage.hpp>

namespace fuse::detail {

template <class Real>
struct DerivativeRule {
  const Real* rows;
  int nodes;
};

/// Three terms of a derivative at one node, which are all of it for up to four nodes along an edge.
template <class Real>
struct DerivativeTerms {
  static constexpr int count = 3;
  const Real* own;
  const Real* others[count];
  Real own_weight;
  Real weights[count];

  /// Takes the nodes from `ahead` places on. `stride` columns lie between two nodes on this axis.
  template <class Frame>
  FUSE_HD DerivativeTerms(const Frame& frame, int slot, DerivativeRule<Real> rule, int node, int stride,
                          int ahead)
      : own(frame.template of_peer<Real>(0, slot)) {
    const Real* row = rule.rows + node * derivative_row;
    own_weight = ahead == 1 ? row[0] : Real(0);
    FUSE_DETAIL_UNROLL
    for (int term = 0; term < count; ++term) {
      const int distance = ahead + term < rule.nodes ? ahead + term : 0;
      weights[term] = row[ahead + term];
      others[term] = frame.template of_peer<Real>(
          stride * (node + distance < rule.nodes ? distance : distance - rule.nodes), slot);
    }
  }

  FUSE_HD Real operator()(int k) const {
    const Real x = own[k];
    return own_weight * x + weights[0] * (others[0][k] - x) + weights[1] * (others[1][k] - x) +
           weights[2] * (others[2][k] - x);
  }
};

enum class Derivatives : std::uint8_t {
  gradient,    // (D1 x, D2 x)
  divergence,  // D1 x1 + D2 x2
  curl,        // D1 x2 - D2 x1
};

/// The leaves are the operand, the node and the rule.
template <Derivatives D, class Real, class Leaves>
struct DerivativeStage : StageOver<Leaves, D == Derivatives::gradient ? 2 : 1> {
  static constexpr int cost = 24;

  template <class Frame>
  FUSE_HD static void run(const Frame& frame) {
    const auto rule = frame.template constant<DerivativeRule<Real>>(0);
    add_terms<true>(frame, rule, 1);
    FUSE_DETAIL_KEEP_LOOP
    for (int ahead = 1 + Terms::count; ahead < rule.nodes; ahead += Terms::count)
      add_terms<false>(frame, rule, ahead);
    frame.group_barrier();
  }

 private:
  using Terms = DerivativeTerms<Real>;

  template <bool First, class Frame>
  FUSE_HD static void add_terms(const Frame& frame, DerivativeRule<Real> rule, int ahead) {
    const int node = pair_in(frame, Leaves::slots - 1);
    const Terms along1(frame, D == Derivatives::curl ? 1 : 0, rule, first_of(node), 1, ahead);
    const Terms along2(frame, D == Derivatives::divergence ? 1 : 0, rule, second_of(node), rule.nodes, ahead);
    // Waiting for the others hides the wait for the weights.
    if constexpr (First) frame.group_barrier();
    for_each_point<LevelsOf<Leaves, Real, First>>(
        frame, [&](auto /*cursor*/, int k) FUSE_DETAIL_FORCE_INLINE {
          const Real d1 = along1(k), d2 = along2(k);
          const auto put = [&](int output, Real value) FUSE_DETAIL_FORCE_INLINE {
            Real& result = frame.template slot_of<Real, false>(Leaves::slots + output)[k];
            result = First ? value : result + value;
          };
          put(0, D == Derivatives::gradient ? d1 : (D == Derivatives::curl ? d1 - d2 : d1 + d2));
          if constexpr (D == Derivatives::gradient) put(1, d2);
        });
  }
};

template <Derivatives D, class Real>
struct DerivativeOf {
  template <class Leaves>
  using Stage = DerivativeStage<D, Real, Leaves>;
};

/// The same slots under a type of value that only counts them, so that operands share one stage's code.
template <class V, class G, class Tree, class Stages>
auto slots_as(const Expr<G, Tree, Stages>& x) {
  return Expr<G, typename Tree::template Holding<V>, Stages>(x.capture);
}

/// A gradient is a `Covariant12`, and the others are scalars.
template <Derivatives D, class X>
auto differentiate(const X& x, bool weak, const char* name) {
  using G = typename X::Grid;
  using Real = typename G::Real;
  constexpr bool gradient = D == Derivatives::gradient;
  const G grid = x.grid();
  const Connectivity& mesh = Connectivity::of(*Access::inside(grid), name);
  const auto operand = slots_as<std::conditional_t<gradient, Real, Covariant12<Real>>>(
      for_peers(x, "operand of a derivative"));
  const auto leaves = gather(operand, column_value<int>(grid, mesh.node),
                             constant<G>(DerivativeRule<Real>{mesh.derivative<Real>(weak), mesh.nodes}));
  return add_group_stage<DerivativeOf<D, Real>::template Stage,
                         std::conditional_t<gradient, Covariant12<Real>, Real>>(leaves, mesh.elements, name);
}

}  // namespace fuse::detail
