// The hand-written cloud scheme in one cell. Both devices use it.
#pragma once

#include <fuse/core/macros.hpp>

#include "single_column/conversions.hpp"

namespace bench::hand_written::physics {

/// The temperature and the five species of a cell.
struct Cloud {
  double T, v, l, i, r, s;
};

/// Solves for the cell's new water. Ice, rain and snow also leave it, in the shares 0.15, 5 and 1 of `fall`.
/// The elimination skips the zeros of the matrix, and exchanges no rows, since the diagonal dominates.
FUSE_HD Cloud convert(Cloud q, double p, double fall, double dt) {
  using namespace single_column;
  const auto [condense, alpha, vl, vi, vr, l_r, i_s, l_i, l_s, melt, freeze] =
      conversions_in(q.T, p, {q.v, q.l, q.i, q.r, q.s}, dt);

  // Each name is a row and a column, and holds minus the entry. Vapour is eliminated first.
  const double per_v = 1 / (1 + condense), lv = condense * alpha * per_v, iv = condense * (1 - alpha) * per_v;
  const double per_l = 1 / (1 + vl + l_r + l_i + l_s - lv * vl);
  const double li = melt + lv * vi, lr = lv * vr, bl = q.l + lv * q.v;
  const double il = (l_i + iv * vl) * per_l, rl = l_r * per_l, sl = l_s * per_l;
  const double per_i = 1 / (1 + 0.15 * fall + vi + i_s + melt - iv * vi - il * li);
  const double ir = iv * vr + il * lr, bi = q.i + iv * q.v + il * bl;
  const double ri = rl * li * per_i, si = (i_s + sl * li) * per_i;
  const double to_r = rl * lr + ri * ir, to_s = sl * lr + si * ir;
  const double rr = 1 + 5 * fall + vr + freeze - to_r, rs = melt + to_r, br = q.r + rl * bl + ri * bi;
  const double ss = 1 + fall + vr + melt - to_s, sr = freeze + to_s, bs = q.s + sl * bl + si * bi;
  const double per_determinant = 1 / (rr * ss - rs * sr);
  const double r = (ss * br + rs * bs) * per_determinant, s = (rr * bs + sr * br) * per_determinant;
  const double i = (bi + ir * (r + s)) * per_i, l = (bl + li * i + lr * (r + s)) * per_l;
  const double v = (q.v + vl * l + vi * i + vr * (r + s)) * per_v;
  const double frozen = ((1 + 0.15 * fall) * i - q.i) + ((1 + fall) * s - q.s);
  return {q.T + (Lv / cp * (q.v - v) + Lf / cp * frozen), v, l, i, r, s};
}

}  // namespace bench::hand_written::physics
