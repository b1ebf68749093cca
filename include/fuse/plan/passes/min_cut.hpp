// Finds the cheapest way to cut a directed graph in two, by Dinic's method.
#pragma once

#include <cstdint>

#include <fuse/core/containers.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/plan/program.hpp>

namespace fuse::detail {

class MinCut {
 public:
  static constexpr int source = 0;
  static constexpr int sink = 1;
  static constexpr std::int64_t never_cut = std::int64_t{1} << 60;

  int add_node() {
    last_edge_.push_back(none);
    return length(last_edge_) - 1;
  }

  /// It costs `weight` to have `from` on the source's side and `to` on the sink's.
  FUSE_DETAIL_SETUP void add_edge(int from, int to, std::int64_t weight) {
    edges_.push_back({to, last_edge_[from], weight});
    last_edge_[from] = length(edges_) - 1;
    edges_.push_back({from, last_edge_[to], 0});
    last_edge_[to] = length(edges_) - 1;
  }

  /// Of equally cheap cuts, it takes the one with the fewest nodes on the sink's side.
  FUSE_DETAIL_SETUP void solve() {
    while (find_distances()) fill_shortest_ways();
  }

  [[nodiscard]] bool with_source(int node) const { return distances_[node] == none; }

 private:
  struct Edge {
    int to;
    int earlier;
    std::int64_t room;
  };

  /// Finds how many edges with room lead from each node to the sink, and returns whether any do from the
  /// source.
  FUSE_DETAIL_SETUP bool find_distances() {
    distances_.resize(length(last_edge_));
    for (int& distance : distances_) distance = none;
    distances_[sink] = 0;
    std::vector<int> queue{sink};
    for (int next = 0; next < length(queue); ++next) {
      for (int edge = last_edge_[queue[next]]; edge != none; edge = edges_[edge].earlier) {
        const int node = edges_[edge].to;
        if (distances_[node] != none || edges_[edge ^ 1].room == 0) continue;
        distances_[node] = distances_[queue[next]] + 1;
        if (node == source) return true;
        queue.push_back(node);
      }
    }
    return false;
  }

  /// Sends flow along all the shortest paths, depth first. An edge that is full, or that leads nowhere, is
  /// not tried again.
  FUSE_DETAIL_SETUP void fill_shortest_ways() {
    std::vector<int> untried = last_edge_, way;
    while (untried[source] != none) {
      const int node = way.empty() ? source : edges_[way.back()].to;
      int& edge = untried[node];
      if (node == sink) {
        fill(way);
        way.clear();
      } else if (edge == none) {
        distances_[node] = none;
        take_last(way);
      } else if (edges_[edge].room > 0 && distances_[edges_[edge].to] == distances_[node] - 1) {
        way.push_back(edge);
      } else {
        edge = edges_[edge].earlier;
      }
    }
  }

  FUSE_DETAIL_SETUP void fill(const std::vector<int>& way) {
    std::int64_t flow = never_cut;
    for (const int edge : way) flow = edges_[edge].room < flow ? edges_[edge].room : flow;
    for (const int edge : way) {
      edges_[edge].room -= flow;
      edges_[edge ^ 1].room += flow;
    }
  }

  std::vector<int> last_edge_{none, none};
  /// Each edge is followed by its reverse.
  std::vector<Edge> edges_;
  std::vector<int> distances_;
};

}  // namespace fuse::detail
