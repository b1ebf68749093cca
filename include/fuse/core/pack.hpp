// A small tuple. Device code cannot use std::tuple, which is also slow to compile.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <fuse/core/macros.hpp>

namespace fuse::detail {

template <std::size_t Index, class T>
struct PackItem {
  T value;
};

template <class Indices, class... T>
struct PackItems;

template <std::size_t... I, class... T>
struct PackItems<std::index_sequence<I...>, T...> : PackItem<I, T>... {
  /// Returns `function(before..., values...)`.
  template <class Function, class... Before>
  [[nodiscard]] FUSE_HD auto pass_to(const Function& function, const Before&... before) const {
    return function(before..., PackItem<I, T>::value...);
  }
};

template <class... T>
struct Pack : PackItems<std::index_sequence_for<T...>, T...> {
  static constexpr std::size_t size = sizeof...(T);
};

template <class... T>
Pack<T...> pack(const T&... values) {
  return {{{values}...}};
}

template <std::size_t Index, class T>
const T& get(const PackItem<Index, T>& item) {
  return item.value;
}

/// Returns `function(values...)`. This is for host code.
template <class Function, std::size_t... I, class... T>
auto unpack(const PackItems<std::index_sequence<I...>, T...>& values, const Function& function) {
  return function(get<I>(values)...);
}

template <class Function, std::size_t... I>
auto pack_from(const Function& function, std::index_sequence<I...> /*indices*/) {
  return pack(function(std::integral_constant<std::size_t, I>{})...);
}

/// Makes a pack of `function(index)` for each index below `Count`. The index is passed as a compile-time
/// constant.
template <std::size_t Count, class Function>
auto pack_from(const Function& function) {
  return pack_from(function, std::make_index_sequence<Count>{});
}

inline Pack<> join_packs() { return {}; }

template <class First, class... Rest>
auto join_packs(const First& first, const Rest&... rest) {
  return unpack(join_packs(rest...), [&](const auto&... later) {
    return unpack(first, [&](const auto&... earlier) { return pack(earlier..., later...); });
  });
}

}  // namespace fuse::detail
