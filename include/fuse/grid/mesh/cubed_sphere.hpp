// The columns of a cubed sphere of spectral elements.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/grid/columns.hpp>
#include <fuse/grid/mesh/gauss_lobatto.hpp>

namespace fuse {

/// Six panels of `elements` x `elements` elements, each with `nodes` x `nodes` Gauss-Lobatto nodes.
struct CubedSphere {
  int elements = 0;  ///< The number along a panel's edge, at least 1.
  int nodes = 4;     ///< The number along an element's edge, from 2 to 8.
  double radius = 6.371e6;
};

/// Makes one column for each node, numbered as column = i + nodes * (j + nodes * element), where element = x
/// + elements * (y + elements * panel). A node on an element's edge appears once in each element that touches
/// it. Longitudes lie in (-180, 180], and a pole has longitude 0.
Columns cubed_sphere(const CubedSphere& sphere);

}  // namespace fuse

#ifdef FUSE_DETAIL_INCLUDE_DEFINITIONS
#include <fuse/grid/mesh/cubed_sphere.ipp>
#endif
