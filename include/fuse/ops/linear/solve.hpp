// Builds the solve of a band matrix, or of a few band matrices that couple several variables. Either is one
// stage (kernel/linear/solve_stage.hpp). A diagonal matrix is simply inverted.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <fuse/core/pack.hpp>
#include <fuse/expr/records.hpp>
#include <fuse/kernel/linear/solve.hpp>
#include <fuse/kernel/linear/solve_stage.hpp>
#include <fuse/ops/column/search.hpp>
#include <fuse/ops/geometry/vectors.hpp>
#include <fuse/ops/linear/band_matrix.hpp>

namespace fuse {
namespace detail {

inline constexpr const char* unreliable_solution =
    "solve: rounding errors swamp the solution; the matrix is singular or nearly so in this precision, "
    "has a small pivot, or is not finite";

/// A block as a band matrix whose rows lie at `P`, even if it is `zero` or a multiple of the identity.
template <class G, Place P, class Block>
auto rows_at(const Block& block) {
  if constexpr (std::is_same_v<Block, Identity>) {
    return identity_rows<G, P>(block);
  } else if constexpr (Absent<Block>) {
    return zero_on<BandRow<typename G::Real, 0, 0, LocationAt<P>>, Place::anywhere, G>(nullptr);
  } else {
    static_assert(place_of<Block> == P,
                  "fuse::solve: a matrix has its rows on other points than its right-hand side");
    static_assert(std::floating_point<typename Block::Value::Part>,
                  "fuse::solve takes a matrix of real scalars");
    check_defined<TreeOf<Block>>();
    return lift(block);
  }
}

/// A block as the solve reads it. The solve reads each row twice, in one lane, so a costly block gets a stage
/// of its own. A few additions and multiplications for each entry cost less than storing and loading it.
template <class G, Place P, class Block>
auto system_rows(const Block& block) {
  const auto rows = rows_at<G, P>(block);
  using Tree = typename decltype(rows)::Tree;
  if constexpr (Tree::cost <= 4 * Tree::Value::size && Tree::margin_bottom + Tree::margin_top == 0) {
    return rows;
  } else {
    return staged_if_costly<4>(rows, "matrix of a solve");
  }
}

/// Whether each scalar of a value can be a right side of its own. Those of a dual number cannot.
template <class V, class Real>
constexpr bool is_made_of_sides() {
  bool reals = Storable<V> && !has_duals<V>;
  if constexpr (Storable<V>) {
    V value{};
    for_each_scalar(value,
                    [&]<class T>(T& /*scalar*/, int /*index*/) { reals = reals && std::is_same_v<T, Real>; });
  }
  return reals;
}

template <class Side>
auto system_side(const Side& side) {
  static_assert(
      is_made_of_sides<typename Side::Value, typename Side::Grid::Real>() && has_levels<place_of<Side>>,
      "fuse::solve takes a real right-hand side on centres or faces, and cannot itself be differentiated");
  check_defined<TreeOf<Side>>();
  return staged_if_costly<4>(lift(side), "right-hand side of a solve");
}

template <class Side, int Width>
using Solution = Read<typename Side::Value, Side::Tree::place, 0, 0, false, Width>;

/// Adds the stage of a solve, and gives a pack with the solution for each variable. `matrices` are the
/// blocks, row after row. `taken_off` is empty unless the system is a Schur complement: see
/// `solve_complement`.
template <std::size_t... I, class... Sides, std::size_t... T, class... TakenOff, class... Matrices>
auto add_solve_stage(std::index_sequence<I...> /*variables*/, const Pack<Sides...>& sides,
                     const PackItems<std::index_sequence<T...>, TakenOff...>& taken_off,
                     const Matrices&... matrices) {
  using G = GridOf<Sides...>;
  static_assert(!is_periodic<G>, "fuse::solve needs a column with ends, and a periodic grid has none");
  using System = BandedSystem<typename G::Real, TreeList<typename Sides::Tree...>,
                              TreeList<typename Matrices::Tree...>, TreeList<typename TakenOff::Tree...>>;
  static_assert(((scalar_count<typename Sides::Value> == System::all_sides) && ...),
                "fuse::solve takes variables that are coupled to each other only as scalars");
  const auto all = add_stage<SolveStage<System>, Solution<Sides, System::width>..., typename System::Work,
                             typename SolveErrors<System>::Result>(
      gather(get<I>(sides)..., matrices..., get<T>(taken_off)...), StageReason::helper, "solve",
      unreliable_solution);
  using Stages = typename decltype(all)::Stages;
  return pack(Expr<G, Solution<Sides, System::width>, Stages>(
      capture_some(all.capture, I * System::all_sides, System::all_sides))...);
}

template <class Rows, class... Sides, std::size_t... I, std::size_t... Entry>
auto solve_coupled(const Rows& rows, const Pack<Sides...>& sides, std::index_sequence<I...> variables,
                   std::index_sequence<Entry...> /*blocks*/) {
  constexpr std::size_t count = sizeof...(Sides);
  constexpr Place places[] = {place_of<Sides>...};
  return add_solve_stage(
      variables, pack(system_side(get<I>(sides))...), Pack<>{},
      system_rows<GridOf<Sides...>, places[Entry / count]>(get<Entry % count>(get<Entry / count>(rows)))...);
}

/// Solves for all the variables together. `rows` is a pack of rows, each of which is a pack of blocks.
template <class Rows, class... Sides>
auto solve_coupled(const Rows& rows, const Pack<Sides...>& sides) {
  return solve_coupled(rows, sides, std::index_sequence_for<Sides...>{},
                       std::make_index_sequence<sizeof...(Sides) * sizeof...(Sides)>{});
}

/// Solves a Schur complement, which is what is left of a block after other variables have been eliminated.
/// `taken_off` gives, for each row, the summed magnitudes of the terms that were subtracted from it. Their
/// rounding errors remain however little is left of the row.
template <class M, class Side, class TakenOff>
auto solve_complement(const M& matrix, const Side& side, const TakenOff& taken_off) {
  return get<0>(add_solve_stage(std::index_sequence<0>{}, pack(system_side(side)), pack(taken_off), matrix));
}

/// Stores an expression of `Judged` numbers in a stage that reports those that are not sound, and gives the
/// numbers.
template <class G, class Tree, class Stages>
auto report_unsound(const Expr<G, Tree, Stages>& checked, const char* name) {
  const auto stored = add_stage<MapStage<Tree>, decltype(read_of<Tree>(type_of<typename Tree::Value>))>(
      checked, StageReason::helper, name, unreliable_solution);
  return part_at<decltype(Tree::Value::value)>(stored, 0);
}

template <class T>
inline constexpr bool is_diagonal = std::is_same_v<T, Identity>;
template <BandMatrix T>
inline constexpr bool is_diagonal<T> = T::Value::first == 0 && T::Value::last == 0;

inline Identity diagonal_inverse(Identity multiple) {
  if (multiple.factor == 0 || !is_finite(multiple.factor))
    refuse({"solve: a multiple of the identity is zero or not finite"});
  return {1 / multiple.factor};
}

template <BandMatrix M>
auto diagonal_inverse(const M& matrix) {
  check_defined<TreeOf<M>>();
  const auto inverse = report_unsound(apply_at_points<Invert>(lift(matrix)), "inverse of a diagonal");
  // A column fails as a whole. Adding zero times its highest value spreads a NaN from any level to all of
  // them.
  return diagonal(inverse + 0 * column_max(inverse));
}

}  // namespace detail

/// The x for which `matrix * x` is `right`, on the same points. `right` is a scalar, or a vector or record of
/// reals, whose scalars then share one elimination. Rows are not exchanged between levels, which suits a
/// matrix that is diagonally dominant or definite. A column whose matrix is singular in this precision, or in
/// which a small pivot may have cost half the digits, gets NaN and is reported as a `KernelError`. A column
/// whose right side is not finite gets NaN, and is not reported for that.
template <class M, Expression X>
  requires BandMatrix<M> || std::same_as<M, Identity>
[[nodiscard]] auto solve(const M& matrix, const X& right) {
  if constexpr (BandMatrix<M>) {
    static_assert(M::Value::From::place == detail::place_of<M>,
                  "fuse::solve takes a matrix whose rows and columns lie on the same points");
  }
  if constexpr (detail::is_diagonal<M>) {
    return detail::diagonal_inverse(matrix) * right;
  } else {
    return detail::get<0>(detail::solve_coupled(detail::pack(detail::pack(matrix)), detail::pack(right)));
  }
}

}  // namespace fuse
