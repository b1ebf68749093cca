// The difference across a point, of which gradient, divergence and curl are made.
#pragma once

#include <fuse/ops/vertical/boundary.hpp>

namespace fuse::detail {

struct Difference {
  static constexpr int cost = 1;
  template <class V, int First>
  FUSE_HD V operator()(const Neighbours<V, First, First + 1>& x) const {
    return x[First + 1] - x[First];
  }
};

/// The boundary lies half a cell from the nearest centre.
struct DifferenceToBoundary {
  static constexpr int row = 0;
  template <class V, class X>
  FUSE_HD V operator()(int inward, const V& value, const X& x) const {
    return (x[0] - value) * (2 * inward);
  }
};

/// The base of an operator whose boundary value needs no conversion.
struct DifferencesItsOperand {
  template <Side S, class G, class Datum>
  static Datum boundary_value(const G& /*grid*/, const Datum& datum) {
    return datum;
  }
};

/// Lets `set_value` give the operand at the boundary. `Operator::boundary_value<Side>(grid, datum)` puts the
/// datum into the terms of what is differenced.
template <class Operator>
struct DifferenceCloser {
  template <Side S, class X, class C>
  static auto close(const X& x, const C& condition) {
    if constexpr (C::kind == Kind::value) {
      const auto value = datum_as<typename X::Value, typename X::Grid>(
          Operator::template boundary_value<S>(x.grid(), condition.datum));
      if constexpr (Operator::to == Place::faces) {
        return with_closure<S, DifferenceToBoundary>(Operator::name, x, value);
      } else {
        return set_end<S>(Operator::name, x, value);
      }
    } else {
      return x;
    }
  }
};

/// The upper neighbour minus the lower one, at the points of `Operator::to`.
template <class Operator, class X, class... Conditions>
auto difference(const X& x, const Conditions&... conditions) {
  using G = typename X::Grid;
  using Closer = DifferenceCloser<Operator>;
  constexpr Place to = Operator::to;
  if constexpr (to == Place::faces) {
    return close_ends<Closer>(make_stencil<to>(Operator::name, Difference{}, pair_around<to, G>(x)),
                              conditions...);
  } else {
    return make_stencil<to>(Operator::name, Difference{},
                            pair_around<to, G>(close_ends<Closer>(x, conditions...)));
  }
}

}  // namespace fuse::detail
