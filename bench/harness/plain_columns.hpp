// Gives the atmosphere's plain loops the geometry and the values of the sampled columns.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <vector>

#include "atmosphere/air.hpp"
#include "scalar_arrays.hpp"

namespace bench {

/// The height, the Jacobian and the vertical terms of the inverse metric at one centre or face.
struct Point {
  double z, J, g13, g23, g33;
};

/// A column's geometry is worked out anew from its site and its ground, so that the check does not depend on
/// the geometry that the grid stores.
struct ColumnGeometry {
  ColumnGeometry(const GridData& grid, std::int64_t column) {
    const auto a = grid.columns.site(column).frame;
    const fuse::Ground ground = grid.ground.empty() ? fuse::Ground{} : grid.ground[column];
    const double area = a[0][0] * a[1][1] - a[0][1] * a[1][0];
    g11 = (a[0][1] * a[0][1] + a[1][1] * a[1][1]) / (area * area);
    g12 = -(a[0][0] * a[0][1] + a[1][0] * a[1][1]) / (area * area);
    g22 = (a[0][0] * a[0][0] + a[1][0] * a[1][0]) / (area * area);

    const double depth = grid.levels.top() - grid.levels.bottom();
    const auto point = [&](double flat_z, double flat_dz) {
      const double decay = (grid.levels.top() - flat_z) / depth;
      const double dz = flat_dz * (1 - ground.height / depth);
      const double s1 = decay * ground.slope[0], s2 = decay * ground.slope[1];
      const double raised1 = g11 * s1 + g12 * s2, raised2 = g12 * s1 + g22 * s2;
      return Point{flat_z + decay * ground.height, area * dz, -raised1 / dz, -raised2 / dz,
                   (1 + s1 * raised1 + s2 * raised2) / (dz * dz)};
    };
    const std::vector<double>& z = grid.levels.faces();
    const int n = grid.levels.count();
    const auto cell = [&](int k) { return z[std::clamp(k, 0, n - 1) + 1] - z[std::clamp(k, 0, n - 1)]; };
    for (int k = 0; k < n; ++k) centers.push_back(point((z[k] + z[k + 1]) / 2, cell(k)));
    for (int k = 0; k <= n; ++k) faces.push_back(point(z[k], (cell(k - 1) + cell(k)) / 2));
  }

  double g11, g12, g22;
  std::vector<Point> centers, faces;
};

/// Calls `body(geometry, inputs)` for each sampled column. `inputs[i]` points to that column's values in
/// `arrays[i]`.
template <std::invocable<const ColumnGeometry&, const std::vector<const double*>&> Body>
void for_sampled_columns(const GridData& grid, const ScalarArrays& arrays, const Body& body) {
  std::vector<std::vector<double>> samples;
  std::vector<const double*> inputs;
  for (const auto& array : arrays) {
    inputs.push_back(samples.emplace_back(read_sample(grid, *array, array->rows)).data());
  }
  for (const std::int64_t column : sample_columns(grid.columns.count())) {
    body(ColumnGeometry(grid, column), inputs);
    for (std::size_t index = 0; index < arrays.size(); ++index) inputs[index] += arrays[index]->rows;
  }
}

inline double sponge_rate(const atmosphere::Air& air, double z, double top) {
  if (z <= air.sponge_bottom) return 0;
  const double wave = std::sin(std::numbers::pi / 2 * (z - air.sponge_bottom) / (top - air.sponge_bottom));
  return air.sponge_rate * wave * wave;
}

}  // namespace bench
