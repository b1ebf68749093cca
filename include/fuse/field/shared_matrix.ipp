// The definitions of shared_matrix.hpp.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/field/shared_matrix.hpp>

namespace fuse::detail {

FUSE_DETAIL_ONCE void check_matrix_size(int size, std::int64_t longest_row) {
  if (size < 1) refuse({"a matrix has at least one row, not ", size});
  if (2 * (longest_row + 1) * size > std::numeric_limits<int>::max())
    refuse({"a matrix of ", size, " rows with up to ", longest_row, " entries in each is too large"});
}

FUSE_DETAIL_ONCE std::vector<int> increasing_order(const std::vector<int>& keys) {
  std::vector<int> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](int a, int b) { return keys[a] < keys[b]; });
  return order;
}

}  // namespace fuse::detail
