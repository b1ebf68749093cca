// The definitions of cubed_sphere.hpp.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/core/held_exceptions.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/device/cpu_runtime.hpp>
#include <fuse/grid/mesh/cubed_sphere.hpp>
#include <fuse/grid/mesh/gauss_lobatto.hpp>
#include <fuse/grid/mesh/sphere_elements.hpp>
#include <fuse/grid/number_text.hpp>

namespace fuse {
namespace detail {

inline void check_cubed_sphere(const CubedSphere& sphere) {
  if (sphere.elements < 1) {
    throw Error("a cubed sphere needs at least 1 element per panel edge, but got " +
                std::to_string(sphere.elements));
  }
  if (sphere.nodes < 2 || sphere.nodes > 8) {
    throw Error("a cubed sphere needs 2 to 8 nodes per element edge, but got " +
                std::to_string(sphere.nodes));
  }
  if (!std::isfinite(sphere.radius) || sphere.radius <= 0) {
    throw Error("a cubed sphere needs a positive, finite radius, but got " + number_text(sphere.radius));
  }
  // The columns are counted in a double, since the product can overflow any integer.
  const double columns = 6 * std::pow(static_cast<double>(sphere.elements) * sphere.nodes, 2);
  if (columns > max_column_count) {
    throw Error("a cubed sphere with " + std::to_string(sphere.elements) + " elements per panel edge has " +
                number_text(columns) + " columns, but a grid holds at most " +
                std::to_string(max_column_count));
  }
}

/// Returns the site of the node at (xi1, xi2). The node is the bilinear blend q of the corners, pushed out to
/// the sphere.
inline Site element_site(const ElementCorners& corners, double xi1, double xi2, double weight,
                         double radius) {
  const double left = (1 - xi1) / 2;
  const double right = (1 + xi1) / 2;
  const double lower = (1 - xi2) / 2;
  const double upper = (1 + xi2) / 2;
  const Cartesian q = blend(corners, {left * lower, right * lower, left * upper, right * upper});
  const std::array<Cartesian, 2> tangents = {blend(corners, {-lower / 2, lower / 2, -upper / 2, upper / 2}),
                                             blend(corners, {-left / 2, -right / 2, left / 2, right / 2})};

  // Rounding must not choose the longitude of a pole, nor the sign of 180 degrees.
  const auto snap = [](double x) { return std::abs(x) < 1e-14 ? 0.0 : x; };
  const double longitude = std::atan2(snap(q[1]), snap(q[0]));
  const double latitude = std::atan2(q[2], std::hypot(snap(q[0]), snap(q[1])));
  const std::array<Cartesian, 2> east_north = {
      {{-std::sin(longitude), std::cos(longitude), 0},
       {-std::cos(longitude) * std::sin(latitude), -std::sin(longitude) * std::sin(latitude),
        std::cos(latitude)}}};

  constexpr double degrees = 180 / std::numbers::pi;
  Site site{.latitude = degrees * latitude, .longitude = degrees * longitude, .frame = {}, .weight = weight};
  // East and north are normal to q, so the radial part of each tangent drops out by itself.
  const double stretch = radius / std::hypot(q[0], q[1], q[2]);
  for (int row = 0; row < 2; ++row) {
    for (int i = 0; i < 2; ++i) {
      for (int axis = 0; axis < 3; ++axis)
        site.frame[row][i] += stretch * east_north[row][axis] * tangents[i][axis];
    }
  }
  return site;
}

}  // namespace detail

FUSE_DETAIL_ONCE Columns cubed_sphere(const CubedSphere& sphere) try {
  const detail::HeldExceptions held;
  detail::check_cubed_sphere(sphere);
  const int edge = sphere.elements;
  const int element_count = 6 * edge * edge;
  const detail::GaussLobatto rule = detail::gauss_lobatto(sphere.nodes);
  std::vector<Site> sites;
  const std::size_t count = static_cast<std::size_t>(element_count) * sphere.nodes * sphere.nodes;
  detail::CpuRuntime::check_room(count * sizeof(Site));
  sites.reserve(count);
  for (int element = 0; element < element_count; ++element) {
    const auto corner = [&](int right, int up) {
      return detail::element_corner(element / (edge * edge), element % edge + right,
                                    element / edge % edge + up, edge);
    };
    const detail::ElementCorners corners = {corner(0, 0), corner(1, 0), corner(0, 1), corner(1, 1)};
    for (int j = 0; j < sphere.nodes; ++j) {
      for (int i = 0; i < sphere.nodes; ++i) {
        sites.push_back(detail::element_site(corners, rule.points[i], rule.points[j],
                                             rule.weights[i] * rule.weights[j], sphere.radius));
      }
    }
  }
  return detail::make_columns(std::move(sites),
                              {.per_edge = edge, .nodes_per_edge = sphere.nodes, .radius = sphere.radius});
}
FUSE_DETAIL_CATCH_NO_MEMORY

}  // namespace fuse
