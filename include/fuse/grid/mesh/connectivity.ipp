// The definitions of connectivity.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/grid/mesh/connectivity.hpp>
#include <fuse/grid/mesh/gauss_lobatto.hpp>
#include <fuse/grid/mesh/topology.hpp>
#include <fuse/grid/shares/border.hpp>
#include <fuse/grid/storage/host_array.hpp>

namespace fuse::detail {

/// Makes an array on the device that holds `value(column)` for each column.
template <class Value>
std::shared_ptr<const ScalarArray> upload_column_values(const GridData& grid, ScalarType type,
                                                        const char* name, const Value& value) {
  auto array = grid.make_array({type, Place::surface}, name);
  HostArray host(*array);
  for (int column = 0; column < array->columns; ++column) host.set(column, 0, value(column));
  host.upload(grid);
  return array;
}

/// Returns the weights of the strong derivative, followed by those of the weak one, and then those of their
/// transposes. With the derivative matrix D and the quadrature weights w, the weak derivative of x is -D^T (w
/// x) / w.
template <class Real>
Buffer upload_derivative_weights(const GridData& grid, int nodes) {
  const GaussLobatto rule = gauss_lobatto(nodes);
  constexpr int count = DerivativeWeights<Real>::count;
  const std::size_t half = static_cast<std::size_t>(nodes) * ((nodes - 2) / count + 1);
  std::vector<DerivativeWeights<Real>> rows(4 * half);
  for (int i = 0; i < nodes; ++i) {
    // `own` is the sum of a row of the matrix. Summing by parts shows that in the weak form this is zero,
    // except at the element's two ends.
    rows[half + i].own = static_cast<Real>(((i == 0 ? 1 : 0) - (i == nodes - 1 ? 1 : 0)) / rule.weights[i]);
    for (int term = 0; term + 1 < nodes; ++term) {
      const int m = (i + 1 + term) % nodes, row = term / count * nodes + i;
      rows[row].distances[term % count] = rows[half + row].distances[term % count] = m - i;
      rows[row].weights[term % count] = static_cast<Real>(rule.derivative[i][m]);
      rows[half + row].weights[term % count] =
          static_cast<Real>(-rule.derivative[m][i] * rule.weights[m] / rule.weights[i]);
    }
  }
  for (const std::size_t form : {std::size_t{0}, half}) {
    const auto entry = [&](int i, int m) {
      return form == 0 ? rule.derivative[i][m] : -rule.derivative[m][i] * rule.weights[m] / rule.weights[i];
    };
    for (int i = 0; i < nodes; ++i) {
      double sum = entry(i, i);
      for (int term = 0; term + 1 < nodes; ++term) {
        const int m = (i + 1 + term) % nodes;
        DerivativeWeights<Real>& row = rows[2 * half + form + term / count * nodes + i];
        row.distances[term % count] = m - i;
        row.weights[term % count] = static_cast<Real>(entry(m, i));
        sum += entry(m, i);
      }
      rows[2 * half + form + i].own = static_cast<Real>(sum);
    }
  }
  return uploaded(grid.runtime(), rows);
}

FUSE_DETAIL_ONCE const Connectivity& Connectivity::of(const GridData& grid, const char* user) try {
  if (elements_of(grid.columns).per_edge == 0)
    refuse({user,
            " needs elements, and these columns are independent; make them with cubed_sphere or "
            "periodic_box"});
  return grid.connectivity([](const GridData& of_grid) -> std::shared_ptr<const Connectivity> {
    return std::make_shared<Connectivity>(of_grid);
  });
}
FUSE_DETAIL_CATCH_NO_MEMORY

FUSE_DETAIL_ONCE Connectivity::Connectivity(const GridData& grid)
    : nodes(elements_of(grid.columns).nodes_per_edge) {
  const int size = nodes * nodes;
  elements = {size, grid.columns.count(), nullptr};
  node = upload_column_values(grid, ScalarType::int32, "node[column]",
                              [&](int column) { return pair_of(column % nodes, column % size / nodes); });
  place_in_element = upload_column_values(grid, ScalarType::int32, "node[column]",
                                          [&](int column) { return pair_of(column % size, size); });
  store_copies(grid);
  derivatives_ = grid.real == ScalarType::float64 ? upload_derivative_weights<double>(grid, nodes)
                                                  : upload_derivative_weights<float>(grid, nodes);
}

FUSE_DETAIL_ONCE void Connectivity::store_copies(const GridData& grid) {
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
  place_among_copies = upload_column_values(grid, ScalarType::int32, "copy[column]",
                                            [&](int column) { return places[column]; });
  share = upload_column_values(grid, grid.real, "share[column]",
                               [&](int column) { return area(column) / totals[column]; });
  inverse_area = upload_column_values(grid, grid.real, "inverse_area[column]",
                                      [&](int column) { return 1 / area(column); });
  if (share_of(grid.columns) != nullptr && share_of(grid.columns)->ranks->count() > 1)
    border_ = std::make_shared<Border>(grid, all);
  const std::vector<int> order = pack_copies(all);
  if (order.size() > max_column_count)
    refuse({"a grid of ", grid.columns.count(), " columns is too large to connect"});
  order_ = uploaded(grid.runtime(), order);
  shared_nodes = {most_copies, static_cast<std::int64_t>(order.size()),
                  reinterpret_cast<const int*>(order_.data()), border_.get()};
}

}  // namespace fuse::detail
