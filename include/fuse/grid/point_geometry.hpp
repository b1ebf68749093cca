// The geometry of one point, on the host, in double precision.
#pragma once

#include <array>
#include <cstdint>

#include <fuse/grid/columns.hpp>
#include <fuse/grid/grid_data.hpp>
#include <fuse/kernel/location.hpp>

namespace fuse {

/// A point's height and its matrix M = d(east, north, up)/d(xi1, xi2, xi3), from which the metric follows.
struct PointGeometry {
  double height = 0;
  /// dz/dxi3: one cell is one unit of xi3.
  double thickness = 1;
  /// The horizontal block of M: rows east and north, columns xi1 and xi2.
  std::array<std::array<double, 2>, 2> frame = {{{1, 0}, {0, 1}}};
  /// dz/dxi1 and dz/dxi2.
  std::array<double, 2> slope = {};
};

namespace detail {

inline double frame_area(const PointGeometry& point) {
  return point.frame[0][0] * point.frame[1][1] - point.frame[0][1] * point.frame[1][0];
}

/// Every term that follows from one point's geometry, indexed by `Term`.
class PointTerms {
 public:
  explicit PointTerms(const PointGeometry& point) {
    const auto& [height, dz, a, slope] = point;
    const double area = frame_area(point);
    const double inverse[] = {a[1][1] / area, -a[0][1] / area, -a[1][0] / area, a[0][0] / area};
    const double g11 = inverse[0] * inverse[0] + inverse[1] * inverse[1];
    const double g12 = inverse[0] * inverse[2] + inverse[1] * inverse[3];
    const double g22 = inverse[2] * inverse[2] + inverse[3] * inverse[3];
    const double raised[] = {g11 * slope[0] + g12 * slope[1], g12 * slope[0] + g22 * slope[1]};
    auto& terms = *this;
    terms[Term::height] = height;
    terms[Term::thickness] = dz;
    terms[Term::inverse_thickness] = 1 / dz;
    terms[Term::jacobian] = area * dz;
    for (int entry = 0; entry < 4; ++entry) {
      terms[entry_of(Term::frame, entry)] = a[entry / 2][entry % 2];
      terms[entry_of(Term::inverse_frame, entry)] = inverse[entry];
    }
    terms[Term::slope] = slope[0];
    terms[entry_of(Term::slope, 1)] = slope[1];
    terms[Term::g11] = g11;
    terms[Term::g12] = g12;
    terms[Term::g22] = g22;
    terms[Term::g13] = -raised[0] / dz;
    terms[Term::g23] = -raised[1] / dz;
    terms[Term::g33] = 1 / (dz * dz);
    terms[Term::g33_slope] = (slope[0] * raised[0] + slope[1] * raised[1]) / (dz * dz);
  }

  double& operator[](Term term) { return values_[static_cast<int>(term)]; }

 private:
  double values_[static_cast<int>(Term::count)] = {};
};

/// A level as it would be without terrain.
struct ReferenceLevel {
  double height;
  double thickness;
  /// Falls from 1 at the bottom to 0 at the top.
  double decay;
};

inline ReferenceLevel reference_level(const GridData& grid, Place place, int k) {
  const auto& z = grid.levels.faces();
  const int last = grid.levels.count() - 1;
  const auto cell = [&](int index) { return z[index + 1] - z[index]; };
  ReferenceLevel level{z[k], 0, 0};
  if (place == Place::centers) {
    level = {(z[k] + z[k + 1]) / 2, cell(k), 0};
  } else {
    // An end face of a bounded column is as thick as the whole cell beside it.
    const int below = k > 0 ? k - 1 : (grid.periodic ? last : 0);
    level.thickness = (cell(below) + cell(k > last ? last : k)) / 2;
  }
  level.decay = (z.back() - level.height) / (z.back() - z.front());
  return level;
}

/// The per-column factors of a factored grid: the geometry at the ground, for a cell of unit reference
/// thickness.
inline PointGeometry column_factors(const GridData& grid, std::int64_t column) {
  const Ground ground = grid.ground.empty() ? Ground{} : grid.ground[column];
  return {.height = ground.height,
          .thickness = 1 - ground.height / (grid.levels.top() - grid.levels.bottom()),
          .frame = grid.columns.site(column).frame,
          .slope = ground.slope};
}

inline PointGeometry expand_factors(const PointGeometry& column, const ReferenceLevel& level) {
  return {.height = level.height + level.decay * column.height,
          .thickness = level.thickness * column.thickness,
          .frame = column.frame,
          .slope = {level.decay * column.slope[0], level.decay * column.slope[1]}};
}

}  // namespace detail
}  // namespace fuse
