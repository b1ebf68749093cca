// The implicit tendency as plain arrays of 63 levels, each column padded to 64 values.
#pragma once

#include <concepts>
#include <fuse/core/macros.hpp>
#include <numbers>
#include <stdexcept>

#include "../scene.hpp"
#include "atmosphere/air.hpp"

namespace bench::hand_written {

inline constexpr int levels = 63;
inline constexpr int pitch = 64;

/// The outputs are in the order of the state, which the geometry follows among the inputs.
enum Array {
  rho,
  u1,
  u2,
  rho_e,
  u3,
  z_c,
  z_f,
  jacobian_c,
  jacobian_f,
  g11,
  g12,
  g22,
  g13,
  g23,
  g33,
  input_count
};
inline constexpr int state_count = z_c;

/// Over terrain, each term of the geometry is a short sum of (per column) x (per level) factors.
enum ColumnFactor {
  ground,
  column_jacobian,
  column_g11,
  column_g12,
  column_g22,
  column_g13,
  column_g23,
  column_g33,
  column_g33_slope,
  column_factor_count
};
enum LevelFactor {
  center_height,
  face_height,
  center_decay,
  face_decay,
  center_thickness,
  face_thickness,
  level_g13,
  level_g33,
  level_g33_slope,
  level_factor_count
};

template <std::floating_point Real>
struct Arrays {
  int columns;
  const Real* in[input_count];
  const Real* column[column_factor_count];
  const Real* level[level_factor_count];
  Real* out[state_count];
  Real g, R, T_0, inverse_cv, sponge_bottom, sponge_rate, quarter_wave;

  [[nodiscard]] FUSE_HD Real temperature(Real e, Real K, Real z) const {
    return T_0 + (e - K - g * z + R * T_0) * inverse_cv;
  }
};

/// One term of the geometry from the factors of a column, and those of level k. The switch folds away.
template <std::floating_point Real, class Level>
  requires requires(const Level& level) { level[0][0]; }
FUSE_HD Real expand(int term, const Real* column, const Level& level, int k) {
  switch (term) {
    case z_c:
      return level[center_height][k] + level[center_decay][k] * column[ground];
    case z_f:
      return level[face_height][k] + level[face_decay][k] * column[ground];
    case jacobian_c:
      return column[column_jacobian] * level[center_thickness][k];
    case jacobian_f:
      return column[column_jacobian] * level[face_thickness][k];
    case g11:
      return column[column_g11];
    case g12:
      return column[column_g12];
    case g22:
      return column[column_g22];
    case g13:
      return column[column_g13] * level[level_g13][k];
    case g23:
      return column[column_g23] * level[level_g13][k];
    default:
      return column[column_g33] * level[level_g33][k] + column[column_g33_slope] * level[level_g33_slope][k];
  }
}

/// The planes of a per-point grid that the tendency reads, in the order of `Array`.
inline Planes point_geometry(const GridData& grid) {
  using fuse::detail::Term;
  const auto center = [&](Term term) { return grid.term(fuse::detail::Place::centers, term); };
  const auto face = [&](Term term) { return grid.term(fuse::detail::Place::faces, term); };
  return {center(Term::height), face(Term::height), center(Term::jacobian), face(Term::jacobian),
          center(Term::g11),    center(Term::g12),  center(Term::g22),      center(Term::g13),
          center(Term::g23),    face(Term::g33)};
}

/// The planes of a terrain grid, in the order of `ColumnFactor` and then `LevelFactor`.
inline Planes geometry_factors(const GridData& grid) {
  using fuse::detail::Term;
  const auto column = [&](Term term) { return grid.term(fuse::detail::Place::surface, term); };
  const auto center = [&](Term term) { return grid.term(fuse::detail::Place::centers, term); };
  const auto face = [&](Term term) { return grid.term(fuse::detail::Place::faces, term); };
  return {column(Term::height),    column(Term::jacobian),  column(Term::g11),     column(Term::g12),
          column(Term::g22),       column(Term::g13),       column(Term::g23),     column(Term::g33),
          column(Term::g33_slope), center(Term::height),    face(Term::height),    center(Term::decay),
          face(Term::decay),       center(Term::thickness), face(Term::thickness), center(Term::g13),
          face(Term::g33),         face(Term::g33_slope)};
}

/// Points into the scene's own planes. `factors` is empty if the geometry is among the scene's inputs.
template <std::floating_point Real>
Arrays<Real> arrays_of(const Scene& scene, const Planes& factors, const atmosphere::Air& air) {
  const auto data = [](const auto& plane) {
    if (plane->rows > 1 &&
        (plane->rows < levels || plane->column_bytes != pitch * static_cast<int>(sizeof(Real)))) {
      throw std::invalid_argument("the hand-written tendency needs 63 levels in columns of 64 values");
    }
    return reinterpret_cast<Real*>(plane->buffer.data());
  };
  Arrays<Real> arrays{};
  arrays.columns = static_cast<int>(scene.grid->columns.count());
  for (int f = 0; f < std::ssize(scene.inputs); ++f) arrays.in[f] = data(scene.inputs[f]);
  for (int f = 0; f < state_count; ++f) arrays.out[f] = data(scene.outputs[f]);
  if (!factors.empty()) {
    for (int f = 0; f < column_factor_count; ++f) arrays.column[f] = data(factors[f]);
    for (int f = 0; f < level_factor_count; ++f) arrays.level[f] = data(factors[column_factor_count + f]);
  }
  arrays.g = air.g;
  arrays.R = air.R;
  arrays.T_0 = air.T_0;
  arrays.inverse_cv = 1 / air.cv;
  arrays.sponge_bottom = air.sponge_bottom;
  arrays.sponge_rate = air.sponge_rate;
  arrays.quarter_wave = std::numbers::pi / 2 / (scene.grid->levels.top() - air.sponge_bottom);
  return arrays;
}

}  // namespace bench::hand_written
