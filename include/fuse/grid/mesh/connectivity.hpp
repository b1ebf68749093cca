// What horizontal operators need of a grid, on its device. It is made when one is first used.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <fuse/grid/mesh/topology.hpp>
#include <fuse/grid/shares/border.hpp>
#include <fuse/grid/storage/host_array.hpp>
#include <fuse/kernel/column_groups.hpp>

namespace fuse::detail {

/// Two small numbers in one int.
FUSE_HD constexpr int pair_of(int first, int second) { return first | second << 8; }
FUSE_HD constexpr int first_of(int pair) { return pair & 255; }
FUSE_HD constexpr int second_of(int pair) { return pair >> 8; }

/// Three terms of the derivative at node i, which are all of it for up to four nodes along an edge. It is
/// `own` x[i] plus the sum of `weights` times (x[i + distance] - x[i]), and so exactly zero for a constant in
/// the strong form.
template <class Real>
struct alignas(16) DerivativeWeights {
  static constexpr int count = 3;
  Real own;
  Real weights[count];
  int distances[count];
};

class Connectivity {
 public:
  /// Throws if the columns are independent. `user` is the operator that asks.
  FUSE_DETAIL_SETUP static const Connectivity& of(const GridData& grid, const char* user) try {
    if (elements_of(grid.columns).per_edge == 0)
      refuse({user,
              " needs elements, and these columns are independent; make them with cubed_sphere or "
              "periodic_box"});
    const std::lock_guard lock(grid.store().connecting);
    if (!grid.store().connectivity) grid.store().connectivity = std::make_shared<Connectivity>(grid);
    return *grid.store().connectivity;
  }
  FUSE_DETAIL_CATCH_NO_MEMORY

  FUSE_DETAIL_SETUP explicit Connectivity(const GridData& grid)
      : nodes(elements_of(grid.columns).nodes_per_edge) {
    const int size = nodes * nodes;
    elements = {size, grid.columns.count(), nullptr};
    node = column_array(grid, ScalarType::int32, "node[column]",
                        [&](int column) { return pair_of(column % nodes, column % size / nodes); });
    place_in_element = column_array(grid, ScalarType::int32, "node[column]",
                                    [&](int column) { return pair_of(column % size, size); });
    store_copies(grid);
    grid.real == ScalarType::float64 ? store_derivatives<double>(grid) : store_derivatives<float>(grid);
  }

  /// The first terms of each node, then the next terms of each, and so on.
  template <class Real>
  [[nodiscard]] const DerivativeWeights<Real>* derivative(bool weak) const {
    return reinterpret_cast<const DerivativeWeights<Real>*>(derivatives_.data() +
                                                            (weak ? derivatives_.bytes() / 2 : 0));
  }

  int nodes;
  ColumnGroups elements;
  ColumnGroups shared_nodes;
  /// The pair (i, j) of a column.
  std::shared_ptr<const ScalarArray> node;
  /// Pairs of a column's place among its fellows, and their number.
  std::shared_ptr<const ScalarArray> place_in_element;
  std::shared_ptr<const ScalarArray> place_among_copies;
  /// A copy's weight in the mean over its node.
  std::shared_ptr<const ScalarArray> share;
  /// One over the determinant of the frame.
  std::shared_ptr<const ScalarArray> inverse_area;

 private:
  template <class Value>
  static std::shared_ptr<const ScalarArray> column_array(const GridData& grid, ScalarType type,
                                                         const char* name, const Value& value) {
    auto array = grid.make_array({type, Place::surface}, name);
    HostArray host(*array);
    for (int column = 0; column < array->columns; ++column) host.set(column, 0, value(column));
    host.upload(grid);
    return array;
  }

  FUSE_DETAIL_SETUP void store_copies(const GridData& grid) {
    const Columns whole = grid.columns.whole();
    const auto area = [&](int column) {
      const auto frame = whole.site(column_in_whole(grid.columns, column)).frame;
      return frame[0][0] * frame[1][1] - frame[0][1] * frame[1][0];
    };
    std::vector<Copies> all = find_copies(grid.columns);
    std::vector<int> places(grid.columns.count());
    std::vector<double> totals(places.size());
    for (const Copies& copies : all) {
      double total = 0;
      for (int copy = 0; copy < copies.count; ++copy) total += area(copies.columns[copy]);
      for (int copy = 0; copy < copies.count; ++copy) {
        if (copies.columns[copy] >= grid.columns.count()) continue;
        places[copies.columns[copy]] = pair_of(copy, copies.count);
        totals[copies.columns[copy]] = total;
      }
    }
    place_among_copies =
        column_array(grid, ScalarType::int32, "copy[column]", [&](int column) { return places[column]; });
    share = column_array(grid, grid.real, "share[column]",
                         [&](int column) { return area(column) / totals[column]; });
    inverse_area =
        column_array(grid, grid.real, "inverse_area[column]", [&](int column) { return 1 / area(column); });
    if (share_of(grid.columns) != nullptr && share_of(grid.columns)->ranks->count() > 1)
      border_ = std::make_unique<Border>(grid, all);
    const std::vector<int> order = pack_copies(all);
    if (order.size() > max_column_count)
      refuse({"a grid of ", grid.columns.count(), " columns is too large to connect"});
    order_ = uploaded(grid.runtime(), order);
    shared_nodes = {most_copies, static_cast<std::int64_t>(order.size()),
                    reinterpret_cast<const int*>(order_.data()), border_.get()};
  }

  /// The weak derivative is -D^T (w x) / w.
  template <class Real>
  void store_derivatives(const GridData& grid) {
    const GaussLobatto rule = gauss_lobatto(nodes);
    constexpr int count = DerivativeWeights<Real>::count;
    const std::size_t half = static_cast<std::size_t>(nodes) * ((nodes - 2) / count + 1);
    std::vector<DerivativeWeights<Real>> rows(2 * half);
    for (int i = 0; i < nodes; ++i) {
      // Summing by parts leaves only the edges in the sum of a weak row.
      rows[half + i].own = static_cast<Real>(((i == 0 ? 1 : 0) - (i == nodes - 1 ? 1 : 0)) / rule.weights[i]);
      for (int term = 0; term + 1 < nodes; ++term) {
        const int m = (i + 1 + term) % nodes, row = term / count * nodes + i;
        rows[row].distances[term % count] = rows[half + row].distances[term % count] = m - i;
        rows[row].weights[term % count] = static_cast<Real>(rule.derivative[i][m]);
        rows[half + row].weights[term % count] =
            static_cast<Real>(-rule.derivative[m][i] * rule.weights[m] / rule.weights[i]);
      }
    }
    derivatives_ = uploaded(grid.runtime(), rows);
  }

  Buffer order_;
  std::unique_ptr<Border> border_;
  Buffer derivatives_;
};

}  // namespace fuse::detail
