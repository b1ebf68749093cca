// Builds the derivatives of an element's interpolating polynomials, along both of the element's axes.
#pragma once

#include <type_traits>

#include <fuse/kernel/horizontal/element_derivative.hpp>
#include <fuse/ops/horizontal/group_stage.hpp>

namespace fuse::detail {

/// Leaves open only the stage's `Leaves`, which `add_group_stage` fills in.
template <Derivatives D, class Real>
struct DerivativeOf {
  template <class Leaves>
  using Stage = DerivativeStage<D, Real, Leaves>;
};

/// Reads the same slots as values of type `V`. The stage only counts its slots, so operands of different
/// types can then share its code.
template <class V, class G, class Tree, class Stages>
auto slots_as(const Expr<G, Tree, Stages>& x) {
  return Expr<G, typename Tree::template Holding<V>, Stages>(x.capture);
}

/// Differentiates `x` within each element. A gradient is a `Covariant12`; a divergence or a curl is a scalar.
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
                             constant<G>(DerivativeTable<Real>{mesh.derivative<Real>(weak), mesh.nodes}));
  return add_group_stage<DerivativeOf<D, Real>::template Stage,
                         std::conditional_t<gradient, Covariant12<Real>, Real>>(leaves, mesh.elements, name);
}

}  // namespace fuse::detail
