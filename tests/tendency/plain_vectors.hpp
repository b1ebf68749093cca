// Changes of basis by plain 3 x 3 algebra.
#pragma once

#include <array>
#include <cstdint>
#include <fuse/grid/point_geometry.hpp>
#include <fuse/values/vector.hpp>
#include <string>

namespace fuse::testing {

using Triple = std::array<double, 3>;

enum class Basis : std::uint8_t { covariant, contravariant, physical };
enum class Part : std::uint8_t { horizontal, vertical, whole };

struct VectorKind {
  Basis basis;
  Part part;

  [[nodiscard]] std::string name() const {
    return std::string(std::array{"covariant", "contravariant", "physical"}[static_cast<int>(basis)]) +
           std::array{"12", "3", "123"}[static_cast<int>(part)];
  }
};

template <class V>
inline constexpr VectorKind kind_of = {
    V::basis == Covariant3<double>::basis
        ? Basis::covariant
        : (V::basis == Physical3<double>::basis ? Basis::physical : Basis::contravariant),
    V::size == 1 ? Part::vertical : (V::size == 2 ? Part::horizontal : Part::whole)};

inline Triple only(Part part, Triple u) {
  if (part == Part::horizontal) u[2] = 0;
  if (part == Part::vertical) u[0] = u[1] = 0;
  return u;
}

inline double inner(const Triple& a, const Triple& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/// A physical vector U has the covariant components M^T U and the contravariant components M^-1 U.
class PlainMetric {
 public:
  explicit PlainMetric(const PointGeometry& point)
      : frame_{{{point.frame[0][0], point.frame[0][1], 0},
                {point.frame[1][0], point.frame[1][1], 0},
                {point.slope[0], point.slope[1], point.thickness}}} {}

  [[nodiscard]] Triple to_physical(Basis from, const Triple& u) const {
    if (from == Basis::physical) return u;
    return times(from == Basis::covariant ? transposed(inverse(frame_)) : frame_, u);
  }

  [[nodiscard]] Triple from_physical(Basis to, const Triple& U) const {
    if (to == Basis::physical) return U;
    return times(to == Basis::covariant ? transposed(frame_) : inverse(frame_), U);
  }

 private:
  using Matrix = std::array<Triple, 3>;

  static Triple times(const Matrix& m, const Triple& u) {
    return {inner(m[0], u), inner(m[1], u), inner(m[2], u)};
  }

  static Matrix transposed(const Matrix& m) {
    return {{{m[0][0], m[1][0], m[2][0]}, {m[0][1], m[1][1], m[2][1]}, {m[0][2], m[1][2], m[2][2]}}};
  }

  static Matrix inverse(const Matrix& m) {
    Matrix cofactors{};
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) {
        cofactors[i][j] = m[(i + 1) % 3][(j + 1) % 3] * m[(i + 2) % 3][(j + 2) % 3] -
                          m[(i + 1) % 3][(j + 2) % 3] * m[(i + 2) % 3][(j + 1) % 3];
      }
    }
    const double determinant = inner(m[0], cofactors[0]);
    for (Triple& row : cofactors) {
      for (double& entry : row) entry /= determinant;
    }
    return transposed(cofactors);
  }

  Matrix frame_;
};

}  // namespace fuse::testing
