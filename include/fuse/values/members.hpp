// Reaches the members of a plain struct, so that states and records need no declaration of their own.
#pragma once

#include <boost/preprocessor/repetition/enum_params.hpp>
#include <boost/preprocessor/repetition/repeat_from_to.hpp>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <fuse/core/macros.hpp>

#define FUSE_DETAIL_MEMBER_LIMIT 33

namespace fuse::detail {

/// Converts to any type. A struct has as many members as the most of these that can initialise it.
template <std::size_t>
struct AnyMember {
  template <class T>
  operator T() const;  // NOLINT(google-explicit-constructor): stands in for a member of any type
};

template <class Struct, std::size_t... I>
constexpr bool takes_members(std::index_sequence<I...> /*count*/) {
  return requires { Struct{AnyMember<I>{}...}; };
}

// Tries ever longer lists of initialisers, and gives the last length that fits, or 0 if there are too many
// members. A list can also be too short, since a member may have no default value.
template <class Struct, std::size_t Count = 1, bool Fitted = false>
constexpr std::size_t count_members() {
  constexpr bool fits = takes_members<Struct>(std::make_index_sequence<Count>{});
  if constexpr (Fitted && !fits) {
    return Count - 1;
  } else if constexpr (Count == FUSE_DETAIL_MEMBER_LIMIT) {
    return 0;
  } else {
    return count_members<Struct, Count + 1, fits>();
  }
}

// An array takes one `AnyMember` for each of its elements, but only one pair of empty braces. These macros
// count the lists of such pairs that fit, after the pairs that they are given.
#define FUSE_DETAIL_FITS_1(...) (requires { Struct{__VA_ARGS__{}, Last{}...}; } ? 1 : 0)
#define FUSE_DETAIL_FITS_2(...) FUSE_DETAIL_FITS_1(__VA_ARGS__) + FUSE_DETAIL_FITS_1(__VA_ARGS__{}, )
#define FUSE_DETAIL_FITS_4(...) FUSE_DETAIL_FITS_2(__VA_ARGS__) + FUSE_DETAIL_FITS_2(__VA_ARGS__{}, {}, )
#define FUSE_DETAIL_FOUR {}, {}, {}, {},
#define FUSE_DETAIL_EIGHT FUSE_DETAIL_FOUR FUSE_DETAIL_FOUR
#define FUSE_DETAIL_FITS_8(...) \
  FUSE_DETAIL_FITS_4(__VA_ARGS__) + FUSE_DETAIL_FITS_4(__VA_ARGS__ FUSE_DETAIL_FOUR)
#define FUSE_DETAIL_FITS_16(...) \
  FUSE_DETAIL_FITS_8(__VA_ARGS__) + FUSE_DETAIL_FITS_8(__VA_ARGS__ FUSE_DETAIL_EIGHT)

/// The most pairs of braces that can initialise a struct, ahead of any `Last`, or 0 if there are too many.
template <class Struct, class... Last>
constexpr std::size_t count_braced_members() {
  constexpr std::size_t count =
      FUSE_DETAIL_FITS_16() + FUSE_DETAIL_FITS_16(FUSE_DETAIL_EIGHT FUSE_DETAIL_EIGHT) +
      FUSE_DETAIL_FITS_1(FUSE_DETAIL_EIGHT FUSE_DETAIL_EIGHT FUSE_DETAIL_EIGHT FUSE_DETAIL_EIGHT);
  return count == FUSE_DETAIL_MEMBER_LIMIT ? 0 : count;
}

#undef FUSE_DETAIL_FITS_1
#undef FUSE_DETAIL_FITS_2
#undef FUSE_DETAIL_FITS_4
#undef FUSE_DETAIL_FITS_8
#undef FUSE_DETAIL_FITS_16
#undef FUSE_DETAIL_FOUR
#undef FUSE_DETAIL_EIGHT

/// A structured binding takes a `std::array` apart into its elements, and not into its one member.
template <class Struct>
concept BindsElements = requires(Struct& value, const typename Struct::value_type& element) {
  typename Struct::const_reverse_iterator;
  value.fill(element);
};

template <class Struct>
constexpr std::size_t count_bindings() {
  // The fields of a state cannot be made from empty braces.
  if constexpr (std::is_trivially_destructible_v<Struct> && !BindsElements<Struct> &&
                requires { Struct{}; }) {
    // A member that has a default value, but no default constructor, stops the braces short of the end.
    constexpr std::size_t count = count_braced_members<Struct>();
    if constexpr (count_braced_members<Struct, AnyMember<0>>() == count) {
      return count_members<Struct>();
    } else {
      return count;
    }
  } else {
    return count_members<Struct>();
  }
}

template <class Struct>
inline constexpr std::size_t member_count = count_bindings<std::remove_const_t<Struct>>();

/// The length of a built-in array, or 0 for any other type.
template <class T>
inline constexpr int array_length = 0;
template <class T, std::size_t Length>
inline constexpr int array_length<T[Length]> = Length;

template <class Array>
using ElementOf = std::remove_reference_t<decltype(std::declval<Array&>()[0])>;

template <class T>
concept PlainStruct = std::is_class_v<T> && std::is_aggregate_v<T> && !std::is_empty_v<T>;

#define FUSE_DETAIL_VISIT_MEMBERS(z, count, unused)           \
  if constexpr (member_count<Struct> == (count)) {            \
    auto& [BOOST_PP_ENUM_PARAMS_Z(z, count, member)] = value; \
    return visit(BOOST_PP_ENUM_PARAMS_Z(z, count, member));   \
  } else

/// Calls `visit` once, with all the members of `value`.
FUSE_DETAIL_ANY_CALLABLE
template <class Struct, class Visit>
FUSE_HD constexpr auto with_members(Struct& value, const Visit& visit) {
  BOOST_PP_REPEAT_FROM_TO(1, FUSE_DETAIL_MEMBER_LIMIT, FUSE_DETAIL_VISIT_MEMBERS, ~) {
    static_assert(member_count<Struct> != 0,
                  "fuse: a state or record has 1 to 32 members; group more of them into nested structs");
  }
}

#undef FUSE_DETAIL_VISIT_MEMBERS

}  // namespace fuse::detail
