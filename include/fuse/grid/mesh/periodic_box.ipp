// The definitions of periodic_box.hpp.
#pragma once

#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/core/held_exceptions.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/device/cpu_runtime.hpp>
#include <fuse/grid/mesh/gauss_lobatto.hpp>
#include <fuse/grid/mesh/periodic_box.hpp>
#include <fuse/grid/number_text.hpp>

namespace fuse {

FUSE_DETAIL_ONCE Columns periodic_box(const PeriodicBox& box) try {
  const detail::HeldExceptions held;
  const auto [east, north] = box.elements;
  if (east < 1 || north < 1)
    detail::refuse({"a box needs at least 1 element each way, but got ", east, " x ", north});
  if (box.nodes < 2 || box.nodes > 8)
    detail::refuse({"a box needs 2 to 8 nodes per element edge, but got ", box.nodes});
  for (const double length : box.size) {
    if (!std::isfinite(length) || length <= 0)
      detail::refuse({"a box needs a positive, finite size, but got ", detail::number_text(length)});
  }
  if (1.0 * east * north * box.nodes * box.nodes > detail::max_column_count)
    detail::refuse(
        {"a box of ", east, " x ", north, " elements has more than ", detail::max_column_count, " columns"});
  const detail::GaussLobatto rule = detail::gauss_lobatto(box.nodes);
  const double dx = box.size[0] / east, dy = box.size[1] / north;
  const std::size_t count = static_cast<std::size_t>(east) * north * box.nodes * box.nodes;
  detail::CpuRuntime::check_room(count * sizeof(Site));
  std::vector<Site> sites(count);
  for (std::size_t column = 0; column < sites.size(); ++column) {
    const int i = static_cast<int>(column % box.nodes), j = static_cast<int>(column / box.nodes % box.nodes);
    const int element = static_cast<int>(column / box.nodes / box.nodes), row = element / east;
    sites[column] = {.latitude = box.latitude,
                     .frame = {{{dx / 2, 0}, {0, dy / 2}}},
                     .weight = rule.weights[i] * rule.weights[j],
                     .x = dx * (element % east + (1 + rule.points[i]) / 2),
                     .y = dy * (row + (1 + rule.points[j]) / 2)};
  }
  return detail::make_columns(std::move(sites),
                              {.per_edge = east, .nodes_per_edge = box.nodes, .box_rows = north});
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse
