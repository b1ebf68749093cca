// Presents band matrices that couple a few variables as one block-tridiagonal system, whose block row j is
//
//   below x[j-1] + here x[j] + above x[j+1] = right
//
// A block of unknowns x[j] holds every variable at `levels` neighbouring levels, which is as far as any band
// reaches. So a pentadiagonal matrix has blocks of two levels. Where a variable has no point, as above the
// top of the column, its row is that of the identity. With several right sides, x and `right` have a column
// for each.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <fuse/kernel/stage.hpp>
#include <fuse/values/small_matrix.hpp>

namespace fuse::detail {

template <class T, int Size, int Sides>
struct BlockRow {
  SmallMatrix<T, Size> below, here, above;
  SmallMatrix<T, Size, Sides> right;
  /// In a Schur complement, this is the sum of the magnitudes of the terms that were subtracted from each
  /// row.
  SmallMatrix<T, Size, 1> taken_off;
};

template <class... Trees>
struct TreeList {};

inline constexpr int every_side = -1;

template <class T, class Sides, class Matrices, class TakenOff, int Only = every_side>
struct BandedSystem;

/// `Sides` are the trees of the right sides, one for each variable. Each scalar of their values belongs to
/// another right side, and the system has all of these or `Only` one. `Matrices` are the trees of the band
/// matrices, equation after equation. `TakenOff` is one more tree if the system is the Schur complement for a
/// single variable, and is otherwise empty. The leaves come in that order.
///
/// The slots of the leaves are followed by those of the solution, variable after variable, and then by those
/// of a work array.
template <class T, class... Sides, class... Matrices, class... TakenOff, int Only>
struct BandedSystem<T, TreeList<Sides...>, TreeList<Matrices...>, TreeList<TakenOff...>, Only>
    : Pointwise<Sides..., Matrices..., TakenOff...> {
  using Real = T;
  static constexpr int variables = sizeof...(Sides);
  static constexpr int all_sides = largest(scalar_count<typename Sides::Value>...);
  static constexpr int sides = Only == every_side ? all_sides : 1;
  static constexpr int levels = largest(1, (-Matrices::Value::first)..., Matrices::Value::last...);
  static constexpr int size = variables * levels;
  /// Faces if any variable lies on them, and otherwise centres.
  static constexpr Place longest = largest(Sides::place...);
  static constexpr bool is_complement = sizeof...(TakenOff) != 0;
  using Row = BlockRow<Real, size, sides>;
  using Block = SmallMatrix<Real, size>;
  using Unknowns = SmallMatrix<Real, size, sides>;
  /// One number for each unknown of a block, whatever the number of right sides.
  using Effect = SmallMatrix<Real, size, 1>;

  using Work =
      Read<SmallMatrix<Real, size, largest(size, all_sides)>, longest, 0, 0, false, BandedSystem::width>;
  static constexpr int work_slot = BandedSystem::slots + variables * all_sides;

  /// The system with one of the right sides alone. It has the same slots.
  template <int Side>
  using OneSide = BandedSystem<T, TreeList<Sides...>, TreeList<Matrices...>, TreeList<TakenOff...>,
                               all_sides == 1 ? every_side : Side>;

  /// Reads the block row number `block`. Two promises let it skip tests for the ends of the column.
  ///
  /// `Clear` promises that the row touches no level above the top. `not_lowest` promises that it touches none
  /// below the bottom. With `Clear`, a false `not_lowest` means that this is the lowest row; without it, the
  /// levels are tested.
  template <bool Clear, class C>
  FUSE_HD static Row row(C cursor, int block, bool not_lowest = false) {
    Row row{};
    unrolled<levels>([&](int level) FUSE_DETAIL_FORCE_INLINE {
      const int k = cursor.first() + block * levels + level;
      read_matrices<Clear>(row, cursor, k, level, not_lowest, std::index_sequence_for<Matrices...>{});
      read_sides<Clear>(row, cursor, k, level, std::index_sequence_for<Sides...>{});
      if constexpr (is_complement) {
        const C leaves = cursor.template child<variables + sizeof...(Matrices), Sides..., Matrices...>();
        at_point<Clear>(cursor, 0, k, [&](int near, bool exists) FUSE_DETAIL_FORCE_INLINE {
          row.taken_off[level] = fuse::where(exists, (TakenOff::at(leaves, near), ...), 0);
        });
      }
    });
    return row;
  }

  /// Stores a block of unknowns in the solution. A batch must store its blocks from the top down, since an
  /// unknown without a point is written to the highest level.
  template <bool Clear, class C>
  FUSE_HD static void write(C cursor, int block, const Unknowns& x) {
    unrolled<size * sides>([&](int step) FUSE_DETAIL_FORCE_INLINE {
      const int index = size * sides - 1 - step, unknown = index / sides;
      at_point<Clear>(cursor, unknown % variables, level_of(cursor, block, unknown),
                      [&](int near, bool /*exists*/) FUSE_DETAIL_FORCE_INLINE {
                        write_value<BandedSystem::width>(cursor, solution_slot(index), near, x[index]);
                      });
    });
  }

  /// Reads back what `write` has stored. It gives zero where a variable has no point.
  template <class C>
  FUSE_HD static Unknowns written(C cursor, int block) {
    return Unknowns::from([&](int index) FUSE_DETAIL_FORCE_INLINE {
      const int k = level_of(cursor, block, index / sides), last = last_of(cursor, index / sides % variables);
      const bool exists = block >= 0 && k <= last;
      C variable = cursor;
      variable.slot = solution_slot(index);
      using Solution = typename Work::template Holding<Real>;
      if constexpr (C::in_batch) {
        return fuse::where(exists, Solution::at(variable, fuse::clamp(k, 0, last)), 0);
      } else {
        return exists ? Solution::at(variable, k) : Real(0);
      }
    });
  }

 private:
  static constexpr int first_side = Only == every_side ? 0 : Only;

  /// The slot of the entry `index` of a block of unknowns.
  FUSE_HD static int solution_slot(int index) {
    return BandedSystem::slots + index / sides % variables * all_sides + first_side + index % sides;
  }

  template <class C>
  FUSE_HD static int level_of(C cursor, int block, int unknown) {
    return cursor.first() + block * levels + unknown / variables;
  }

  template <class C>
  FUSE_HD static int last_of(C cursor, int variable) {
    constexpr bool on_faces[] = {(Sides::place == Place::faces)...};
    return on_faces[variable] ? cursor.template last<Place::faces>() : cursor.template last<Place::centers>();
  }

  /// Calls `use(k, true)` if the variable has a point at level `k`. The loop over a batch's lanes cannot
  /// branch, so there it otherwise calls `use(the highest level, false)`. A batch of scalar systems visits no
  /// other levels than its own.
  template <bool Clear, class C, class Use>
  FUSE_HD static void at_point(C cursor, int variable, int k, const Use& use) {
    if constexpr (Clear || (C::in_batch && size == 1)) {
      use(k, true);
    } else if constexpr (C::in_batch) {
      use(fuse::min(k, last_of(cursor, variable)), k <= last_of(cursor, variable));
    } else if (k <= last_of(cursor, variable)) {
      use(k, true);
    }
  }

  template <bool Clear, class C, std::size_t... I>
  FUSE_HD static void read_sides(Row& row, C cursor, int k, int level,
                                 std::index_sequence<I...> /*variables*/) {
    (read_side<Clear, Sides>(row, cursor.template child<I, Sides...>(), k, level * variables + I, I), ...);
  }

  template <bool Clear, class Side, class C>
  FUSE_HD static void read_side(Row& row, C cursor, int k, int equation, int variable) {
    const Real diagonal = row.here(equation, equation);
    row.here(equation, equation) = 1;
    at_point<Clear>(cursor, variable, k, [&](int near, bool exists) FUSE_DETAIL_FORCE_INLINE {
      row.here(equation, equation) = fuse::where(exists, diagonal, 1);
      const typename Side::Value values = Side::at(cursor, near);
      for_each_scalar(values, [&](Real value, int side) FUSE_DETAIL_FORCE_INLINE {
        if (side >= first_side && side < first_side + sides)
          row.right(equation, side - first_side) = fuse::where(exists, value, 0);
      });
    });
  }

  template <bool Clear, class C, std::size_t... I>
  FUSE_HD static void read_matrices(Row& row, C cursor, int k, int level, bool not_lowest,
                                    std::index_sequence<I...> /*matrices*/) {
    (read_matrix<Clear, Matrices>(row, cursor.template child<variables + I, Sides..., Matrices...>(), k,
                                  level, not_lowest, I / variables, I % variables),
     ...);
  }

  template <bool Clear, class Matrix, class C>
  FUSE_HD static void read_matrix(Row& row, C cursor, int k, int level, bool not_lowest, int equation,
                                  int variable) {
    using Band = typename Matrix::Value;
    at_point<Clear>(cursor, equation, k, [&](int near, bool row_exists) FUSE_DETAIL_FORCE_INLINE {
      const Band band = Matrix::at(cursor, near);
      unrolled<Band::size>([&](int index) FUSE_DETAIL_FORCE_INLINE {
        const int offset = Band::first + index;
        const bool exists = offset < 0 ? not_lowest || (!Clear && k + offset >= cursor.first())
                                       : Clear || k + offset <= last_of(cursor, variable);
        const int target = level + offset;
        auto& block = target < 0 ? row.below : (target < levels ? row.here : row.above);
        block(level * variables + equation, static_cast<unsigned>(target + levels) % levels * variables +
                                                variable) = fuse::where(row_exists & exists, band[index], 0);
      });
    });
  }
};

}  // namespace fuse::detail
