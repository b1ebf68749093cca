// The shape of a cubed sphere's elements, which both the mesh and the interpolation from it need.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

namespace fuse::detail {

using Cartesian = std::array<double, 3>;

/// Returns the Cartesian point that lies `a` from the cube's centre toward a panel, and `b` and `c` along
/// that panel's two edges.
template <class T>
std::array<T, 3> on_panel(int panel, T a, T b, T c) {
  const std::array<std::array<T, 3>, 6> places = {
      {{a, b, c}, {-b, a, c}, {-b, -c, a}, {-a, -c, -b}, {c, -a, -b}, {c, b, -a}}};
  return places[panel];
}

/// An element's corners on a sphere of radius 1, at (xi1, xi2) = (-1, -1), (1, -1), (-1, 1) and (1, 1).
using ElementCorners = std::array<Cartesian, 4>;

/// The corners of the elements are evenly spaced in angle along both edges of a panel.
inline Cartesian element_corner(int panel, int x, int y, int elements) {
  const auto tangent = [&](int index) {
    return std::tan(std::numbers::pi / 4 * (2 * index - elements) / elements);
  };
  const double a = 1 / std::hypot(1.0, tangent(x), tangent(y));
  return on_panel(panel, a, a * tangent(x), a * tangent(y));
}

inline Cartesian blend(const ElementCorners& corners, const std::array<double, 4>& weights) {
  Cartesian sum{};
  for (int corner = 0; corner < 4; ++corner) {
    for (int axis = 0; axis < 3; ++axis) sum[axis] += weights[corner] * corners[corner][axis];
  }
  return sum;
}

}  // namespace fuse::detail
