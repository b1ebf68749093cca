// States: plain structs, or std::vectors, whose members are fields, expressions or further states.
#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include <fuse/core/type_set.hpp>
#include <fuse/field/field.hpp>
#include <fuse/values/members.hpp>

namespace fuse {
namespace detail {

template <class T>
inline constexpr bool is_list = false;
template <class T>
inline constexpr bool is_list<std::vector<T>> = true;

// Fields and expressions own memory, which tells a struct of them from a record.
template <class T>
concept StateStruct = PlainStruct<T> && !std::is_trivially_copyable_v<T>;

/// The same struct template with one argument for each of the new member types.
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

template <class A, class B>
inline constexpr bool same_template = std::is_same_v<A, B>;
template <template <class...> class Struct, class... A, class... B>
inline constexpr bool same_template<Struct<A...>, Struct<B...>> = true;

/// The state that holds `function(leaf)` in place of each of its fields or expressions.
template <class State, class Function>
auto map_leaves(const State& state, const Function& function) {
  if constexpr (is_list<State>) {
    std::vector<decltype(map_leaves(state.front(), function))> mapped;
    mapped.reserve(state.size());
    for (const auto& item : state) mapped.push_back(map_leaves(item, function));
    return mapped;
  } else if constexpr (StateStruct<State>) {
    return with_members(state, [&]<class... Members>(const Members&... members) {
      if constexpr ((std::is_same_v<decltype(map_leaves(members, function)), Members> && ...)) {
        return State{map_leaves(members, function)...};
      } else {
        using Mapped = typename WithMembers<State, decltype(map_leaves(members, function))...>::Type;
        return Mapped{map_leaves(members, function)...};
      }
    });
  } else {
    return function(state);
  }
}

}  // namespace detail

/// A field, or a struct or std::vector of fields, expressions or further states.
template <class T>
concept State = detail::is_field<T> || detail::is_list<T> || detail::StateStruct<T>;

/// The same struct or list with `function(member)` in place of each field or expression: the way to give
/// every tracer its tendency.
template <State S, class Function>
[[nodiscard]] auto map_state(const S& state, const Function& function) {
  return detail::map_leaves(state, function);
}

/// New fields of zeros, shaped like those of `state`. Their names are its names with `suffix` added.
template <State S>
[[nodiscard]] S make_like(const S& state, const std::string& suffix = "'") {
  return map_state(state, [&]<class F>(const F& field) {
    static_assert(detail::is_field<F>,
                  "fuse::make_like takes fields; materialize makes fields from expressions");
    const auto& data = *detail::Access::inside(field);
    return detail::Access::make<F>(detail::make_field_data(
        data.grid, detail::scalar_types<typename F::Value>(), data.front().shape, field.name() + suffix));
  });
}

}  // namespace fuse
