// The columns of a cubed sphere of spectral elements.
#pragma once

#include <array>

#include <fuse/grid/columns.hpp>
#include <fuse/grid/mesh/gauss_lobatto.hpp>

namespace fuse {

/// Six panels of `elements` x `elements` elements, each with `nodes` x `nodes` Gauss-Lobatto nodes.
struct CubedSphere {
  int elements = 0;  ///< Along a panel's edge; at least 1.
  int nodes = 4;     ///< Along an element's edge; 2 to 8.
  double radius = 6.371e6;
};

namespace detail {

using Cartesian = std::array<double, 3>;

/// The point that lies `a` out from the centre, and `b` and `c` along a panel's two edges.
template <class T>
std::array<T, 3> on_panel(int panel, T a, T b, T c) {
  const std::array<std::array<T, 3>, 6> places = {
      {{a, b, c}, {-b, a, c}, {-b, -c, a}, {-a, -c, -b}, {c, -a, -b}, {c, b, -a}}};
  return places[panel];
}

}  // namespace detail

/// One column per node, where column = i + nodes * (j + nodes * element) and element = x + elements * (y +
/// elements * panel). A node on an element's edge appears once in each element that touches it. Longitudes
/// lie in (-180, 180], and a pole has longitude 0.
Columns cubed_sphere(const CubedSphere& sphere);

}  // namespace fuse

#ifndef FUSE_COMPILED_LIBRARY
#include <fuse/grid/mesh/cubed_sphere.ipp>
#endif
