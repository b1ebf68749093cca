// Builds the solve of a block matrix. Which of its blocks are `zero` or diagonal decides, at compile time,
// how it is solved and how the solution is judged.
#pragma once

#include <cstddef>
#include <utility>

#include <fuse/ops/linear/arrowhead_solve.hpp>
#include <fuse/ops/linear/block_elimination.hpp>
#include <fuse/ops/linear/block_judgement.hpp>

namespace fuse {

/// The state x for which `matrix * x` is `right`. Variables that are coupled one way are solved in turn;
/// those whose own block is diagonal are eliminated by Schur complement; the rest form one block-banded
/// system. A column is accurate or reported, as for a band matrix.
template <BlockMatrix M, class X>
  requires State<X> || Expression<X>
[[nodiscard]] auto solve(const M& matrix, const X& right) {
  const auto unknowns = detail::variables_of(matrix.like, matrix.like);
  const auto given = detail::variables_of(matrix.like, right);
  // Adding zeros gives a right side that was `zero` the points of its variable.
  const auto sides = detail::pack_from<M::size>([&]<class Index>(Index /*variable*/) {
    return detail::zero_like(detail::get<Index::value>(unknowns)) + detail::get<Index::value>(given);
  });
  using Rows = decltype(matrix.rows);
  using Entries = std::make_index_sequence<M::size * M::size>;
  constexpr std::size_t hub = detail::find_hub<Rows>(Entries{});
  if constexpr (hub != M::size) {
    return detail::state_of(matrix.like, detail::solve_arrowhead<hub>(matrix.rows, sides));
  } else if constexpr (detail::needs_judgement<Rows>(Entries{})) {
    return detail::state_of(matrix.like, detail::solve_and_judge(matrix.rows, sides));
  } else {
    return detail::state_of(matrix.like, detail::solve_blocks(matrix.rows, sides));
  }
}

}  // namespace fuse
