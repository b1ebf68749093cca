// Judges the solution of a block matrix against the equations as they were given.
//
// Each banded solve within an elimination judges only the system that it is handed. It cannot see the digits
// that were lost in forming that system, or in using its solution. kernel/linear/solve_accuracy.hpp says how
// large an error may be.
#pragma once

#include <cmath>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <fuse/kernel/linear/band_matrix.hpp>
#include <fuse/kernel/linear/block_judgement.hpp>
#include <fuse/ops/column/search.hpp>
#include <fuse/ops/geometry/level.hpp>
#include <fuse/ops/linear/block_elimination.hpp>

namespace fuse::detail {

/// The block with each entry replaced by its magnitude.
template <class Block>
auto block_magnitudes(const Block& block) {
  if constexpr (std::is_same_v<Block, Identity>) {
    return Identity{std::abs(block.factor)};
  } else if constexpr (Absent<Block>) {
    return zero;
  } else {
    return apply_at_points<EntryMagnitudes>(lift(block));
  }
}

/// The pack of `function(item)`.
template <class Items, class Function>
auto map_pack(const Items& items, const Function& function) {
  return pack_from<Items::size>(
      [&]<class Index>(Index /*item*/) { return function(get<Index::value>(items)); });
}

/// Multiplies the magnitudes of a row of blocks by a pack of variables.
template <class Row, class Variables>
auto magnitudes_times(const Row& row, const Variables& variables) {
  return row_times(map_pack(row, [](const auto& block) { return block_magnitudes(block); }), variables);
}

template <class X>
auto in_slots(const X& x) {
  return staged(lift(x), StageReason::helper, "part of a solve");
}

/// Whether a variable's own block is the identity or its negative, as it is in a time step.
template <class Own>
bool is_plus_or_minus_identity([[maybe_unused]] const Own& own) {
  if constexpr (std::is_same_v<Own, Identity>) {
    return std::abs(own.factor) == 1;
  } else {
    return false;
  }
}

/// The error that each variable is allowed, at each of its points. If its own block is plus or minus the
/// identity, its right side has the same physical units as it does. A rounding error of that right side is
/// then no fault, however small the solution is.
template <class Rows, class Sides, class Solution>
auto allowed_errors(const Rows& rows, const Sides& sides, const Solution& x) {
  return pack_from<Rows::size>([&]<class I>(I /*variable*/) {
    const auto& value = get<I::value>(x);
    using X = std::remove_cvref_t<decltype(value)>;
    using Real = typename X::Value;
    const double share = is_plus_or_minus_identity(get<I::value>(get<I::value>(rows))) ? 1 : 0;
    const auto size = column_max(max(abs(value), share * abs(get<I::value>(sides))));
    return placed<place_of<X>, typename X::Grid>(solve_tolerance<Real> * size + negligible_error<Real>);
  });
}

/// The highest grade in each column, for one row of blocks. An equation's `defect` may be as large as the
/// `allowed` errors of its variables could make it.
template <class Row, class Side, class Defect, class Allowed>
auto grade_equations(const Row& row, const Side& side, const Defect& defect, const Allowed& allowed) {
  return column_max(apply_at_points<GradeEquation>(lift(side), lift(defect), magnitudes_times(row, allowed)));
}

/// A surface value that is 1 in the columns whose solution stands, and NaN in the others. Its stage reports
/// the columns whose equations fail.
template <class Grade>
auto factor_for_grade(const Grade& grade) {
  return report_unsound(apply_at_points<FactorForGrade<typename Grade::Grid::Real>>(grade),
                        "verdict on a solve");
}

/// Multiplies a variable by the factor of a verdict. A variable that lacks the extra axis of the others must
/// not gain it, and so keeps its values.
template <class Factor, class X>
auto scaled_by([[maybe_unused]] const Factor& factor, const X& x) {
  if constexpr (X::Tree::width == Factor::Tree::width) {
    // With the factor last, its stage is planned after those of x, and holds no scratch while they run.
    return x * factor;
  } else {
    return x;
  }
}

/// Solves by elimination, and then estimates the error by two more solves. Their right sides hold one
/// rounding error for each term of each equation. In the first these all have one sign, which shows the error
/// that is unavoidable. In the second they alternate from level to level and are added to the residual, which
/// shows what the elimination has lost as well.
template <class Rows, class Sides>
auto solve_and_judge(const Rows& given_rows, const Sides& given_sides) {
  constexpr std::size_t count = Rows::size;
  const auto rows = map_pack(given_rows, [](const auto& row) {
    return map_pack(row, [](const auto& block) { return shared(block, "block of a matrix"); });
  });
  const auto store = [](const auto& value) { return in_slots(value); };
  const auto magnitude = [](const auto& value) { return abs(value); };
  const auto sides = map_pack(given_sides, store);
  const auto x = map_pack(solve_blocks(rows, sides), store);

  const auto residuals = pack_from<count>([&]<class I>(I /*equation*/) {
    return in_slots(get<I::value>(sides) - row_times(get<I::value>(rows), x));
  });
  const auto even = pack_from<count>([&]<class I>(I /*equation*/) {
    const auto terms =
        abs(get<I::value>(sides)) + magnitudes_times(get<I::value>(rows), map_pack(x, magnitude));
    return in_slots(rounding<typename decltype(terms)::Value> * terms);
  });
  const auto uneven = pack_from<count>([&]<class I>(I /*equation*/) {
    const auto error = get<I::value>(even);
    const auto level = level_index(error.grid(), LocationAt<decltype(error)::Tree::place>{});
    return in_slots(get<I::value>(residuals) + apply_at_points<Alternate>(level, error));
  });
  const auto first = solve_blocks(rows, even);
  const auto second = solve_blocks(rows, uneven);
  const auto errors = pack_from<count>([&]<class I>(I /*variable*/) {
    const auto unavoidable = abs(get<I::value>(first));
    const auto found = abs(get<I::value>(second));
    using Real = typename decltype(found)::Value;
    const auto loss = max(found - stable_roundings * column_max(unavoidable), 0);
    return in_slots(unavoidable_weight<Real> * (unavoidable + found) + loss);
  });

  const auto allowed = allowed_errors(rows, sides, x);
  const auto grades = pack_from<count>([&]<class I>(I /*equation*/) {
    const auto& row = get<I::value>(rows);
    return grade_equations(row, get<I::value>(sides),
                           abs(get<I::value>(residuals)) + magnitudes_times(row, errors), allowed);
  });
  const auto factor = factor_for_grade(
      unpack(grades, [](const auto&... each) { return apply_at_points<HighestGrade>(each...); }));
  return map_pack(x, [&](const auto& value) { return scaled_by(factor, value); });
}

/// Whether eliminating the variables of `Rows` can lose digits that no single solve sees: if it forms a Schur
/// complement, or if one banded solve takes its right side from another.
template <class Rows, std::size_t... Entry>
constexpr bool needs_judgement(std::index_sequence<Entry...> /*blocks*/) {
  constexpr std::size_t count = Rows::size;
  constexpr bool diagonal[] = {is_diagonal<BlockAt<Rows, Entry / count, Entry % count>>...};
  bool needs[] = {
      (Entry / count != Entry % count && !Absent<BlockAt<Rows, Entry / count, Entry % count>>)...};
  // After this loop, entry (i, j) says whether variable i depends on variable j, directly or through others.
  for (std::size_t via = 0; via < count; ++via) {
    for (std::size_t entry = 0; entry < count * count; ++entry)
      needs[entry] =
          needs[entry] || (needs[entry / count * count + via] && needs[via * count + entry % count]);
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (diagonal[i * count + i] && needs[i * count + i]) return true;
    for (std::size_t j = 0; j < count; ++j) {
      if (!diagonal[i * count + i] && !diagonal[j * count + j] && needs[i * count + j] &&
          !needs[j * count + i])
        return true;
    }
  }
  return false;
}

}  // namespace fuse::detail
