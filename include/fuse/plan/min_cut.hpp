// The cheapest way to cut a directed graph in two, by augmenting paths.
#pragma once

#include <cstdint>

#include <fuse/core/list.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/plan/program.hpp>

namespace fuse::detail {

class MinCut {
 public:
  static constexpr int source = 0;
  static constexpr int sink = 1;
  static constexpr std::int64_t never_cut = std::int64_t{1} << 60;

  int add_node() {
    last_edge_.add(none);
    return last_edge_.size() - 1;
  }

  /// It costs `weight` to have `from` on the source's side and `to` on the sink's.
  FUSE_DETAIL_SETUP void add_edge(int from, int to, std::int64_t weight) {
    edges_.add({to, last_edge_[from], weight});
    last_edge_[from] = edges_.size() - 1;
    edges_.add({from, last_edge_[to], 0});
    last_edge_[to] = edges_.size() - 1;
  }

  /// Of equally cheap cuts, it takes the one with the fewest nodes on the sink's side.
  FUSE_DETAIL_SETUP void solve() {
    while (search()) {
      std::int64_t flow = never_cut;
      for (int node = source; node != sink; node = edges_[way_[node]].to)
        flow = edges_[way_[node]].room < flow ? edges_[way_[node]].room : flow;
      for (int node = source; node != sink; node = edges_[way_[node]].to) {
        edges_[way_[node]].room -= flow;
        edges_[way_[node] ^ 1].room += flow;
      }
    }
  }

  [[nodiscard]] bool with_source(int node) const { return way_[node] == none; }

 private:
  struct Edge {
    int to;
    int earlier;
    std::int64_t room;
  };

  /// Finds each node's first edge on a shortest way to the sink, and returns whether the source has one.
  FUSE_DETAIL_SETUP bool search() {
    way_.resize(last_edge_.size());
    for (int& edge : way_) edge = none;
    way_[sink] = 0;
    List<int> queue{sink};
    for (int next = 0; next < queue.size(); ++next) {
      for (int edge = last_edge_[queue[next]]; edge != none; edge = edges_[edge].earlier) {
        const int node = edges_[edge].to;
        if (way_[node] != none || edges_[edge ^ 1].room == 0) continue;
        way_[node] = edge ^ 1;
        if (node == source) return true;
        queue.add(node);
      }
    }
    return false;
  }

  List<int> last_edge_{none, none};
  /// Each is followed by its reverse.
  List<Edge> edges_;
  List<int> way_;
};

}  // namespace fuse::detail
