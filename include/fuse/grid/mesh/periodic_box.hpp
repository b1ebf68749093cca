// A plane of elements whose opposite sides are joined, for idealised cases.
#pragma once

#include <array>

#include <fuse/grid/columns.hpp>

namespace fuse {

struct PeriodicBox {
  std::array<int, 2> elements = {};  ///< Toward the east and the north; at least 1.
  int nodes = 4;                     ///< Along an element's edge; 2 to 8.
  std::array<double, 2> size = {1, 1};
  double latitude = 0;  ///< Of every column, in degrees.
};

/// One column per node, where column = i + nodes * (j + nodes * element), and elements run east first. A
/// site's `x` and `y` go from 0 to the size.
Columns periodic_box(const PeriodicBox& box);

}  // namespace fuse

#ifndef FUSE_COMPILED_LIBRARY
#include <fuse/grid/mesh/periodic_box.ipp>
#endif
