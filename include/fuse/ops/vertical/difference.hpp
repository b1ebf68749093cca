// Builds the difference across a point, from which the gradient, the divergence and the curl are made.
//
// Each operator describes itself by a struct, called `Operator` below, that has:
//
//   name                                its name in messages
//   to                                  the place of its result
//   boundary_value<Side>(grid, datum)   the quantity that is differenced, from the datum of `set_value`
#pragma once

#include <fuse/kernel/vertical/difference.hpp>
#include <fuse/ops/vertical/boundary.hpp>

namespace fuse::detail {

/// The base of an operator whose boundary value needs no conversion.
struct DifferencesItsOperand {
  template <Side S, class G, class Datum>
  static Datum boundary_value(const G& /*grid*/, const Datum& datum) {
    return datum;
  }
};

/// A closer for `set_value`. For a result on faces it adds a closure to the stencil. For a result on centres
/// it replaces the end face of the operand, before the difference is taken.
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
