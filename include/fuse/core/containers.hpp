// Small helpers for the standard containers.
#pragma once

#include <utility>
#include <vector>

namespace fuse::detail {

// Fields and expressions belong to `fuse::detail`, so a user's call such as `length(wind)` also finds the
// functions of that namespace. It does not find those that a using-directive brings in.
namespace containers {

/// The size as an int, which is what steps, values and slots are numbered with.
template <class Container>
int length(const Container& items) {
  return static_cast<int>(items.size());
}

template <class T>
T take_last(std::vector<T>& items) {
  T item = std::move(items.back());
  items.pop_back();
  return item;
}

template <class T, class Container>
void append(std::vector<T>& items, const Container& more) {
  items.insert(items.end(), more.begin(), more.end());
}

}  // namespace containers

using namespace containers;

}  // namespace fuse::detail
