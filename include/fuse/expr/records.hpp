// Records in expressions: making them, and taking them apart.
#pragma once

#include <tuple>
#include <type_traits>
#include <utility>

#include <fuse/expr/apply.hpp>
#include <fuse/expr/lazy.hpp>
#include <fuse/expr/precise.hpp>

namespace fuse {
namespace detail {

/// Makes a record's members addressable. A field already has them in arrays, and any other expression becomes
/// a stage.
template <class X>
auto stored_record(const X& x) {
  if constexpr (is_field<X>) {
    return x;
  } else {
    return staged(x, StageReason::helper, "record");
  }
}

/// The `Member` that starts at scalar `first` of a stored record. A float grid has no fields of doubles, so
/// there a double is a precise expression.
template <class Member, class X>
auto part_at(const X& x, int first) {
  using G = typename X::Grid;
  constexpr int count = scalar_count<Member>;
  if constexpr (std::is_same_v<Member, double> && std::is_same_v<typename G::Real, float>) {
    const auto whole = lift(x);
    using Whole = decltype(whole);
    return precise(Expr<G, typename Whole::Tree::template Holding<double>, typename Whole::Stages>(
        capture_some(whole.capture, first, count)));
  } else if constexpr (is_field<X>) {
    return Access::make<BasicField<G, typename X::Location, Member, X::layout>>(
        part_of(*Access::inside(x), first, count));
  } else {
    return Expr<G, typename X::Tree::template Holding<Member>, typename X::Stages>(
        capture_some(x.capture, first, count));
  }
}

template <class X, class... Members>
auto all_parts(const X& x, MemberTypes<Members...> /*types*/) {
  int next = 0;
  return std::tuple{part_at<Members>(x, std::exchange(next, next + scalar_count<Members>))...};
}

/// Converts an operand to the type `V`.
template <class V, class G, class X>
auto lift_as(const X& x) {
  if constexpr (Absent<X>) {
    return zero_on<V, Place::anywhere, G>(nullptr);
  } else {
    static_assert(converts_to<typename decltype(lift<G>(x))::Value, V>,
                  "fuse::make_record: an operand is not of its member's type");
    return converted<V>(lift<G>(x));
  }
}

template <class Record, class... Members, class... X>
auto record_of(MemberTypes<Members...> /*types*/, const X&... x) {
  static_assert(sizeof...(Members) == sizeof...(X), "fuse::make_record takes one operand for each member");
  return apply_at_points<MakeRecord<Record>>(lift_as<Members, GridOf<X...>>(x)...);
}

}  // namespace detail

/// Makes a record from its members, in the order of their declaration.
template <detail::PlainStruct Record, class... X>
  requires detail::AnyExpression<X...>
[[nodiscard]] auto make_record(const X&... members) {
  return detail::record_of<Record>(detail::MemberTypesOf<Record>{}, members...);
}

/// Makes a record from a template over the scalar type, as in `make_record<Parcel>(theta, q)`.
template <template <class> class Record, class... X>
  requires detail::AnyExpression<X...>
[[nodiscard]] auto make_record(const X&... members) {
  using G = detail::GridOf<X...>;
  return make_record<Record<detail::Joined<
      typename G::Real, detail::ScalarOf<typename decltype(detail::lift<G>(members))::Value>...>>>(
      members...);
}

/// Takes one member of a record. A member of a field is itself a field, which shares the memory and can be
/// written.
template <Expression X, class Record, class Member>
  requires std::is_same_v<typename X::Value, Record>
[[nodiscard]] auto member(const X& x, Member Record::* which) {
  return detail::part_at<Member>(detail::stored_record(x), detail::first_scalar_of(which));
}

/// Takes all the members of a record, which is computed only once: `auto [theta, q] = members(parcel)`.
template <Expression X>
  requires detail::PlainStruct<typename X::Value>
[[nodiscard]] auto members(const X& x) {
  return detail::all_parts(detail::stored_record(x), detail::MemberTypesOf<typename X::Value>{});
}

}  // namespace fuse
