// Convective adjustment, which leaves no water lying on lighter water.
#pragma once

#include <fuse/fuse.hpp>

#include "ocean/seawater.hpp"

namespace ocean {

/// Goes up the column. Each cell sinks into the stable water below it for as long as it is the denser, and
/// mixes with all the cells that it passes.
struct Convect {
  template <class F>
  FUSE_HD void operator()(fuse::ColumnView<F> T, fuse::ColumnView<F> S, fuse::ColumnView<const F> dz) const {
    const Buoyancy b;
    for (int k = 1; k < T.size(); ++k) {
      int lowest = k;
      for (F mixed = dz[k]; lowest > 0 && b(T[k], S[k]) < b(T[lowest - 1], S[lowest - 1]);) {
        mixed += dz[--lowest];
        T[k] += (T[lowest] - T[k]) * dz[lowest] / mixed;
        S[k] += (S[lowest] - S[k]) * dz[lowest] / mixed;
      }
      for (int j = lowest; j < k; ++j) {
        T[j] = T[k];
        S[j] = S[k];
      }
    }
  }
};

}  // namespace ocean
