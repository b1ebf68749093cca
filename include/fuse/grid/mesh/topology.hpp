// Finds, on the host, which columns are copies of one node.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <fuse/core/macros.hpp>
#include <fuse/grid/columns.hpp>
#include <fuse/grid/mesh/sphere_elements.hpp>
#include <fuse/kernel/connectivity.hpp>

namespace fuse::detail {

/// Returns a number that is equal for the copies of a node and for no other columns. It is the node's place
/// on a lattice over the box, or over a cube, so it takes only integers and no rounding can affect it.
inline std::int64_t node_key(const Elements& elements, std::int64_t column) {
  const std::int64_t nodes = elements.nodes_per_edge, edge = elements.per_edge,
                     element = column / (nodes * nodes);
  const std::int64_t rows = elements.box_rows == 0 ? edge : elements.box_rows, side = edge * (nodes - 1);
  const std::int64_t x = element % edge * (nodes - 1) + column % nodes;
  const std::int64_t y = element / edge % rows * (nodes - 1) + column / nodes % nodes;
  if (elements.box_rows != 0) return x % side + side * (y % (rows * (nodes - 1)));
  std::int64_t key = 0;
  for (const std::int64_t coordinate :
       on_panel(static_cast<int>(element / (edge * edge)), side, 2 * x - side, 2 * y - side))
    key = key * (side + 1) + (coordinate + side) / 2;
  return key;
}

/// The copies of one node, in their order among the columns of all ranks.
struct Copies {
  int count = 0;
  std::array<int, most_copies> columns = {};
};

/// Returns a column's number among those of all ranks. The rank's own columns come first in `column`, and its
/// ghosts (see `Share`) follow them.
inline std::int64_t column_in_whole(const Columns& columns, int column) {
  return column < columns.count() ? columns.index_in_whole(column)
                                  : share_of(columns)->ghosts[column - columns.count()];
}

/// Returns the copies of every node, ghosts included. The nodes are in the order of their first copies.
FUSE_DETAIL_SETUP std::vector<Copies> find_copies(const Columns& columns) {
  struct Entry {
    std::int64_t key;
    int in_whole;
    int column;
  };
  std::vector<Entry> entries(columns.count() +
                             (share_of(columns) == nullptr ? 0 : share_of(columns)->ghosts.size()));
  for (int column = 0; std::cmp_less(column, entries.size()); ++column) {
    const std::int64_t in_whole = column_in_whole(columns, column);
    entries[column] = {node_key(elements_of(columns), in_whole), static_cast<int>(in_whole), column};
  }
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
    return a.key != b.key ? a.key < b.key : a.in_whole < b.in_whole;
  });
  std::vector<Copies> nodes(entries.size());
  for (std::size_t index = 0, first = 0; index < entries.size(); ++index) {
    if (entries[index].key != entries[first].key) first = index;
    Copies& node = nodes[entries[first].column];
    node.columns.at(node.count++) = entries[index].column;
  }
  std::erase_if(nodes, [](const Copies& node) { return node.count == 0; });
  return nodes;
}

/// Lays the columns out in groups of `most_copies` places, so that a node's copies follow one another within
/// one group. A place that is left over holds -1.
FUSE_DETAIL_SETUP std::vector<int> pack_copies(const std::vector<Copies>& nodes) {
  std::vector<int> order;
  // Nodes with the same number of copies fill a group together. This holds the next free place for each such
  // number.
  std::array<std::size_t, most_copies + 1> next = {};
  for (const Copies& node : nodes) {
    std::size_t& place = next[node.count];
    if (place % most_copies == 0 || place % most_copies + node.count > most_copies) {
      place = order.size();
      order.resize(place + most_copies, -1);
    }
    for (int copy = 0; copy < node.count; ++copy) order[place++] = node.columns[copy];
  }
  // `ColumnGroups` takes an empty order to mean that the groups are elements.
  if (order.empty()) order.resize(most_copies, -1);
  return order;
}

}  // namespace fuse::detail
