// The arrays of the hand-written tendency and of its Eigen peer. Each column has 63 levels, and is padded to
// 64 values.
#pragma once

#include <concepts>
#include <fuse/core/macros.hpp>

namespace bench::hand_written {

inline constexpr int levels = 63;
inline constexpr int pitch = 64;

/// The inputs are the state and then the geometry. The outputs are in the order of the state.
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

/// Computes one term of the geometry from the factors of a column and those of level k. Once this is inlined,
/// `term` is a constant and the switch disappears.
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

}  // namespace bench::hand_written
