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

template <class Struct>
inline constexpr std::size_t member_count = count_members<std::remove_const_t<Struct>>();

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
