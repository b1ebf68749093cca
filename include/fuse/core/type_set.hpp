// Sets of types, which tell a kernel at compile time what stages it may meet.
#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/bool.hpp>
#include <boost/hana/fold_left.hpp>
#include <boost/hana/type.hpp>
#include <type_traits>

namespace fuse::detail {

template <class... Types>
struct TypeSet {
  template <class Type>
  static constexpr bool contains = (std::is_same_v<Type, Types> || ...);
};

struct InsertType {
  template <class... Types, class Type>
  constexpr auto operator()(TypeSet<Types...> /*set*/, boost::hana::basic_type<Type> /*type*/) const
      -> std::conditional_t<TypeSet<Types...>::template contains<Type>, TypeSet<Types...>,
                            TypeSet<Types..., Type>> {
    return {};
  }
};

// Members keep the order of their first appearance, so a loop such as `e = lazy(e + e)` keeps one type.
template <class... Sets>
struct UnionOf {
  using Type = TypeSet<>;
};
template <class Set>
struct UnionOf<Set> {
  using Type = Set;
};
template <class Set, class... Rest>
struct UnionOf<Set, TypeSet<>, Rest...> : UnionOf<Set, Rest...> {};
template <class First, class... Others, class... Rest>
struct UnionOf<TypeSet<>, TypeSet<First, Others...>, Rest...> : UnionOf<TypeSet<First, Others...>, Rest...> {
};
template <class Head, class... Tail, class First, class... Others, class... Rest>
struct UnionOf<TypeSet<Head, Tail...>, TypeSet<First, Others...>, Rest...>
    : UnionOf<decltype(boost::hana::fold_left(boost::hana::basic_tuple<boost::hana::basic_type<First>,
                                                                       boost::hana::basic_type<Others>...>{},
                                              TypeSet<Head, Tail...>{}, InsertType{})),
              Rest...> {};

template <class... Sets>
using Union = typename UnionOf<Sets...>::Type;

/// The same for hundreds of sets. It joins eight at a time, since nvcc nests only 200 instantiations.
template <class... Sets>
struct UnionOfMany : UnionOf<Sets...> {};
template <class A, class B, class C, class D, class E, class F, class G, class H, class... Rest>
struct UnionOfMany<A, B, C, D, E, F, G, H, Rest...> : UnionOfMany<Union<A, B, C, D, E, F, G, H>, Rest...> {};

template <class Small, class Large>
concept SubsetOf = std::is_same_v<Union<Large, Small>, Large>;

/// This is false, but only once a template is instantiated, which is what a `static_assert` in a discarded
/// branch needs.
template <class...>
inline constexpr bool never = false;

}  // namespace fuse::detail
