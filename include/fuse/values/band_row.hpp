// One row of a band matrix.
#pragma once

#include <type_traits>

#include <fuse/core/macros.hpp>
#include <fuse/core/unrolled.hpp>
#include <fuse/values/vector.hpp>

namespace fuse {

/// In row k, `entries[i]` belongs to the matrix's column k + First + i. Those columns stand for the points of
/// the location `Columns`. An entry is a scalar or a vector. Entries whose columns lie outside the matrix are
/// never used.
template <class Entry, int First, int Last, class Columns>
struct BandRow {
  static_assert(First <= Last, "fuse: a band has at least one entry in a row");
  using Part = Entry;
  using From = Columns;
  static constexpr int first = First;
  static constexpr int last = Last;
  static constexpr int size = Last - First + 1;

  Entry entries[size];

  FUSE_HD constexpr Entry& operator[](int index) { return entries[index]; }
  FUSE_HD constexpr const Entry& operator[](int index) const { return entries[index]; }

  friend bool operator==(const BandRow&, const BandRow&) = default;
};

namespace detail {

template <class T>
inline constexpr bool is_band = false;
template <class Entry, int First, int Last, class Columns>
inline constexpr bool is_band<BandRow<Entry, First, Last, Columns>> = true;

/// Applies `function` to each entry of a row.
template <class E, int First, int Last, class Columns, class Function>
FUSE_HD auto map_entries(const BandRow<E, First, Last, Columns>& row, const Function& function) {
  BandRow<decltype(function(row[0])), First, Last, Columns> result{};
  unrolled<Last - First + 1>([&](int index)
                                 FUSE_DETAIL_FORCE_INLINE { result[index] = function(row[index]); });
  return result;
}

template <class T>
concept BandFactor = RealScalar<T> || is_vector<T>;

}  // namespace detail

template <class E, int First, int Last, class Columns>
FUSE_HD auto operator-(const BandRow<E, First, Last, Columns>& row) {
  return detail::map_entries(row, [](const E& entry) { return -entry; });
}

template <class E, int FirstA, int LastA, int FirstB, int LastB, class Columns>
FUSE_HD auto operator+(const BandRow<E, FirstA, LastA, Columns>& a,
                       const BandRow<E, FirstB, LastB, Columns>& b) {
  constexpr int first = FirstA < FirstB ? FirstA : FirstB;
  BandRow<E, first, (LastA < LastB ? LastB : LastA), Columns> sum{};
  detail::unrolled<LastA - FirstA + 1>(
      [&](int index) FUSE_DETAIL_FORCE_INLINE { sum[FirstA - first + index] = a[index]; });
  detail::unrolled<LastB - FirstB + 1>([&](int index) FUSE_DETAIL_FORCE_INLINE {
    E& entry = sum[FirstB - first + index];
    entry = FirstB + index < FirstA || FirstB + index > LastA ? b[index] : entry + b[index];
  });
  return sum;
}

template <class E, int FirstA, int LastA, int FirstB, int LastB, class Columns>
FUSE_HD auto operator-(const BandRow<E, FirstA, LastA, Columns>& a,
                       const BandRow<E, FirstB, LastB, Columns>& b) {
  return a + -b;
}

template <detail::BandFactor Factor, class E, int First, int Last, class Columns>
  requires(!detail::is_vector<Factor> || !detail::is_vector<E>)
FUSE_HD auto operator*(const Factor& factor, const BandRow<E, First, Last, Columns>& row) {
  return detail::map_entries(row, [&](const E& entry) { return factor * entry; });
}

template <detail::RealScalar Factor, class E, int First, int Last, class Columns>
FUSE_HD auto operator*(const BandRow<E, First, Last, Columns>& row, Factor factor) {
  return factor * row;
}

template <detail::RealScalar Divisor, class E, int First, int Last, class Columns>
FUSE_HD auto operator/(const BandRow<E, First, Last, Columns>& row, Divisor divisor) {
  return (1 / detail::factor_for<E>(divisor)) * row;
}

}  // namespace fuse
