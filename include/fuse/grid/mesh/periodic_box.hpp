// A flat rectangle of elements whose opposite sides are joined, for idealised cases.
#pragma once

#include <array>

#include <fuse/core/macros.hpp>
#include <fuse/grid/columns.hpp>

namespace fuse {

struct PeriodicBox {
  std::array<int, 2> elements = {};  ///< The numbers toward the east and the north, each at least 1.
  int nodes = 4;                     ///< The number along an element's edge, from 2 to 8.
  std::array<double, 2> size = {1, 1};
  double latitude = 0;  ///< The latitude of every column, in degrees.
};

/// Makes one column for each node, numbered as column = i + nodes * (j + nodes * element). The elements are
/// numbered eastward, row after row. A site's `x` and `y` go from 0 to the size of the box.
Columns periodic_box(const PeriodicBox& box);

}  // namespace fuse

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/grid/mesh/periodic_box.ipp>
#endif
