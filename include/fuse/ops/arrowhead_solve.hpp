// Solves a block matrix in which all variables but one, the *hub*, have a multiple of the identity as their
// own block, and are coupled to the hub alone. Such is the matrix of a time step for waves.
//
// It has one Schur complement, whose solve is told how large the terms were that formed it. If the multiples
// are 1 or -1, that solve's verdict holds for the whole system: the hub's equation can then be off by no more
// than the complement's condition number times a rounding error of the right sides.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <fuse/ops/block_judgement.hpp>

namespace fuse::detail {

template <class Block>
inline constexpr bool reaches_other_levels = !Absent<Block> && !is_diagonal<Block>;

template <class Rows, std::size_t Hub, std::size_t I>
inline constexpr bool is_coupled_both_ways =
    I != Hub && !Absent<BlockAt<Rows, Hub, I>> && !Absent<BlockAt<Rows, I, Hub>>;

/// `Rows::size` if the matrix has another form, has no Schur complement, or has a diagonal one.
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

/// Every variable, given the hub. `known` is the right side of those that need it, and the value of the
/// others.
template <std::size_t Hub, class Rows, class FromHub, class Known, class X>
auto around_hub(const Rows& rows, const FromHub& from_hub, const Known& known, const X& hub) {
  return pack_from<Rows::size>([&]<class I>(I /*variable*/) {
    if constexpr (I::value == Hub) {
      return hub;
    } else if constexpr (Absent<BlockAt<Rows, I::value, Hub>>) {
      return get<I::value>(known);
    } else {
      return diagonal_inverse(get<I::value>(get<I::value>(rows))) *
             (get<I::value>(known) - get<I::value>(from_hub) * hub);
    }
  });
}

/// The hub, or NaN where its own equation does not hold. The others' equations hold by construction.
template <std::size_t Hub, class Rows, class Sides, class Solution>
auto judged_hub(const Rows& rows, const Sides& sides, const Solution& solution) {
  // The error that a residual leaves in the variables can be a few times the least that would explain it.
  constexpr int margin = 4;
  const auto store = [](const auto& value) { return in_slots(value); };
  const auto x = map_pack(solution, store);
  const auto right = map_pack(sides, store);
  const auto row =
      map_pack(get<Hub>(rows), [](const auto& block) { return shared(block, "block of a matrix"); });
  const auto residual = in_slots(get<Hub>(right) - row_times(row, x));
  const auto grade =
      grade_equations(row, get<Hub>(right), margin * abs(residual), allowed_errors(rows, right, x));
  // A hub that is NaN has been reported already, unless a right side was to blame.
  const auto hub = get<Hub>(x);
  return in_slots(hub * factor_for(where(is_finite(column_max(hub)), grade, int{equation_not_finite})));
}

template <std::size_t Hub, class Rows, class Sides>
auto solve_arrowhead(const Rows& rows, const Sides& sides) {
  constexpr std::size_t count = Rows::size;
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
  const auto ones = broadcast(side.grid(), LocationAt<decltype(side)::Tree::place>{}, 1);
  const auto taken_off = magnitudes_times(
      to_hub, map_pack(from_hub, [&](const auto& block) { return block_magnitudes(block) * ones; }));
  const auto hub = solve_complement(get<Hub>(get<Hub>(rows)) - row_times(to_hub, from_hub),
                                    side - row_times(to_hub, known), taken_off);

  // The multiples are known only at run time, so the kernel is compiled for either case.
  const bool units = unpack(pack_from<count>([&]<class I>(I /*variable*/) {
                              return !is_coupled_both_ways<Rows, Hub, I::value> ||
                                     is_unit(get<I::value>(get<I::value>(rows)));
                            }),
                            [](auto... each) { return (each && ...); });
  using Judged = decltype(judged_hub<Hub>(rows, sides, around_hub<Hub>(rows, from_hub, known, hub)));
  const Judged judged =
      units ? Judged(hub) : judged_hub<Hub>(rows, sides, around_hub<Hub>(rows, from_hub, known, hub));
  return around_hub<Hub>(rows, from_hub, known, judged);
}

}  // namespace fuse::detail
