// The downward sweep of a cloud scheme with five species.
#pragma once

#include <fuse/fuse.hpp>

#include "single_column/conversions.hpp"

namespace single_column {

// clang-format off
/// A cell after the time step, and the masses that fell out of it, in kg/m2.
template <class Real> struct Settled { Real T, q[species_count], ice_out, rain_out, snow_out; };

/// Takes one step of the backward Euler method in a cell, for all conversions and for the fall out of it. The
/// rates are those of the air at the start, which includes what has just fallen in.
struct Precipitate {
  template <class Real>
  FUSE_HD Settled<Real> operator()(const Settled<Real>& above, Real T, Real qv, Real ql, Real qi, Real qr, Real qs,
                                   Real p, Real mass, Real dz, Real dt) const {
    const Real per_both = 1 / (mass * dz), per_mass = per_both * dz;
    // These are the shares of snow, ice and rain that fall out.
    const Real Fs = dt * fuse::sqrt(Real(1.2) * per_both), Fi = Real(0.15) * Fs, Fr = 5 * Fs;
    const Real old[] = {qv, ql, qi + above.ice_out * per_mass, qr + above.rain_out * per_mass, qs + above.snow_out * per_mass};

    // Each column of the matrix says where one species goes. No water is made, so the diagonal dominates.
    const auto [wet, share, lv, iv, dry, lr, is, li, ls, melt, freeze] = conversions_in(T, p, old, dt);
    const Real A[5][5] = {{1 + wet,           -lv,                   -iv,                     -dry,                  -dry},
                          {-wet * share,      1 + lv + lr + li + ls, -melt,                   0,                     0},
                          {wet * (share - 1), -li,                   1 + iv + is + melt + Fi, 0,                     0},
                          {0,                 -lr,                   0,                       1 + dry + freeze + Fr, -melt},
                          {0,                 -ls,                   -is,                     -freeze,               1 + dry + melt + Fs}};
    Real q[species_count];
    fuse::solve_dominant(A, old, q);

    const Real frozen = ((1 + Fi) * q[ice] - old[ice]) + ((1 + Fs) * q[snow] - old[snow]);
    return {T + (Real(Lv / cp) * (qv - q[vapour]) + Real(Lf / cp) * frozen), {q[vapour], q[liquid], q[ice], q[rain], q[snow]},
            mass * Fi * q[ice], mass * Fr * q[rain], mass * Fs * q[snow]};
  }
};
// clang-format on

}  // namespace single_column
