// The vector that expressions and plans are made of.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include <fuse/core/small_blocks.hpp>

namespace fuse::detail {

template <class T>
using List = std::vector<T, SmallBlockAllocator<T>>;

/// The size as an int, which is what steps, values and slots are numbered with.
template <class Container>
int length(const Container& items) {
  return static_cast<int>(items.size());
}

template <class T>
T take_last(List<T>& items) {
  T item = std::move(items.back());
  items.pop_back();
  return item;
}

template <class T, class Container>
void append(List<T>& items, const Container& more) {
  items.insert(items.end(), more.begin(), more.end());
}

}  // namespace fuse::detail
