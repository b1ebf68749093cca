// A few values of different types, for device code, which cannot use std::tuple.
#pragma once

#include <cstddef>
#include <utility>

#include <fuse/core/macros.hpp>

namespace fuse::detail {

template <std::size_t Index, class T>
struct PackItem {
  T value;
};

template <class Indices, class... T>
struct PackOver;

template <std::size_t... I, class... T>
struct PackOver<std::index_sequence<I...>, T...> : PackItem<I, T>... {
  /// `function(before..., values...)`.
  template <class Function, class... Before>
  [[nodiscard]] FUSE_HD auto pass_to(const Function& function, const Before&... before) const {
    return function(before..., PackItem<I, T>::value...);
  }
};

template <class... T>
using Pack = PackOver<std::index_sequence_for<T...>, T...>;

}  // namespace fuse::detail
