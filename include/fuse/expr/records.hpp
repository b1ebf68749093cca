// Records in expressions: making them, and taking them apart.
#pragma once

#include <array>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <fuse/core/pack.hpp>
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
/// there a double is a precise expression. An array gives a `std::array` of its elements.
template <class Member, class X>
auto part_at(const X& x, int first) {
  using G = typename X::Grid;
  constexpr int count = scalar_count<Member>;
  if constexpr (array_length<Member> > 0) {
    using Element = ElementOf<Member>;
    return unpack(pack_from<array_length<Member>>(
                      [&](int index) { return part_at<Element>(x, first + index * scalar_count<Element>); }),
                  [](const auto& head, const auto&... rest) {
                    return std::array<std::remove_cvref_t<decltype(head)>, array_length<Member>>{head,
                                                                                                 rest...};
                  });
  } else if constexpr (std::is_same_v<Member, double> && std::is_same_v<typename G::Real, float>) {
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

/// An operand of `make_record` that stands for an array is a `std::array` of operands, or of such arrays.
template <class X>
struct ArrayOperand {
  using Innermost = X;
  static constexpr int length = 0;
};
template <class X, std::size_t Length>
  requires Operand<typename ArrayOperand<X>::Innermost>
struct ArrayOperand<std::array<X, Length>> {
  using Innermost = typename ArrayOperand<X>::Innermost;
  static constexpr int length = Length;
};

template <class X>
using InnermostOperand = typename ArrayOperand<X>::Innermost;

/// Gives a pack with an expression for each element of a `Member`. A lone operand fills a whole array.
template <class Member, class G, class X>
auto elements_for(const X& x) {
  constexpr int given = ArrayOperand<X>::length;
  if constexpr (array_length<Member> == 0) {
    return pack(lift_as<Member, G>(x));
  } else {
    static_assert(given == 0 || given == array_length<Member>,
                  "fuse::make_record: a std::array of operands is not as long as its member");
    const auto element = [&]([[maybe_unused]] std::size_t index) {
      if constexpr (given == 0) {
        return elements_for<ElementOf<Member>, G>(x);
      } else {
        return elements_for<ElementOf<Member>, G>(x[index]);
      }
    };
    return unpack(pack_from<array_length<Member>>(element),
                  [](const auto&... packs) { return join_packs(packs...); });
  }
}

/// Lists the types of the members, with the elements of each array in its place.
template <class... Done>
MemberTypes<Done...> spread_arrays(MemberTypes<Done...> /*done*/, MemberTypes<> /*left*/) {
  return {};
}

template <class T, std::size_t>
using Repeated = T;

template <class Element, std::size_t... I, class... Rest>
MemberTypes<Repeated<Element, I>..., Rest...> with_repeats(std::index_sequence<I...> /*elements*/,
                                                           MemberTypes<Rest...> /*rest*/);

template <class... Done, class Next, class... Rest>
auto spread_arrays(MemberTypes<Done...> done, MemberTypes<Next, Rest...> /*left*/) {
  if constexpr (array_length<Next> == 0) {
    return spread_arrays(MemberTypes<Done..., Next>{}, MemberTypes<Rest...>{});
  } else {
    using Indices = std::make_index_sequence<array_length<Next>>;
    return spread_arrays(done, decltype(with_repeats<ElementOf<Next>>(Indices{}, MemberTypes<Rest...>{})){});
  }
}

template <class Record, class... Members, class... X>
auto record_of([[maybe_unused]] MemberTypes<Members...> types, const X&... x) {
  using G = GridOf<InnermostOperand<X>...>;
  constexpr bool has_arrays = ((array_length<Members> > 0) || ...);
  if constexpr (sizeof...(Members) == sizeof...(X) && !has_arrays) {
    return apply_at_points<MakeRecord<Record>>(lift_as<Members, G>(x)...);
  } else if constexpr (sizeof...(Members) == sizeof...(X)) {
    return unpack(join_packs(elements_for<Members, G>(x)...),
                  [](const auto&... elements) { return apply_at_points<MakeRecord<Record>>(elements...); });
  } else if constexpr (has_arrays) {
    return record_of<Record>(spread_arrays(MemberTypes<>{}, types), x...);
  } else {
    static_assert(never<Record>,
                  "fuse::make_record takes one operand for each member, or else one for each member and each "
                  "element of an array; declare such a member as T q[n], and not as a std::array");
    return zero_on<Record, Place::anywhere, G>(nullptr);
  }
}

}  // namespace detail

/// Makes a record from its members, in the order of their declaration. An array takes a `std::array` of
/// operands, or one operand that fills it. You may instead list the elements of all the arrays one by one.
template <detail::PlainStruct Record, class... X>
[[nodiscard]] auto make_record(const X&... members) {
  if constexpr (detail::AnyExpression<detail::InnermostOperand<X>...>) {
    return detail::record_of<Record>(detail::MemberTypesOf<Record>{}, members...);
  } else {
    static_assert(
        detail::never<Record>,
        "fuse::make_record needs a field or an expression among its operands; write a record of plain "
        "numbers as Record{0, 1}");
    return Record{};
  }
}

/// Makes a record from a template over the scalar type, as in `make_record<Parcel>(theta, q)`.
template <template <class> class Record, class... X>
  requires detail::AnyExpression<detail::InnermostOperand<X>...>
[[nodiscard]] auto make_record(const X&... members) {
  using G = detail::GridOf<detail::InnermostOperand<X>...>;
  return make_record<Record<
      detail::Joined<typename G::Real, detail::ScalarOf<typename decltype(detail::lift<G>(
                                           std::declval<const detail::InnermostOperand<X>&>()))::Value>...>>>(
      members...);
}

/// Takes one member of a record. A member of a field is itself a field, which shares the memory and can be
/// written. An array gives a `std::array` of fields or expressions.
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
