// Solves a block matrix by eliminating its variables one at a time. The order follows from which blocks are
// `zero`, and so is known at compile time.
//
// A variable that is coupled to the others in one direction only is solved before or after them. A variable i
// whose own block A(i, i) is diagonal is substituted into the other equations, whose blocks become the *Schur
// complement* A(r, c) - A(r, i) A(i, i)^-1 A(i, c). The variables that remain are solved together.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <fuse/ops/linear/block_matrix.hpp>
#include <fuse/ops/linear/solve.hpp>

namespace fuse::detail {

template <class Rows, std::size_t Row, std::size_t Column>
using BlockAt = std::remove_cvref_t<decltype(get<Column>(get<Row>(std::declval<const Rows&>())))>;

/// What the types of a block matrix say about how its variables are coupled.
template <class Rows, class = std::make_index_sequence<Rows::size>>
struct Structure;

template <class Rows, std::size_t... All>
struct Structure<Rows, std::index_sequence<All...>> {
  /// Whether other variables appear in the equation of variable `I`.
  template <std::size_t I>
  static constexpr bool needs_others = ((All != I && !Absent<BlockAt<Rows, I, All>>) || ...);
  /// Whether variable `I` appears in the equations of others.
  template <std::size_t I>
  static constexpr bool feeds_others = ((All != I && !Absent<BlockAt<Rows, All, I>>) || ...);

  /// The variable to eliminate next, or `Rows::size` if none can be. The best is coupled one way only, since
  /// it changes no other block. Failing that, its own block must be diagonal, so that the inverse is banded.
  static constexpr std::size_t next() {
    constexpr int merits[] = {(!needs_others<All> || !feeds_others<All>            ? 3
                               : std::is_same_v<BlockAt<Rows, All, All>, Identity> ? 2
                               : is_diagonal<BlockAt<Rows, All, All>>              ? 1
                                                                                   : 0)...};
    std::size_t best = 0;
    for (std::size_t index = 1; index < Rows::size; ++index)
      best = merits[index] > merits[best] ? index : best;
    return merits[best] == 0 ? Rows::size : best;
  }
};

/// Prepares a value that will be read more than once: a costly expression gets a stage of its own.
template <class X>
auto shared(const X& x, const char* name) {
  if constexpr (Expression<X>) {
    return staged_if_costly<2>(lift(x), name);
  } else {
    return x;
  }
}

/// The solution as a pack of variables, given a pack of right sides.
template <class Rows, class Sides>
auto solve_blocks(const Rows& rows, const Sides& sides);

/// The pack of `others`, with `own` inserted as item `I`.
template <std::size_t I, class Own, class Others>
auto with_inserted(const Own& own, const Others& others) {
  return pack_from<Others::size + 1>([&]<class Index>(Index /*variable*/) {
    if constexpr (Index::value == I) {
      return own;
    } else {
      return get<Index::value - (Index::value > I ? 1 : 0)>(others);
    }
  });
}

/// The pack of `function(item)` for all items but item `I`.
template <std::size_t I, class Items, class Function>
auto without(const Items& items, const Function& function) {
  return pack_from<Items::size - 1>([&]<class Index>(Index /*item*/) {
    return function(get<Index::value + (Index::value >= I ? 1 : 0)>(items));
  });
}

/// Solves the system by eliminating variable `I` first.
template <std::size_t I, class Rows, class Sides>
auto eliminate(const Rows& rows, const Sides& sides) {
  using Zeros = Structure<Rows>;
  constexpr std::size_t rest = Rows::size - 1;
  const auto& own = get<I>(get<I>(rows));
  static_assert(
      !Absent<BlockAt<Rows, I, I>>,
      "fuse::solve: this block matrix is singular, since a variable has no equation or appears in none");
  const auto same = [](const auto& item) { return item; };
  const auto others = without<I>(rows, [&](const auto& row) { return without<I>(row, same); });
  const auto other_sides = without<I>(sides, same);
  const auto sides_less = [&](const auto& column, const auto& x) {
    return pack_from<rest>(
        [&]<class J>(J /*variable*/) { return get<J::value>(other_sides) - get<J::value>(column) * x; });
  };
  if constexpr (!Zeros::template needs_others<I>) {
    const auto x = shared(solve(own, get<I>(sides)), "solution");
    return with_inserted<I>(
        x,
        solve_blocks(others, sides_less(without<I>(rows, [](const auto& row) { return get<I>(row); }), x)));
  } else if constexpr (!Zeros::template feeds_others<I>) {
    const auto x = solve_blocks(others, other_sides);
    return with_inserted<I>(
        shared(solve(own, get<I>(sides) - row_times(without<I>(get<I>(rows), same), x)), "solution"), x);
  } else {
    const auto inverse = diagonal_inverse(own);
    const auto side = shared(get<I>(sides), "right-hand side of a solve");
    const auto row =
        without<I>(get<I>(rows), [](const auto& block) { return shared(block, "block of a matrix"); });
    const auto column = without<I>(
        rows, [&](const auto& other) { return shared(get<I>(other) * inverse, "block of a matrix"); });
    const auto complement = rows_from<rest>([&]<class R, class C>(R /*row*/, C /*column*/) {
      return get<C::value>(get<R::value>(others)) - get<R::value>(column) * get<C::value>(row);
    });
    const auto x = solve_blocks(complement, sides_less(column, side));
    return with_inserted<I>(inverse * (side - row_times(row, x)), x);
  }
}

template <class Rows, class Sides>
auto solve_blocks(const Rows& rows, const Sides& sides) {
  if constexpr (Rows::size == 0) {
    return Pack<>{};
  } else if constexpr (Structure<Rows>::next() == Rows::size) {
    return solve_coupled(rows, sides);
  } else {
    return eliminate<Structure<Rows>::next()>(rows, sides);
  }
}

}  // namespace fuse::detail
