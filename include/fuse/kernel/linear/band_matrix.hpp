// The rules that make one row of a band matrix, or take it apart. Products are in band_products.hpp.
#pragma once

#include <concepts>

#include <fuse/core/macros.hpp>
#include <fuse/values/band_row.hpp>
#include <fuse/values/math.hpp>

namespace fuse::detail {

/// Makes row k from its entries, of which the first lies in column k + First.
template <int First, class Columns>
struct MakeBand {
  static constexpr int cost = 0;
  template <class Entry, std::same_as<Entry>... Rest>
  FUSE_HD BandRow<Entry, First, First + int{sizeof...(Rest)}, Columns> operator()(const Entry& entry,
                                                                                  const Rest&... rest) const {
    return {{entry, rest...}};
  }
};

template <int Index>
struct TakeEntry {
  static constexpr int cost = 0;
  template <class Row>
  FUSE_HD typename Row::Part operator()(const Row& row) const {
    return row[Index];
  }
};

/// Takes one component of each entry, in a row whose entries are vectors.
template <int Index>
struct EntryComponent {
  static constexpr int cost = 0;
  template <class Row>
  FUSE_HD auto operator()(const Row& row) const {
    return map_entries(row, [](const typename Row::Part& entry) { return entry[Index]; });
  }
};

/// Takes the magnitude of each entry in a row.
struct EntryMagnitudes {
  static constexpr int cost = 0;
  template <class Row>
  FUSE_HD Row operator()(const Row& row) const {
    return map_entries(row, [](typename Row::Part entry) { return fuse::abs(entry); });
  }
};

}  // namespace fuse::detail
