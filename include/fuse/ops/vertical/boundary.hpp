// Builders that give an expression its values at the ends of the column. conditions.hpp defines closers, and
// a row is a level that is counted inward from an end.
#pragma once

#include <type_traits>

#include <fuse/kernel/vertical/boundary.hpp>
#include <fuse/ops/vertical/conditions.hpp>
#include <fuse/ops/vertical/stencil.hpp>

namespace fuse {
namespace detail {

/// Converts a datum to the type `Like`. The result keeps the derivatives of the datum, and does not take on
/// those of `Like`.
template <class Like, class G, class Datum>
auto datum_as(const Datum& datum) {
  using V = typename Undifferentiated<Like>::Type;
  if constexpr (Absent<Datum>) {
    return zero_on<V, Place::anywhere, G>(nullptr);
  } else {
    const auto given = lift<G>(datum);
    using Given = typename decltype(given)::Value;
    if constexpr (converts_to<typename Undifferentiated<Given>::Type, V>) {
      return converted<Promoted<V, ScalarOf<Given>>>(given);
    } else {
      static_assert(
          never<V>,
          "fuse: this boundary value must be of the operand's type: a scalar, or a vector of the same "
          "basis, such as Covariant3<double>{0}");
      return zero_on<V, Place::anywhere, G>(nullptr);
    }
  }
}

/// Gives `x` the value `datum` in the row `Row` at one end.
template <Side S, int Row = 0, class X, class Datum>
auto set_end(const char* name, const X& x, const Datum& datum) {
  const auto value = at_end<S>(datum_as<typename X::Value, typename X::Grid>(datum));
  return with_enough_levels(
      name, assemble<SetEnd<S, Row, typename X::Tree, typename decltype(value)::Tree>>(x, value));
}

/// A closer that puts the datum of a condition of the kind `K` into the row `Row`. `Name::name` is the name
/// of the operator in messages.
template <class Name, Kind K = Kind::value, int Row = 0>
struct ValueCloser {
  template <Side S, class X, class C>
  static auto close(const X& x, const C& condition) {
    if constexpr (C::kind != K) {
      return x;
    } else if constexpr (K == Kind::gradient || K == Kind::curl) {
      using V = typename X::Value;
      return set_end<S, Row>(Name::name, x, vector_datum<S, V::basis, V::axes>(x.grid(), condition.datum));
    } else {
      return set_end<S, Row>(Name::name, x, condition.datum);
    }
  }
};

/// A closer for `extrapolate`, which copies the next row into the end row.
template <class Name, int Ends>
struct InwardCloser {
  template <Side S, class X, class C>
  static auto close(const X& x, const C& /*condition*/) {
    if constexpr (C::kind == Kind::extrapolate) {
      return with_enough_levels(Name::name, assemble<CopyInward<S, Ends, typename X::Tree>>(x));
    } else {
      return x;
    }
  }
};

/// Applies the conditions that act on an operator's result. `extrapolate` copies the next row into the end
/// row, and a condition of another kind `K` puts its datum into the row `Row`.
template <class Name, Kind K, int Row = 0, class X, class... Conditions>
auto close_result(const X& x, const Conditions&... conditions) {
  constexpr int ends =
      (0 + ... + (Conditions::kind == K || Conditions::kind == Kind::extrapolate ? Conditions::ends : 0));
  if constexpr (!is_periodic<typename X::Grid>) {
    // The two ends must not claim the same row, and extrapolation needs a row between them.
    constexpr bool extrapolates = ((Conditions::kind == Kind::extrapolate) || ...);
    check_rows(Name::name, *x.capture->grid, X::Tree::place, ends * (Row + 1) + int{extrapolates});
  }
  const auto extrapolated = close_ends<InwardCloser<Name, ends>>(x, conditions...);
  if constexpr (K == Kind::extrapolate) {
    return extrapolated;
  } else {
    return close_ends<ValueCloser<Name, K, Row>>(extrapolated, conditions...);
  }
}

struct SetBoundary {
  static constexpr const char* name = "set_boundary";
};

}  // namespace detail

/// Replaces the end points of `x`, as `set_value(b)` or `extrapolate` says. `x` need not have a value there.
/// `set_boundary<1>` instead sets the points next to the ends, to a number or a surface value.
template <int Row = 0, Expression X, BoundaryCondition... Conditions>
  requires(Row >= 0)
[[nodiscard]] auto set_boundary(const X& x, const Conditions&... conditions) {
  using detail::Kind;
  using Allowed =
      std::conditional_t<Row == 0, detail::Kinds<Kind::value, Kind::extrapolate>, detail::Kinds<Kind::value>>;
  static_assert(detail::has_levels<detail::place_of<X>>,
                "fuse::set_boundary takes an expression on centres or faces");
  static_assert(Allowed::template cover<Conditions...>,
                "fuse::set_boundary takes set_value(b), or extrapolate for the end points");
  return detail::close_result<detail::SetBoundary, Kind::value, Row>(detail::lift(x), conditions...);
}

}  // namespace fuse
