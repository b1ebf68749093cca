// A state is a field, or a plain struct or std::vector whose members are fields, expressions or further
// states.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <type_traits>
#include <vector>

#include <fuse/core/pack.hpp>
#include <fuse/core/type_set.hpp>
#include <fuse/field/field.hpp>
#include <fuse/values/members.hpp>

namespace fuse {
namespace detail {

template <class T>
inline constexpr bool is_list = false;
template <class T>
inline constexpr bool is_list<std::vector<T>> = true;

// Fields and expressions own memory, so a struct of them is not trivially copyable. That tells it from a
// record.
template <class T>
concept StateStruct = PlainStruct<T> && !std::is_trivially_copyable_v<T>;

/// Gives the struct template of `Struct` with `Members` as its arguments.
template <class Struct, class... Members>
struct WithMembers {
  static_assert(
      never<Struct>,
      "fuse: to hold members of other types, the struct of a state needs one template parameter for "
      "each member");
};
template <template <class...> class Struct, class... Old, class... Members>
  requires(sizeof...(Old) == sizeof...(Members))
struct WithMembers<Struct<Old...>, Members...> {
  using Type = Struct<Members...>;
};
template <class Old, std::size_t Length, class First, class... Rest>
  requires(std::is_same_v<First, Rest> && ...)
struct WithMembers<std::array<Old, Length>, First, Rest...> {
  using Type = std::array<First, Length>;
};

template <class A, class B>
inline constexpr bool same_template = std::is_same_v<A, B>;
template <template <class...> class Struct, class... A, class... B>
inline constexpr bool same_template<Struct<A...>, Struct<B...>> = true;
template <class A, class B, std::size_t Length>
inline constexpr bool same_template<std::array<A, Length>, std::array<B, Length>> = true;

FUSE_DETAIL_SETUP void check_same_length(std::size_t length, std::size_t other) {
  if (length != other) refuse({"a list of ", length, " values cannot be combined with a list of ", other});
}

template <class State>
auto members_of(const State& state) {
  return with_members(state, [](const auto&... members) { return pack(members...); });
}

/// Returns member `Index` of a struct. Anything else, such as `zero`, stands for every member, and is
/// returned as it is.
template <std::size_t Index, class State>
auto part_of_state(const State& state) {
  if constexpr (StateStruct<State>) {
    return get<Index>(members_of(state));
  } else {
    return state;
  }
}

/// Returns item `index` of a list, which must have `length` items. Anything else stands for every item.
template <class State>
const auto& item_of_state(const State& state, [[maybe_unused]] std::size_t index,
                          [[maybe_unused]] std::size_t length) {
  if constexpr (is_list<State>) {
    check_same_length(length, state.size());
    return state[index];
  } else {
    return state;
  }
}

/// Makes a struct like `State` from other members, which may have other types.
template <class State, class... Old, class... Members>
auto refilled(const Pack<Old...>& /*old*/, const Members&... members) {
  if constexpr ((std::is_same_v<Old, Members> && ...)) {
    return State{members...};
  } else {
    return typename WithMembers<State, Members...>::Type{members...};
  }
}

/// The *leaves* of a state are its fields and expressions. This returns a state of the same shape that holds
/// `function(leaf, the matching leaves of others...)` in place of each leaf.
template <class State, class Function, class... Others>
auto map_leaves(const State& state, const Function& function, const Others&... others) try {
  if constexpr (is_list<State>) {
    std::vector<decltype(map_leaves(state.front(), function, item_of_state(others, 0, 0)...))> mapped;
    mapped.reserve(state.size());
    for (std::size_t index = 0; index < state.size(); ++index)
      mapped.push_back(map_leaves(state[index], function, item_of_state(others, index, state.size())...));
    return mapped;
  } else if constexpr (StateStruct<State>) {
    static_assert(((!StateStruct<Others> || same_template<State, Others>) && ...),
                  "fuse: these states are not the same struct");
    const auto old = members_of(state);
    return unpack(pack_from<member_count<State>>([&]<class Index>(Index /*member*/) {
                    return map_leaves(get<Index::value>(old), function,
                                      part_of_state<Index::value>(others)...);
                  }),
                  [&](const auto&... members) { return refilled<State>(old, members...); });
  } else {
    return function(state, others...);
  }
}
FUSE_DETAIL_CATCH_NO_MEMORY

/// The storage of each field of a state, in order.
template <class State>
std::vector<FieldPointer> fields_of(const State& state) {
  std::vector<FieldPointer> fields;
  static_cast<void>(map_leaves(state, [&]<class F>(const F& field) {
    fields.push_back(Access::inside(field));
    return field;
  }));
  return fields;
}

template <class F>
F field_like(const F& field, const std::string& suffix, bool local) {
  static_assert(is_field<F>, "fuse: this takes fields; materialize makes fields from expressions");
  return Access::make<F>(
      make_field_data_like(*Access::inside(field), scalar_types<typename F::Value>(), suffix, local));
}

/// Makes local variables that are shaped like the fields of `state`.
template <class State>
State locals_like(const State& state, const std::string& suffix) {
  return map_leaves(state, [&](const auto& field) { return field_like(field, suffix, true); });
}

}  // namespace detail

/// A field, or a struct or std::vector of fields, expressions or further states.
template <class T>
concept State = detail::is_field<T> || detail::is_list<T> || detail::StateStruct<T>;

/// Returns the same struct or list with `function(member)` in place of each field or expression. Use it, for
/// example, to give every tracer its tendency.
template <State S, class Function>
[[nodiscard]] auto map_state(const S& state, const Function& function) {
  return detail::map_leaves(state, function);
}

/// Maps two states of one shape together, with `function(member, other's member)`.
template <State S, class Other, class Function>
[[nodiscard]] auto map_state(const S& state, const Other& other, const Function& function) {
  return detail::map_leaves(state, function, other);
}

/// Makes new fields of zeros that are shaped like those of `state`. Each has the name of its model with
/// `suffix` added.
template <State S>
[[nodiscard]] S make_like(const S& state, const std::string& suffix = "'") {
  return map_state(state, [&](const auto& field) { return detail::field_like(field, suffix, false); });
}

}  // namespace fuse
