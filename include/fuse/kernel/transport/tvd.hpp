// The rule of the total-variation-diminishing (TVD) flux, and its limiters.
//
// A limiter gives the share of an antidiffusive flux that is kept. Its argument r is the ratio of the
// difference upstream of a face to the difference across it.
#pragma once

#include <concepts>

#include <fuse/core/macros.hpp>
#include <fuse/kernel/vertical/window.hpp>
#include <fuse/values/dual_math.hpp>
#include <fuse/values/nan_rules.hpp>

namespace fuse::detail {

template <int Halves>
struct FixedShare {
  template <class T>
  FUSE_HD T operator()(T /*r*/) const {
    return T(Halves) / 2;
  }
};

struct Minmod {
  template <class T>
  FUSE_HD T operator()(T r) const {
    return fuse::clamp(r, 0, 1);
  }
};

struct Koren {
  template <class T>
  FUSE_HD T operator()(T r) const {
    return fuse::clamp(fuse::min(2 * r, (1 + 2 * r) / 3), 0, 2);
  }
};

struct MonotonizedCentral {
  template <class T>
  FUSE_HD T operator()(T r) const {
    return fuse::clamp(fuse::min(2 * r, (1 + r) / 2), 0, 2);
  }
};

struct Superbee {
  template <class T>
  FUSE_HD T operator()(T r) const {
    return fuse::max(fuse::clamp(2 * r, 0, 1), fuse::min(r, 2));
  }
};

/// The limiters that promise to make no new extreme.
template <class Limiter>
concept Monotone = std::same_as<Limiter, Minmod> || std::same_as<Limiter, Koren> ||
                   std::same_as<Limiter, MonotonizedCentral> || std::same_as<Limiter, Superbee>;

/// The ratio r = `upstream / across`. Its size is limited so that its square is finite in float, and it is 0
/// where both differences are.
template <class T>
FUSE_HD T smoothness(T upstream, T across) {
  constexpr RealOf<T> steepest = 0x1p60F;
  const bool steep = fuse::abs(across) * steepest <= fuse::abs(upstream);
  const T ratio = upstream / (steep ? 1 : across);
  return steep ? T(fuse::sign(upstream) * (across < 0 ? -steepest : steepest)) : ratio;
}

template <class Limiter>
struct Tvd {
  static constexpr int cost = 40;
  Limiter limiter;

  template <class T>
  FUSE_HD T operator()(T flux, const Neighbours<T, -2, 1>& x, T v) const {
    const T below = x[-1] - x[-2];
    const T above = x[1] - x[0];
    const T upstream = v >= 0 ? below : above;
    const T across = x[0] - x[-1];
    const T kept = times_weight(flux, T(limiter(smoothness(upstream, across))));
    if constexpr (Monotone<Limiter>) {
      // The limiter's formula assumes a flux of at most |v| across / 2. Whatever the flux, the value at the
      // face may only move toward the cell downstream, and by no more than either difference.
      const RealOf<T> direction = across < 0 ? -1 : 1;
      const T most = fuse::abs(v) * fuse::min(fuse::abs(across), fuse::abs(upstream));
      return direction * fuse::clamp(direction * kept, 0, most);
    } else {
      return kept;
    }
  }
};

}  // namespace fuse::detail
