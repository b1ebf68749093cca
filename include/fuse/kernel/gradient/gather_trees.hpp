// The trees that gather the shares of a slot's sensitivity, which pull_stages.hpp describes.
#pragma once

#include <type_traits>
#include <utility>

#include <fuse/kernel/gradient/pull_stages.hpp>

namespace fuse::detail {

/// The sum of the shares that the levels of `From` have for each level of `To`. Share i is for the level that
/// lies `Lowest + i` above its own.
template <class Real, Place From, Place To, int Lowest, bool Periodic, int Width, class Indices>
struct GatherShares;

template <class Real, Place From, Place To, int Lowest, bool Periodic, int Width, int... Index>
struct GatherShares<Real, From, To, Lowest, Periodic, Width, std::integer_sequence<int, Index...>>
    : Read<SmallMatrix<Real, sizeof...(Index), 1>, From, 0, 0, false, Width> {
  using Value = Real;
  using Share = Read<Real, From, 0, 0, false, Width>;
  static constexpr Place place = To;
  static constexpr SlotReach reach = Periodic
                                         ? whole_column(sizeof...(Index))
                                         : join_reach<Around<Share, -Lowest - Index, -Lowest - Index>...>();
  static constexpr int margin_bottom = largest(0, (Lowest + Index)...);
  static constexpr int margin_top = largest(0, -Lowest - extra_rows(From, To, Periodic));

  template <class C>
  FUSE_HD static Real at(C cursor, int k) {
    return (... + share(cursor, Index, k - Lowest - Index));
  }

 private:
  template <class C>
  FUSE_HD static Real share(C cursor, int index, int level) {
    const int rows = cursor.template last<From>() + 1;
    cursor.slot += index;
    if (Periodic && !C::interior) level = (level % rows + rows) % rows;
    return C::interior || (level >= 0 && level < rows) ? Share::at(cursor, level) : Real(0);
  }
};

/// The same for shares that count their levels from an end of the points `EndOf`. They have no levels, and
/// are followed by any active range.
template <class Real, Side S, Place EndOf, Place To, int Lowest, int Count, bool Periodic, bool Ranged,
          int Width>
struct PlaceShares : Pointwise<Read<SmallMatrix<Real, Count, 1>, Place::surface, 0, 0, false, Width>,
                               std::conditional_t<Ranged, ReadRange, Pointwise<>>> {
  using Value = Real;
  using All = Read<SmallMatrix<Real, Count, 1>, Place::surface, 0, 0, false, Width>;
  static constexpr Place place = To;

  template <class C>
  FUSE_HD static Real at(C cursor, int k) {
    int end = cursor.template from_end<S, EndOf>(0);
    if constexpr (Ranged) {
      const CellRange range = ReadRange::at(cursor.template child<1, All>(), 0);
      end = S == Side::bottom ? range.begin : range.end_at(EndOf) - 1;
    }
    const auto shares = All::at(cursor, 0);
    Real sum = 0;
    unrolled<Count>([&](int index) FUSE_DETAIL_FORCE_INLINE {
      const int distance = end + Lowest + index - k;
      sum += unless_dropped((Periodic ? distance % (cursor.template last<To>() + 1) : distance) != 0,
                            shares[index]);
    });
    return sum;
  }
};

}  // namespace fuse::detail
