// Presents band matrices that couple a few variables as one block-tridiagonal system, whose block row j is
//
//   below x[j-1] + here x[j] + above x[j+1] = right
//
// A block of unknowns x[j] holds every variable at `levels` neighbouring levels, which is as far as any band
// reaches. So a pentadiagonal matrix has blocks of two levels. Where a variable has no point, as above the
// top of the column, its row is that of the identity.
#pragma once

#include <cstddef>
#include <utility>

#include <fuse/kernel/stage.hpp>
#include <fuse/values/small_matrix.hpp>

namespace fuse::detail {

template <class T, int Size>
struct BlockRow {
  SmallMatrix<T, Size> below, here, above;
  SmallMatrix<T, Size, 1> right;
  /// In a Schur complement, this is the sum of the magnitudes of the terms that were subtracted from each
  /// row.
  SmallMatrix<T, Size, 1> taken_off;
};

template <class... Trees>
struct TreeList {};

template <class Sides, class Matrices, class TakenOff>
struct BandedSystem;

/// `Sides` are the trees of the right sides, one for each variable. `Matrices` are those of the band
/// matrices, equation after equation. `TakenOff` is one more tree if the system is the Schur complement for a
/// single variable, and is otherwise empty. The leaves come in that order.
template <class... Sides, class... Matrices, class... TakenOff>
struct BandedSystem<TreeList<Sides...>, TreeList<Matrices...>, TreeList<TakenOff...>>
    : Pointwise<Sides..., Matrices..., TakenOff...> {
  using Real = Joined<typename Sides::Value...>;
  static constexpr int variables = sizeof...(Sides);
  static constexpr int levels = largest(1, (-Matrices::Value::first)..., Matrices::Value::last...);
  static constexpr int size = variables * levels;
  /// Faces if any variable lies on them, and otherwise centres.
  static constexpr Place longest = largest(Sides::place...);
  static constexpr bool is_complement = sizeof...(TakenOff) != 0;
  using Row = BlockRow<Real, size>;
  using Unknowns = SmallMatrix<Real, size, 1>;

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
      read_sides<Clear>(row, cursor, k, level, std::index_sequence_for<Sides...>{});
      read_matrices<Clear>(row, cursor, k, level, not_lowest, std::index_sequence_for<Matrices...>{});
      if constexpr (is_complement) {
        if (Clear || k <= last_of(cursor, 0)) {
          const C leaves = cursor.template child<variables + sizeof...(Matrices), Sides..., Matrices...>();
          row.taken_off[level] = (TakenOff::at(leaves, k), ...);
        }
      }
    });
    return row;
  }

  /// Stores a block of unknowns. Variable i goes to slot `first_slot + i`.
  template <bool Clear, class C>
  FUSE_HD static void write(C cursor, int first_slot, int block, const Unknowns& x) {
    unrolled<size>([&](int index) FUSE_DETAIL_FORCE_INLINE {
      const int k = cursor.first() + block * levels + index / variables;
      if (Clear || k <= last_of(cursor, index % variables))
        write_value<BandedSystem::width>(cursor, first_slot + index % variables, k, x[index]);
    });
  }

  /// Reads back what `write` has stored. It gives zero where a variable has no point.
  template <class C>
  FUSE_HD static Unknowns written(C cursor, int first_slot, int block) {
    return Unknowns::from([&](int index) FUSE_DETAIL_FORCE_INLINE {
      const int k = cursor.first() + block * levels + index / variables;
      if (block < 0 || k > last_of(cursor, index % variables)) return Real(0);
      C variable = cursor;
      variable.slot = first_slot + index % variables;
      return Read<Real, longest, 0, 0, false, BandedSystem::width>::at(variable, k);
    });
  }

 private:
  template <class C>
  FUSE_HD static int last_of(C cursor, int variable) {
    constexpr bool on_faces[] = {(Sides::place == Place::faces)...};
    return on_faces[variable] ? cursor.template last<Place::faces>() : cursor.template last<Place::centers>();
  }

  template <bool Clear, class C, std::size_t... I>
  FUSE_HD static void read_sides(Row& row, C cursor, int k, int level,
                                 std::index_sequence<I...> /*variables*/) {
    const int start = level * variables;
    ((Clear || k <= last_of(cursor, I)
          ? row.right[start + I] = Sides::at(cursor.template child<I, Sides...>(), k)
          : row.here(start + I, start + I) = 1),
     ...);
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
    if (!Clear && k > last_of(cursor, equation)) return;
    const Band band = Matrix::at(cursor, k);
    unrolled<Band::size>([&](int index) FUSE_DETAIL_FORCE_INLINE {
      const int offset = Band::first + index;
      const bool exists = offset < 0 ? not_lowest || (!Clear && k + offset >= cursor.first())
                                     : Clear || k + offset <= last_of(cursor, variable);
      const int target = level + offset;
      auto& block = target < 0 ? row.below : (target < levels ? row.here : row.above);
      block(level * variables + equation, static_cast<unsigned>(target + levels) % levels * variables +
                                              variable) = fuse::where(exists, band[index], 0);
    });
  }
};

}  // namespace fuse::detail
