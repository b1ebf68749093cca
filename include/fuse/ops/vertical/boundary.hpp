// Gives an expression its values at the ends of the column.
#pragma once

#include <type_traits>

#include <fuse/ops/vertical/conditions.hpp>
#include <fuse/ops/vertical/stencil.hpp>

namespace fuse {
namespace detail {

/// The properties of `Child` once it has a value of its own `Row` points from one end.
template <Side S, int Row, class Child, class... Others>
struct WithEndRow : Pointwise<Child, Others...> {
  using Value = typename Child::Value;
  static constexpr Place place = Child::place;
  static constexpr int cost = Child::cost + 1;
  static constexpr int undefined_bottom =
      S == Side::bottom && Child::undefined_bottom == Row + 1 ? Row : Child::undefined_bottom;
  static constexpr int undefined_top =
      S == Side::top && Child::undefined_top == Row + 1 ? Row : Child::undefined_top;
  static constexpr int margin_bottom = largest(Child::margin_bottom, S == Side::bottom ? Row + 1 : 0);
  static constexpr int margin_top = largest(Child::margin_top, S == Side::top ? Row + 1 : 0);

  template <class C>
  FUSE_HD static bool is_end(C cursor, int k) {
    return !C::interior && k == cursor.template from_end<S, place>(Row);
  }
};

/// `Datum` at one row near an end, where `Child` is not evaluated.
template <Side S, int Row, class Child, class Datum>
struct SetEnd : WithEndRow<S, Row, Child, Datum> {
  using Given = SeenFromRow<typename Datum::Value, S, Child::place, Row>;
  using Value = Promoted<typename Child::Value, Joined<ScalarOf<typename Child::Value>, ScalarOf<Given>>>;
  static constexpr int fewest_rows =
      Row + 1 + (S == Side::bottom ? Child::undefined_top : Child::undefined_bottom);

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    if (SetEnd::is_end(cursor, k))
      return convert_value<Value>(relabel<Given>(Datum::at(cursor.template child<1, Child>(), k)));
    return convert_value<Value>(Child::at(cursor, k));
  }
};

/// At the end row, the value of the row next to it. `Ends` is how many ends of the result are closed.
template <Side S, int Ends, class Child>
struct CopyInward : WithEndRow<S, 0, Child> {
  static constexpr int inward = S == Side::bottom ? 1 : -1;
  using Inner = typename Child::Value;
  using Value = Promoted<Inner, Joined<ScalarOf<Inner>, ScalarOf<Shifted<Inner, inward>>>>;
  static constexpr int fewest_rows = 2 + (S == Side::bottom ? Child::undefined_top : Child::undefined_bottom);

  template <class C>
  FUSE_HD static Value at(C cursor, int k) {
    const bool is_end = CopyInward::is_end(cursor, k);
    if constexpr (C::ranged) {
      const int rows = cursor.template last<Child::place>() + 1 - cursor.first();
      if (is_end && rows < largest(fewest_rows, Ends + 1)) return missing_value<Value>();
    }
    const Inner value = Child::at(cursor, is_end ? k + inward : k);
    return has_duals<Inner> && is_end ? shifted_to<Value, inward>(value) : convert_value<Value>(value);
  }
};

/// A datum as a value of the type `Like`, but with the derivatives that it has itself.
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

template <Side S, int Row = 0, class X, class Datum>
auto set_end(const char* name, const X& x, const Datum& datum) {
  const auto value = at_end<S>(datum_as<typename X::Value, typename X::Grid>(datum));
  return with_enough_levels(
      name, assemble<SetEnd<S, Row, typename X::Tree, typename decltype(value)::Tree>>(x, value));
}

/// Puts the datum of a condition of the kind `K` into the end row. `Name::name` is for messages.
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

/// Takes `extrapolate` to mean the result in the next row.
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

/// Closes the result of an operator: `extrapolate` copies the next row, and another kind `K` sets row `Row`.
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

/// `x` with its end points replaced, by `set_value(b)` or by `extrapolate`; there `x` need not have a value.
/// `set_boundary<1>` sets the points next to the ends instead, to a number or a surface value.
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
