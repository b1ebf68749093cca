// The definitions of share.hpp.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/core/none.hpp>
#include <fuse/grid/mesh/element_curve.hpp>
#include <fuse/grid/mesh/topology.hpp>
#include <fuse/grid/shares/share.hpp>

namespace fuse::detail {

/// Fills in the ghosts, the sent columns and the neighbours of `share`. Both ranks of a pair list what they
/// exchange in the same order, which is that of the nodes of `whole`.
FUSE_DETAIL_SETUP void find_neighbours(const Columns& whole, Share& share) {
  std::vector<int> places(share.curve.size());
  for (int place = 0; std::cmp_less(place, places.size()); ++place) places[share.curve[place]] = place;
  const int me = share.ranks->rank(), size = share.element_size;
  struct Traffic {
    std::vector<int> sent;
    std::vector<int> ghosts;
  };
  std::map<int, Traffic> traffic;
  for (const Copies& node : find_copies(whole)) {
    int owners[most_copies];
    std::ranges::fill(owners, none);
    for (int copy = 0; copy < node.count; ++copy) {
      const int place = places[node.columns[copy] / size];
      owners[copy] =
          static_cast<int>(std::ranges::upper_bound(share.starts, place) - share.starts.begin()) - 1;
    }
    if (std::ranges::count(owners, me) == 0) continue;
    for (int copy = 0; copy < node.count; ++copy) {
      if (owners[copy] == me) continue;
      Traffic& with = traffic[owners[copy]];
      with.ghosts.push_back(node.columns[copy]);
      if (std::ranges::find(owners, owners[copy]) != owners + copy) continue;
      for (int own = 0; own < node.count; ++own) {
        const int column = node.columns[own];
        if (owners[own] == me)
          with.sent.push_back((places[column / size] - share.starts[me]) * size + column % size);
      }
    }
  }
  for (const auto& [rank, with] : traffic) {
    share.neighbours.push_back(
        {rank, static_cast<int>(with.sent.size()), static_cast<int>(with.ghosts.size())});
    share.sent.insert(share.sent.end(), with.sent.begin(), with.sent.end());
    share.ghosts.insert(share.ghosts.end(), with.ghosts.begin(), with.ghosts.end());
  }
}

FUSE_DETAIL_ONCE Columns share_out(const Columns& whole, std::shared_ptr<const Ranks> ranks) try {
  const Elements& elements = elements_of(whole);
  auto share = std::make_shared<Share>();
  share->ranks = std::move(ranks);
  share->element_size = elements.per_edge == 0 ? 1 : elements.nodes_per_edge * elements.nodes_per_edge;
  share->curve = element_curve(whole);
  const auto count = static_cast<std::int64_t>(share->curve.size());
  const int parts = share->ranks->count(), me = share->ranks->rank();
  if (count < parts) {
    refuse({count, elements.per_edge == 0 ? " columns" : " elements", " are too few for ", parts,
            " ranks; each needs at least one"});
  }
  for (int rank = 0; rank <= parts; ++rank) share->starts.push_back(static_cast<int>(count * rank / parts));
  if (elements.per_edge != 0) find_neighbours(whole, *share);

  std::vector<Site> all(whole.count()), own;
  for (std::int64_t column = 0; column < whole.count(); ++column) all[column] = whole.site(column);
  own.reserve(share->columns_of(me));
  for (int place = share->starts[me]; place < share->starts[me + 1]; ++place) {
    const auto first = all.begin() + std::int64_t{share->curve[place]} * share->element_size;
    own.insert(own.end(), first, first + share->element_size);
  }
  share->all_sites = std::make_shared<const std::vector<Site>>(std::move(all));
  return make_columns(std::move(own), elements, std::move(share));
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse::detail
