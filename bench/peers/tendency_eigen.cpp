// Host only
// Computes the implicit tendency with Eigen, one column at a time. Fixed-size arrays of one column stay in
// the first-level cache, which makes them faster than expressions over blocks of columns or whole fields.
#include "tendency_eigen.hpp"

#if __has_include(<Eigen/Core>)
#define FUSE_BENCH_EIGEN
#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <tuple>
#endif

namespace bench::eigen {

using namespace hand_written;

#ifdef FUSE_BENCH_EIGEN
namespace {

template <std::floating_point Real>
using Centers = Eigen::Array<Real, levels, 1>;
template <std::floating_point Real>
using Faces = Eigen::Array<Real, levels + 1, 1>;

/// `below` and `above` return the values on either side of each cell, or of each inner face.
template <class Values>
auto below(const Eigen::ArrayBase<Values>& x) {
  return x.template head<Values::SizeAtCompileTime - 1>();
}
template <class Values>
auto above(const Eigen::ArrayBase<Values>& x) {
  return x.template tail<Values::SizeAtCompileTime - 1>();
}

/// Returns expressions for the geometry of one column, in the order of `Array`.
template <std::floating_point Real, bool Factored>
auto geometry(const Arrays<Real>& a, int column) {
  using C = Centers<Real>;
  using F = Faces<Real>;
  if constexpr (Factored) {
    const auto factor = [&](ColumnFactor term) { return a.column[term][column]; };
    const auto c = [&](LevelFactor term) { return C::Map(a.level[term]); };
    const auto f = [&](LevelFactor term) { return F::Map(a.level[term]); };
    return std::tuple(
        c(center_height) + c(center_decay) * factor(ground), f(face_height) + f(face_decay) * factor(ground),
        factor(column_jacobian) * c(center_thickness), factor(column_jacobian) * f(face_thickness),
        factor(column_g11), factor(column_g12), factor(column_g22), factor(column_g13) * c(level_g13),
        factor(column_g23) * c(level_g13),
        factor(column_g33) * f(level_g33) + factor(column_g33_slope) * f(level_g33_slope));
  } else {
    const std::size_t start = static_cast<std::size_t>(column) * pitch;
    const auto c = [&](Array term) { return C::Map(a.in[term] + start); };
    const auto f = [&](Array term) { return F::Map(a.in[term] + start); };
    return std::tuple(c(z_c), f(z_f), c(jacobian_c), f(jacobian_f), c(g11), c(g12), c(g22), c(g13), c(g23),
                      f(g33));
  }
}

template <std::floating_point Real, bool Factored>
[[gnu::flatten]] void compute_column(const Arrays<Real>& a, int column) {
  using C = Centers<Real>;
  using F = Faces<Real>;
  constexpr Real half = 0.5, quarter = 0.25;
  constexpr int inner = levels - 1, top = levels - 1;
  const std::size_t start = static_cast<std::size_t>(column) * pitch;
  const auto density = C::Map(a.in[rho] + start), v1 = C::Map(a.in[u1] + start),
             v2 = C::Map(a.in[u2] + start);
  const auto w = F::Map(a.in[u3] + start);
  const auto [z, face_z, J, face_J, G11, G12, G22, G13, G23, G33] = geometry<Real, Factored>(a, column);

  const F w3 = G33 * w;
  const C uh3 = G13 * v1 + G23 * v2;
  const C e = C::Map(a.in[rho_e] + start) / density;
  const auto K = half * (G11 * v1.square() + 2 * G12 * v1 * v2 + G22 * v2.square() +
                         half * (below(w3 * w) + above(w3 * w)) + uh3 * (below(w) + above(w)));
  const C RT = a.R * (a.T_0 + (e - K - a.g * z + a.R * a.T_0) * a.inverse_cv);
  const C m = density * J;
  const auto p = density * RT;
  const auto h = e + RT;

  F mass, energy;
  const Eigen::Array<Real, inner, 1> flux =
      below(m * uh3) + above(m * uh3) + (below(m) + above(m)) * w3.template segment<inner>(1);
  mass << face_J(0) * density(0) * (uh3(0) + w3(0)),
      face_J.template segment<inner>(1) * flux / (below(J) + above(J)),
      face_J(levels) * density(top) * (uh3(top) + w3(levels));
  energy << 0, quarter * flux * (below(h) + above(h)), 0;

  const C inverse_jacobian = J.inverse();
  C::Map(a.out[rho] + start) = (below(mass) - above(mass)) * inverse_jacobian;
  C::Map(a.out[rho_e] + start) = (below(energy) - above(energy)) * inverse_jacobian;
  C::Map(a.out[u1] + start).setZero();
  C::Map(a.out[u2] + start).setZero();

  auto w_t = F::Map(a.out[u3] + start);
  w_t << 0, 2 * (below(p) - above(p)) / (below(density) + above(density)) + a.g * (below(z) - above(z)), 0;
  // Eigen 3.4 has no vector sine in double, so take it only inside the sponge.
  const F rise = face_z - a.sponge_bottom;
  const auto damped = rise.end() - std::upper_bound(rise.begin(), rise.end(), Real{0});
  w_t.tail(damped) -= a.sponge_rate * (a.quarter_wave * rise.tail(damped)).sin().square() * w.tail(damped);
}

}  // namespace

bool available() { return true; }

template <std::floating_point Real, bool Factored>
void run(const Arrays<Real>& arrays) {
#pragma omp parallel for schedule(static)
  for (int column = 0; column < arrays.columns; ++column) compute_column<Real, Factored>(arrays, column);
}
#else
bool available() { return false; }

template <std::floating_point Real, bool Factored>
void run(const Arrays<Real>&) {}
#endif

template void run<double, true>(const Arrays<double>&);
template void run<double, false>(const Arrays<double>&);
template void run<float, true>(const Arrays<float>&);
template void run<float, false>(const Arrays<float>&);

}  // namespace bench::eigen
