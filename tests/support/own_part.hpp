// A rank's part of values that are given for all columns.
#pragma once

#include <cstdint>
#include <fuse/grid/columns.hpp>
#include <vector>

namespace fuse::testing {

template <class T>
std::vector<T> own_part(const Columns& columns, const std::vector<T>& whole) {
  const std::int64_t rows = whole.size() / columns.whole().count();
  std::vector<T> own;
  for (std::int64_t column = 0; column < columns.count(); ++column) {
    const auto first = whole.begin() + columns.index_in_whole(column) * rows;
    own.insert(own.end(), first, first + rows);
  }
  return own;
}

}  // namespace fuse::testing
