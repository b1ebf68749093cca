// Solves an arrowhead matrix, such as that of a time step for waves. One variable, the *hub* h, may be
// coupled to all the others. Each of those, a *spoke* s, is coupled to the hub alone, and its own block is a
// multiple m of the identity:
//
//   m s + F h = b                  for each spoke, with F its block `from_hub`
//   A h + sum of (T s) = c         for the hub, with T the block from a spoke to it
//
// Substituting s = (b - F h) / m leaves one banded system for h. Its matrix is the Schur complement A - sum
// of (T F / m).
//
// Such a solution is judged without further solves. The solve for the hub is told how large the terms were
// that formed its matrix, and a last stage looks for digits lost in the differences b - F h.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <fuse/kernel/linear/arrowhead_solve.hpp>
#include <fuse/kernel/linear/cancellation_stage.hpp>
#include <fuse/ops/linear/block_judgement.hpp>

namespace fuse::detail {

template <class Block>
inline constexpr bool reaches_other_levels = !Absent<Block> && !is_diagonal<Block>;

template <class Rows, std::size_t Hub, std::size_t I>
inline constexpr bool is_coupled_both_ways =
    I != Hub && !Absent<BlockAt<Rows, Hub, I>> && !Absent<BlockAt<Rows, I, Hub>>;

/// The number of the hub. It is `Rows::size` if the matrix is no arrowhead, has no Schur complement, or has a
/// diagonal one.
template <class Rows, std::size_t... Entry>
constexpr std::size_t find_hub(std::index_sequence<Entry...> /*blocks*/) {
  constexpr std::size_t count = Rows::size;
  constexpr bool absent[] = {Absent<BlockAt<Rows, Entry / count, Entry % count>>...};
  constexpr bool multiple[] = {std::is_same_v<BlockAt<Rows, Entry / count, Entry % count>, Identity>...};
  constexpr bool banded[] = {reaches_other_levels<BlockAt<Rows, Entry / count, Entry % count>>...};
  for (std::size_t hub = count; hub-- > 0;) {
    bool fits = true, has_complement = false;
    for (std::size_t i = 0; i < count; ++i) {
      if (i == hub) continue;
      for (std::size_t j = 0; j < count; ++j)
        fits = fits && (j == hub || (i == j ? multiple[i * count + j] : absent[i * count + j]));
      const std::size_t to = hub * count + i, from = i * count + hub;
      has_complement = has_complement || (!absent[to] && !absent[from] &&
                                          (banded[to] || banded[from] || banded[hub * count + hub]));
    }
    if (fits && has_complement) return hub;
  }
  return count;
}

/// A surface value that is 1 in the columns whose spokes keep enough digits. It is NaN in the others, which
/// its stage reports.
template <class Real, class Swamped, class... Differences>
auto judge_spokes(const Swamped& swamped, const Pack<Differences...>& differences) {
  using Stage = CancellationStage<Real, typename Swamped::Tree, typename Differences::Tree...>;
  const auto leaves =
      unpack(differences, [&](const Differences&... each) { return gather(swamped, each...); });
  return part_at<Real>(
      add_stage<Stage, typename Stage::Result, typename Stage::Result::template Holding<bool>>(
          leaves, StageReason::helper, "verdict on a solve", unreliable_solution),
      0);
}

template <std::size_t Hub, class Rows, class Sides>
auto solve_arrowhead(const Rows& rows, const Sides& sides) {
  constexpr std::size_t count = Rows::size;
  // For a spoke that depends on the hub, this is its right side b. For any other, it is its solution.
  const auto known = pack_from<count>([&]<class I>(I /*variable*/) {
    if constexpr (I::value == Hub) {
      return zero;
    } else if constexpr (Absent<BlockAt<Rows, I::value, Hub>>) {
      return shared(solve(get<I::value>(get<I::value>(rows)), get<I::value>(sides)), "solution");
    } else {
      return shared(get<I::value>(sides), "right-hand side of a solve");
    }
  });
  const auto from_hub = pack_from<count>([&]<class I>(I /*variable*/) {
    if constexpr (I::value == Hub) {
      return zero;
    } else if constexpr (is_coupled_both_ways<Rows, Hub, I::value>) {
      return shared(get<Hub>(get<I::value>(rows)), "block of a matrix");
    } else {
      return get<Hub>(get<I::value>(rows));
    }
  });
  // This is T / m for a spoke that depends on the hub, and T for any other.
  const auto to_hub = pack_from<count>([&]<class I>(I /*variable*/) {
    const auto& block = get<I::value>(get<Hub>(rows));
    if constexpr (I::value == Hub) {
      return zero;
    } else if constexpr (is_coupled_both_ways<Rows, Hub, I::value>) {
      return shared(block * diagonal_inverse(get<I::value>(get<I::value>(rows))), "block of a matrix");
    } else {
      return block;
    }
  });

  const auto side = get<Hub>(sides);
  using G = typename decltype(side)::Grid;
  using Real = typename decltype(side)::Value;
  constexpr Place place = decltype(side)::Tree::place;
  const auto ones = broadcast(side.grid(), LocationAt<place>{}, 1);
  const auto row_sums = map_pack(from_hub, [&](const auto& block) { return block_magnitudes(block) * ones; });
  const auto complement =
      staged(apply_at_points<FormComplement>(rows_at<G, place>(get<Hub>(get<Hub>(rows))),
                                             rows_at<G, place>(row_times(to_hub, from_hub)),
                                             magnitudes_times(to_hub, row_sums)),
             StageReason::helper, "Schur complement");
  using Row = decltype(decltype(complement)::Value::entries);
  const auto taken_off = part_at<Real>(complement, Row::size);
  const auto solution =
      solve_complement(part_at<Row>(complement, 0), side - row_times(to_hub, known), abs(taken_off));

  const auto differences = pack_from<count>([&]<class I>(I /*variable*/) {
    if constexpr (is_coupled_both_ways<Rows, Hub, I::value>) {
      const auto& block = get<I::value>(from_hub);
      return pack(apply_at_points<FormDifference>(
          get<I::value>(known), block * solution, block_magnitudes(block) * abs(solution),
          constant<G>(Real(is_plus_or_minus_identity(get<I::value>(get<I::value>(rows)))))));
    } else {
      return Pack<>{};
    }
  });
  const auto factor = judge_spokes<Real>(
      taken_off < 0, unpack(differences, [](const auto&... each) { return join_packs(each...); }));

  return pack_from<count>([&]<class I>(I /*variable*/) {
    if constexpr (I::value == Hub) {
      return scaled_by(factor, solution);
    } else if constexpr (Absent<BlockAt<Rows, I::value, Hub>>) {
      return get<I::value>(known);
    } else {
      return scaled_by(factor, diagonal_inverse(get<I::value>(get<I::value>(rows))) *
                                   (get<I::value>(known) - get<I::value>(from_hub) * solution));
    }
  });
}

}  // namespace fuse::detail
