// The single-column model's physics, written by hand for a few neighbouring columns. On a CPU, each innermost
// loop is a vector loop over those columns. On a GPU, a thread has one column, and those loops vanish. The
// formulas of saturation, similarity and conversion are those of the example.
#pragma once

#include <cstdint>
#include <fuse/core/macros.hpp>
#include <fuse/values/math.hpp>

#include "hand_written_clouds.hpp"
#include "single_column/similarity.hpp"

#ifdef __CUDA_ARCH__
#define FUSE_BENCH_EACH_COLUMN for (int c = 0; c < Width; ++c)
#else
#define FUSE_BENCH_EACH_COLUMN _Pragma("GCC ivdep") for (int c = 0; c < Width; ++c)
#endif

namespace bench::hand_written::physics {

using namespace single_column;

inline constexpr int levels = 63;
/// One level of so many columns lies together in memory.
inline constexpr int block = 32;

struct Arrays {
  int columns;
  double dt;
  /// The strides from one block to the next, for the cells and for the faces.
  std::int64_t cell_stride, face_stride;
  double *T, *u, *v, *e, *qv, *ql, *qi, *qr, *qs, *Km;
  double *ustar, *heating, *evaporation, *rainfall, *snowfall;
  const double *ps, *Ts, *z0, *wetness;
  double A[levels + 1], B[levels + 1];
};

/// Takes one time step in the `Width` columns from `first` on, which must lie in one block.
// clang-format off
template <int Width>
FUSE_HD void step_columns(const Arrays& a, int first) {
  const double dt = a.dt;
  const std::int64_t start = first / block * a.cell_stride + first % block;
  double *T = a.T + start, *u = a.u + start, *v = a.v + start, *e = a.e + start, *qv = a.qv + start;
  double *ql = a.ql + start, *qi = a.qi + start, *qr = a.qr + start, *qs = a.qs + start;
  double* Km = a.Km + first / block * a.face_stride + first % block;
  const double* ps = a.ps + first;
  const auto face_p = [&](int k, int c) FUSE_DETAIL_FORCE_INLINE { return a.A[k] + a.B[k] * ps[c]; };
  const auto mass_of = [&](int k, int c) FUSE_DETAIL_FORCE_INLINE { return (face_p(k, c) - face_p(k + 1, c)) * (1 / g); };
  const auto Tv_of = [&](int n) FUSE_DETAIL_FORCE_INLINE { return T[n] * (1 + lightness * qv[n] - ql[n] - qi[n] - qr[n] - qs[n]); };

  // The heights follow from hydrostatic balance.
  double z[levels][Width], dz[levels][Width], rho[levels][Width], top[Width] = {};
  for (int k = 0; k < levels; ++k) {
    FUSE_BENCH_EACH_COLUMN {
      dz[k][c] = Rd / g * Tv_of(k * block + c) * fuse::log(face_p(k, c) / face_p(k + 1, c));
      z[k][c] = top[c] + 0.5 * dz[k][c];
      top[c] += dz[k][c];
      rho[k][c] = mass_of(k, c) / dz[k][c];
    }
  }

  // The ground exchanges with the lowest cell, and launches the plumes.
  double ground_m[Width], ground_h[Width], q_ground[Width], courant[Width];
  double s_up[4][Width], q_up[4][Width], w2[4][Width], m[4][Width];
  FUSE_BENCH_EACH_COLUMN {
    const double Ts = a.Ts[first + c], wind = fuse::sqrt(u[c] * u[c] + v[c] * v[c] + 0.01);
    q_ground[c] = qv[c] + a.wetness[first + c] * (Saturate{}(Ts, ps[c]).q - qv[c]);
    const double b = g * ((Ts - T[c] - g / cp * z[0][c]) / T[c] + lightness * (q_ground[c] - qv[c]));
    const Exchange<double> with = SurfaceLayer{}(-b * z[0][c] / (wind * wind), wind, a.z0[first + c] / z[0][c]);
    ground_m[c] = dt * rho[0][c] * with.momentum;
    ground_h[c] = dt * rho[0][c] * with.heat;
    a.ustar[first + c] = fuse::sqrt(with.momentum * wind);
    const double sigma = fuse::cbrt(130 * fuse::max(with.heat * b, 0));
    FUSE_UNROLL
    for (int i = 0; i < 4; ++i) {
      const double w = (1.3 + 0.3 * i) * sigma;
      s_up[i][c] = cp * T[c] + g * z[0][c] + cp / g / 130 * T[c] * w * sigma;
      q_up[i][c] = qv[c];
      w2[i][c] = w * w;
      m[i][c] = 0.025 * rho[0][c] * w;
    }
    courant[c] = 1;
  }

  // The plumes rise until all of them have stopped. The two work arrays get their fluxes through each face.
  double work_a[levels + 1][Width], work_b[levels + 1][Width];
  FUSE_BENCH_EACH_COLUMN work_a[0][c] = work_b[0][c] = 0;
  int reached = 0;
  for (bool rising = true; rising && reached < levels; ++reached) {
    const int k = reached, above = fuse::min(k + 1, levels - 1);
    const double open = k + 1 < levels ? 1 : 0;
    double leaving[Width];
    FUSE_BENCH_EACH_COLUMN {
      const int n = k * block + c;
      const Saturation<double> at = Saturate{}(T[n], 0.5 * (face_p(k, c) + face_p(k + 1, c)));
      const double s = cp * T[n] + g * z[k][c];
      const double s_above = cp * T[above * block + c] + g * z[above][c], q_above = qv[above * block + c];
      double in = 0, out = 0, heat = 0, water = 0;
      FUSE_UNROLL
      for (int i = 0; i < 4; ++i) {
        const double growth = 1 + 4e-3 / (1 << i) * dz[k][c], kept = 1 / growth;
        const double ds = kept * (s_up[i][c] - s), dq = kept * (q_up[i][c] - qv[n]);
        const double cloud = at.condensing * fuse::max(qv[n] + dq - at.q - at.slope * ds * (1 / cp), 0);
        const double b = g * ((ds + at.L * cloud) * (1 / cp) * at.coldness + lightness * (dq - cloud) - cloud);
        s_up[i][c] = s + ds;
        q_up[i][c] = qv[n] + dq;
        w2[i][c] = fuse::max(kept * kept * w2[i][c] + 4 / 3.0 * b * dz[k][c], 0);
        in += m[i][c];
        m[i][c] = fuse::min(growth * m[i][c], 0.025 * rho[k][c] * fuse::sqrt(w2[i][c]));
        out += m[i][c];
        heat += m[i][c] * (s_up[i][c] - s_above);
        water += m[i][c] * (q_up[i][c] - q_above);
      }
      work_a[k + 1][c] = open * heat;
      work_b[k + 1][c] = open * water;
      courant[c] = fuse::max(courant[c], dt * (in + out) / mass_of(k, c));
      leaving[c] = out;
    }
    rising = false;
    for (int c = 0; c < Width; ++c) rising |= leaving[c] > 0;
  }
  for (int k = 0; k < reached; ++k) {
    FUSE_BENCH_EACH_COLUMN {
      const double weight = dt / (courant[c] * mass_of(k, c));
      T[k * block + c] += weight * (1 / cp) * (work_a[k][c] - work_a[k + 1][c]);
      qv[k * block + c] += weight * (work_b[k][c] - work_b[k + 1][c]);
    }
  }

  // One upward sweep finds the diffusivities, and eliminates in the three systems of the turbulent energy, the
  // wind and the scalars. T then holds the static energy, and the work arrays hold the wind.
  double up_e[levels][Width], up_m[levels][Width], up_h[levels][Width];
  double Tv[Width], gain[Width], loss[Width], link_e[Width], link_m[Width], link_h[Width], in[7][Width];
  FUSE_BENCH_EACH_COLUMN {
    Tv[c] = Tv_of(c);
    Km[c] = gain[c] = loss[c] = link_e[c] = in[0][c] = in[1][c] = in[2][c] = in[5][c] = in[6][c] = 0;
    link_m[c] = ground_m[c];
    link_h[c] = ground_h[c];
    in[3][c] = ground_h[c] * cp * a.Ts[first + c];
    in[4][c] = ground_h[c] * q_ground[c];
  }
  for (int k = 0; k < levels; ++k) {
    const int above = fuse::min(k + 1, levels - 1);
    const double open = k + 1 < levels ? 1 : 0;
    double face_m[Width], face_h[Width], grown[Width];
    FUSE_BENCH_EACH_COLUMN {
      const int n = k * block + c, next = above * block + c;
      const double Tv_above = Tv_of(next), h = 0.5 * (dz[k][c] + dz[above][c]), Tv_mean = 0.5 * (Tv[c] + Tv_above);
      const double per_both = 1 / (h * Tv_mean), per_h = per_both * Tv_mean;
      const double S2 = (fuse::square(u[next] - u[n]) + fuse::square(v[next] - v[n])) * per_h * per_h;
      const double N2 = g * (Tv_above - Tv[c] + g / cp * h) * per_both;
      const Eddies<double> at = Closure{}(0.5 * (e[n] + e[next]) + 1e-6, S2, N2, z[k][c] + 0.5 * dz[k][c]);
      const double weight = open * dt * 0.5 * (rho[k][c] + rho[above][c]) * per_h;
      Km[n + block] = open * at.Km;
      face_m[c] = weight * at.Km;
      face_h[c] = weight * at.Kh;
      grown[c] = (e[n] + 0.5 * dt * (gain[c] + open * at.gain)) / (1 + 0.5 * dt * (loss[c] + open * at.loss));
      gain[c] = at.gain;
      loss[c] = at.loss;
      Tv[c] = Tv_above;
    }
    if (k == 0) {
      FUSE_BENCH_EACH_COLUMN grown[c] = fuse::square(a.ustar[first + c] * (1 / c_m));
    }
    FUSE_BENCH_EACH_COLUMN {
      const int n = k * block + c;
      const double mass = mass_of(k, c), per_e = 1 / (mass + link_e[c] + face_m[c]);
      const double per_m = 1 / (mass + link_m[c] + face_m[c]), per_h = 1 / (mass + link_h[c] + face_h[c]);
      up_e[k][c] = face_m[c] * per_e;
      up_m[k][c] = face_m[c] * per_m;
      up_h[k][c] = face_h[c] * per_h;
      link_e[c] = up_e[k][c] * (mass + link_e[c]);
      link_m[c] = up_m[k][c] * (mass + link_m[c]);
      link_h[c] = up_h[k][c] * (mass + link_h[c]);
      in[0][c] = face_m[c] * (e[n] = (mass * grown[c] + in[0][c]) * per_e);
      in[1][c] = face_m[c] * (work_a[k][c] = (mass * u[n] + in[1][c]) * per_m);
      in[2][c] = face_m[c] * (work_b[k][c] = (mass * v[n] + in[2][c]) * per_m);
      in[3][c] = face_h[c] * (T[n] = (mass * (cp * T[n] + g * z[k][c]) + in[3][c]) * per_h);
      in[4][c] = face_h[c] * (qv[n] = (mass * qv[n] + in[4][c]) * per_h);
      in[5][c] = face_h[c] * (ql[n] = (mass * ql[n] + in[5][c]) * per_h);
      in[6][c] = face_h[c] * (qi[n] = (mass * qi[n] + in[6][c]) * per_h);
    }
  }

  // One downward sweep substitutes back, and runs the cloud scheme on the mixed air.
  double y[7][Width] = {}, ice[Width] = {}, rain[Width] = {}, snow[Width] = {};
  for (int k = levels - 1; k >= 0; --k) {
    FUSE_BENCH_EACH_COLUMN {
      const int n = k * block + c;
      e[n] = y[0][c] = e[n] + up_e[k][c] * y[0][c];
      y[1][c] = work_a[k][c] + up_m[k][c] * y[1][c];
      y[2][c] = work_b[k][c] + up_m[k][c] * y[2][c];
      y[3][c] = T[n] + up_h[k][c] * y[3][c];
      y[4][c] = qv[n] + up_h[k][c] * y[4][c];
      y[5][c] = ql[n] + up_h[k][c] * y[5][c];
      y[6][c] = qi[n] + up_h[k][c] * y[6][c];
      const double friction = 0.5 * ((u[n] - y[1][c]) * (u[n] + y[1][c]) + (v[n] - y[2][c]) * (v[n] + y[2][c]));
      u[n] = y[1][c];
      v[n] = y[2][c];
      const double mass = mass_of(k, c), per_both = 1 / (mass * dz[k][c]), per_mass = per_both * dz[k][c];
      const double fall = dt * fuse::sqrt(1.2 * per_both);
      const Cloud q = convert({(y[3][c] - g * z[k][c] + friction) * (1 / cp), y[4][c], y[5][c], y[6][c] + ice[c] * per_mass,
                               qr[n] + rain[c] * per_mass, qs[n] + snow[c] * per_mass},
                              0.5 * (face_p(k, c) + face_p(k + 1, c)), fall, dt);
      T[n] = q.T;
      qv[n] = q.v;
      ql[n] = q.l;
      ice[c] = 0.15 * mass * fall * (qi[n] = q.i);
      rain[c] = 5 * mass * fall * (qr[n] = q.r);
      snow[c] = mass * fall * (qs[n] = q.s);
    }
  }
  FUSE_BENCH_EACH_COLUMN {
    const double moister = q_ground[c] - y[4][c];
    a.heating[first + c] = ground_h[c] * (cp * a.Ts[first + c] - y[3][c] + Lv * moister + Lf * y[6][c]);
    a.evaporation[first + c] = ground_h[c] * (moister - y[5][c] - y[6][c]);
    a.rainfall[first + c] = rain[c];
    a.snowfall[first + c] = ice[c] + snow[c];
  }
}
// clang-format on

}  // namespace bench::hand_written::physics
