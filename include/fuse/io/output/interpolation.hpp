// Interpolates from a cubed sphere to latitudes and longitudes. Each target point gets the value of the
// polynomial of the element that it lies in.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <vector>

#include <fuse/device/cpu_runtime.hpp>
#include <fuse/grid/mesh/cubed_sphere.hpp>
#include <fuse/grid/mesh/sphere_elements.hpp>

namespace fuse::detail {

/// The given values are ordered one column after another, with `rows` levels in each. The results are ordered
/// one level after another.
class SphereInterpolation {
 public:
  /// The target points are all pairs of a latitude and a longitude, in degrees. The longitude varies fastest.
  SphereInterpolation(const Columns& whole, const std::vector<double>& latitudes,
                      const std::vector<double>& longitudes)
      : edge_(elements_of(whole).per_edge), nodes_(gauss_lobatto(elements_of(whole).nodes_per_edge).points) {
    CpuRuntime::check_room(latitudes.size() * longitudes.size() * sizeof(Target));
    targets_.reserve(latitudes.size() * longitudes.size());
    for (const double latitude : latitudes) {
      for (const double longitude : longitudes) targets_.push_back(locate(latitude, longitude));
    }
    sources_.reserve(whole.count());
    for (std::int64_t column = 0; column < whole.count(); ++column)
      sources_.push_back(compass_at(whole.site(column).latitude, whole.site(column).longitude));
  }

  void scalar(const std::vector<double>& values, int rows, std::vector<double>& result) const {
    each_target(rows, result, [&](const Target& target, double* sums) {
      for_each_node(target, [&](std::size_t column, double weight) {
        const double* levels = &values[column * rows];
        for (int k = 0; k < rows; ++k) sums[k] += weight * levels[k];
      });
    });
  }

  /// Takes the value at the node that has the greatest weight. This serves integers, which cannot be
  /// averaged.
  void nearest(const std::vector<double>& values, int rows, std::vector<double>& result) const {
    each_target(rows, result, [&](const Target& target, double* found) {
      double greatest = 0;
      for_each_node(target, [&](std::size_t column, double weight) {
        if (weight > greatest) std::copy_n(&values[column * rows], rows, found);
        greatest = std::max(greatest, weight);
      });
    });
  }

  /// Interpolates the eastward (`direction` 0) or northward (1) component of a vector. East and north turn
  /// from node to node, and all the way round near a pole. So the vectors are interpolated in three
  /// dimensions, and then projected on the target's own east or north.
  void component(int direction, const std::vector<double>& east, const std::vector<double>& north, int rows,
                 std::vector<double>& result) const {
    each_target(rows, result, [&](const Target& target, double* sums) {
      for_each_node(target, [&](std::size_t column, double weight) {
        const double of_east = weight * along(sources_[column][0], target.compass[direction]);
        const double of_north = weight * along(sources_[column][1], target.compass[direction]);
        for (int k = 0; k < rows; ++k)
          sums[k] += of_east * east[column * rows + k] + of_north * north[column * rows + k];
      });
    });
  }

 private:
  /// The directions east and north at a point, as Cartesian vectors of length 1.
  using Compass = std::array<Cartesian, 2>;
  static constexpr int most_nodes = 8;

  struct Target {
    Compass compass;
    std::size_t element;
    /// The value at the target of each node's Lagrange polynomial, along the element's coordinates xi1 and
    /// xi2.
    double weights[2][most_nodes];
  };

  static double along(const Cartesian& a, const Cartesian& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  }

  static Compass compass_at(double latitude, double longitude) {
    const double phi = latitude * std::numbers::pi / 180, lambda = longitude * std::numbers::pi / 180;
    // At a pole the cosine is made exactly 0, so that all longitudes give one point in one element.
    const double from_axis = std::abs(latitude) == 90 ? 0 : std::cos(phi);
    return {{{-std::sin(lambda), std::cos(lambda), 0},
             {-std::cos(lambda) * std::sin(phi), -std::sin(lambda) * std::sin(phi), from_axis}}};
  }

