// What implicit steps do with their matrix besides solving it: store it, take the magnitudes of its entries,
// and check that they are finite. It may be a band matrix or a block matrix.
#pragma once

#include <cmath>
#include <type_traits>

#include <fuse/kernel/linear/band_matrix.hpp>
#include <fuse/ops/linear/block_solve.hpp>
#include <fuse/time/error_norm.hpp>

namespace fuse::detail {

/// The same matrix with `function(block)` in place of each block.
template <class M, class Function>
auto map_blocks(const M& matrix, const Function& function) {
  if constexpr (BlockMatrix<M>) {
    return blocks_from(matrix.like, [&]<class Row, class Column>(Row /*row*/, Column /*column*/) {
      return function(matrix.template block<Row::value, Column::value>());
    });
  } else {
    return function(matrix);
  }
}

/// A matrix that is computed once for all its uses.
template <class M>
auto lazy_matrix(const M& matrix) {
  return map_blocks(matrix, [](const auto& block) { return shared(block, "matrix of a step"); });
}

/// The matrix of the absolute values of the entries.
template <class M>
auto entry_sizes(const M& matrix) {
  return map_blocks(matrix, []<class Block>(const Block& block) {
    if constexpr (Absent<Block>) {
      return block;
    } else if constexpr (std::is_same_v<Block, Identity>) {
      return Identity{std::fabs(block.factor)};
    } else {
      return apply_at_points<EntryMagnitudes>(lift(block));
    }
  });
}

inline constexpr const char* derivative_not_finite =
    "a derivative in the Jacobian is not finite, as that of sqrt(x) is at 0; keep the argument away from "
    "there, or hold it fixed with frozen(x)";

/// Reports the first row with an entry that is not finite, unless the function's `value` is not finite
/// either. It must come before the solve, so that its message outranks the solve's.
template <class M, class S, class Value>
auto require_finite_derivatives(const M& matrix, const S& x, const Value& value) {
  // A product with zeros is NaN in just those rows. It also leaves out the entries beyond the column's ends,
  // which may hold anything.
  const auto rows = matrix * map_leaves(x, [](const auto& member) { return filled(member, 0); });
  const auto sums = variables_of(x, rows);
  const auto values = variables_of(x, value);
  const auto checks = pack_from<count_variables<S>()>([&]<class Index>(Index /*variable*/) {
    const auto own = lift_real<decltype(grid_of(x))>(get<Index::value>(values));
    return require(is_finite(get<Index::value>(sums)) || !is_finite(own), derivative_not_finite);
  });
  return unpack(checks, [](const auto&... each) { return in_order(each...); });
}

}  // namespace fuse::detail
