// Derivatives of an element's interpolating polynomials, along both its axes.
#pragma once

#include <cstdint>
#include <type_traits>

#include <fuse/ops/horizontal/group_stage.hpp>

namespace fuse::detail {

template <class Real>
struct DerivativeRule {
  const DerivativeWeights<Real>* rows;
  int nodes;
};

/// Those terms of a derivative that one `DerivativeWeights` has.
template <class Real>
struct DerivativeTerms {
  static constexpr int count = DerivativeWeights<Real>::count;
  DerivativeWeights<Real> row;
  const Real* own;
  const Real* others[count];

  /// `stride` columns lie between two nodes on this axis.
  template <class Frame>
  FUSE_HD DerivativeTerms(const Frame& frame, int slot, const DerivativeWeights<Real>* weights, int stride)
      : row(load_whole(weights)), own(frame.template of_peer<Real>(0, slot)) {
    FUSE_DETAIL_UNROLL
    for (int term = 0; term < count; ++term)
      others[term] = frame.template of_peer<Real>(stride * row.distances[term], slot);
  }

  FUSE_HD Real operator()(int k) const {
    const Real x = own[k];
    return row.own * x + row.weights[0] * (others[0][k] - x) + row.weights[1] * (others[1][k] - x) +
           row.weights[2] * (others[2][k] - x);
  }

 private:
  /// Left to itself, nvcc loads each member apart.
  FUSE_HD static DerivativeWeights<Real> load_whole(const DerivativeWeights<Real>* weights) {
#ifdef __CUDA_ARCH__
    struct {
      int4 parts[sizeof *weights / 16];
    } words;
#pragma unroll
    for (unsigned part = 0; part < sizeof words / 16; ++part)
      words.parts[part] = __ldg(reinterpret_cast<const int4*>(weights) + part);
    DerivativeWeights<Real> whole;
    memcpy(&whole, &words, sizeof whole);
    return whole;
#else
    return *weights;
#endif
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
    add_terms<true>(frame, rule.rows, rule.nodes);
    FUSE_DETAIL_KEEP_LOOP
    for (int pass = 1; pass * Terms::count + 1 < rule.nodes; ++pass)
      add_terms<false>(frame, rule.rows + pass * rule.nodes, rule.nodes);
    frame.group_barrier();
  }

 private:
  using Terms = DerivativeTerms<Real>;

  template <bool First, class Frame>
  FUSE_HD static void add_terms(const Frame& frame, const DerivativeWeights<Real>* rows, int nodes) {
    const int node = pair_in(frame, Leaves::slots - 1);
    const Terms along1(frame, D == Derivatives::curl ? 1 : 0, rows + first_of(node), 1);
    const Terms along2(frame, D == Derivatives::divergence ? 1 : 0, rows + second_of(node), nodes);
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
