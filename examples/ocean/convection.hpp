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

  /// Reverse mode needs this. The loop above leaves layers that each hold the mean of their cells, and from
  /// the bottom up, each layer ends where that mean is the densest.
  template <class F>
  FUSE_HD void adjoint(fuse::ColumnView<F> T, fuse::ColumnView<F> S, fuse::ColumnView<const F> dz,
                       fuse::ColumnView<F> of_heat, fuse::ColumnView<F> of_salt,
                       fuse::ColumnView<F> of_dz) const {
    struct Layer {
      F T, S, depth, of_heat, of_salt;
      int end;
    };
    const Buoyancy b;
    for (int first = 0; first < T.size();) {
      Layer layer{T[first], S[first], dz[first], of_heat[first], of_salt[first], first + 1};
      for (Layer grown = layer; grown.end < T.size();) {
        const int k = grown.end++;
        grown.depth += dz[k];
        grown.T += (T[k] - grown.T) * dz[k] / grown.depth;
        grown.S += (S[k] - grown.S) * dz[k] / grown.depth;
        grown.of_heat += of_heat[k];
        grown.of_salt += of_salt[k];
        if (b(grown.T, grown.S) < b(layer.T, layer.S)) layer = grown;
      }
      for (; first < layer.end; ++first) {
        of_heat[first] = layer.of_heat * dz[first] / layer.depth;
        of_salt[first] = layer.of_salt * dz[first] / layer.depth;
        of_dz[first] +=
            (layer.of_heat * (T[first] - layer.T) + layer.of_salt * (S[first] - layer.S)) / layer.depth;
      }
    }
  }
};

}  // namespace ocean