  /// Finds the element that a point lies in, and the weights of that element's nodes.
  [[nodiscard]] Target locate(double latitude, double longitude) const {
    Target target{compass_at(latitude, longitude), 0, {}};
    const auto& [east, north] = target.compass;
    const Cartesian up = {east[1] * north[2], -east[0] * north[2],
                          std::sin(latitude * std::numbers::pi / 180)};
    const auto outward = [&](int panel) { return along(up, on_panel(panel, 1.0, 0.0, 0.0)); };
    int panel = 0;
    for (int other = 1; other < 6; ++other) panel = outward(other) > outward(panel) ? other : panel;
    // The edges of elements are great circles, evenly spaced in these angles.
    const auto index = [&](double b, double c) {
      const double angle = std::atan2(along(up, on_panel(panel, 0.0, b, c)), outward(panel));
      return std::clamp(static_cast<int>((2 * angle / std::numbers::pi + 0.5) * edge_), 0, edge_ - 1);
    };
    const int x = index(1, 0), y = index(0, 1);
    target.element = x + edge_ * (y + edge_ * panel);
    const std::array<double, 2> xi =
        coordinates({element_corner(panel, x, y, edge_), element_corner(panel, x + 1, y, edge_),
                     element_corner(panel, x, y + 1, edge_), element_corner(panel, x + 1, y + 1, edge_)},
                    target.compass);
    for (int axis = 0; axis < 2; ++axis) {
      const double at = snapped_to_node(xi[axis]);
      for (std::size_t node = 0; node < nodes_.size(); ++node) {
        double& weight = target.weights[axis][node] = 1;
        for (const double other : nodes_)
          weight *= other == nodes_[node] ? 1 : (at - other) / (nodes_[node] - other);
      }
    }
    return target;
  }

  /// Moves a coordinate that is within rounding of a node onto that node. The nodes off that line then get a
  /// weight of exactly 0, so their missing values do not spread to the target.
  [[nodiscard]] double snapped_to_node(double xi) const {
    for (const double node : nodes_) {
      if (std::abs(xi - node) <= 1e-14 * edge_) return node;
    }
    return xi;
  }

  /// Finds a target's coordinates xi in its element by Newton's method. At those coordinates, the bilinear
  /// blend of the element's corners has no part along the target's east or north.
  static std::array<double, 2> coordinates(const ElementCorners& corners, const Compass& compass) {
    std::array<double, 2> xi = {};
    for (int iteration = 0; iteration < 20; ++iteration) {
      const double left = (1 - xi[0]) / 2, right = 1 - left, lower = (1 - xi[1]) / 2, upper = 1 - lower;
      const auto seen = [&](const std::array<double, 4>& weights) {
        const Cartesian sum = blend(corners, weights);
        return std::array{along(sum, compass[0]), along(sum, compass[1])};
      };
      const auto miss = seen({left * lower, right * lower, left * upper, right * upper});
      const auto first = seen({-lower / 2, lower / 2, -upper / 2, upper / 2});
      const auto second = seen({-left / 2, -right / 2, left / 2, right / 2});
      const double determinant = first[0] * second[1] - first[1] * second[0];
      const double step[] = {(miss[0] * second[1] - miss[1] * second[0]) / determinant,
                             (miss[1] * first[0] - miss[0] * first[1]) / determinant};
      xi = {xi[0] - step[0], xi[1] - step[1]};
      // The error that is left is about the square of the step.
      if (std::abs(step[0]) + std::abs(step[1]) < 1e-9) break;
    }
    return xi;
  }

  /// Calls `visit(column, weight)` for the nodes of the target's element. It leaves out those whose weight is
  /// 0, since they may hold a NaN or an infinity.
  template <class Visit>
  void for_each_node(const Target& target, const Visit& visit) const {
    const std::size_t count = nodes_.size();
    for (std::size_t j = 0; j < count; ++j) {
      for (std::size_t i = 0; i < count; ++i) {
        const double weight = target.weights[0][i] * target.weights[1][j];
        if (weight != 0) visit(i + count * (j + count * target.element), weight);
      }
    }
  }

  template <class Compute>
  void each_target(int rows, std::vector<double>& result, const Compute& compute) const {
    result.resize(targets_.size() * rows);
    std::vector<double> column(rows);
    for (std::size_t index = 0; index < targets_.size(); ++index) {
      std::fill(column.begin(), column.end(), 0.0);
      compute(targets_[index], column.data());
      for (int k = 0; k < rows; ++k) result[k * targets_.size() + index] = column[k];
    }
  }

  int edge_;
  std::vector<double> nodes_;
  std::vector<Target> targets_;
  std::vector<Compass> sources_;
};

}  // namespace fuse::detail
