// The rules of the van Leer flux, with the slopes of Lin, Chao, Sud and Walker (1994).
//
// A slope takes the values in three cells, and estimates the change across the middle one.
#pragma once

#include <fuse/core/macros.hpp>
#include <fuse/kernel/transport/flux.hpp>
#include <fuse/kernel/tree.hpp>
#include <fuse/kernel/vertical/window.hpp>
#include <fuse/values/dual_math.hpp>
#include <fuse/values/nan_rules.hpp>

namespace fuse::detail {

struct MeanSlope {
  template <class T>
  FUSE_HD T operator()(T before, T /*middle*/, T after) const {
    return (after - before) / 2;
  }
};

struct PositiveSlope {
  template <class T>
  FUSE_HD T operator()(T before, T middle, T after) const {
    const T steepest = 2 * fuse::max(middle, 0);
    return fuse::clamp((after - before) / 2, -steepest, steepest);
  }
};

/// Gives `x`, or zero if the two differences disagree in sign. It multiplies, so that a NaN in `x` is kept.
template <class T>
FUSE_HD T unless_extremum(T first, T second, T x) {
  return x * RealOf<T>((first > 0) == (second > 0) ? 1 : 0);
}

struct HarmonicSlope {
  template <class T>
  FUSE_HD T operator()(T before, T middle, T after) const {
    const T first = middle - before;
    const T second = after - middle;
    const T sum = first + second;
    // Dividing first keeps the product of two tiny differences from vanishing.
    return first * (2 * (unless_extremum(first, second, second) / (sum == 0 ? 1 : sum)));
  }
};

struct ExtremaSlope {
  template <class T>
  FUSE_HD T operator()(T before, T middle, T after) const {
    const T first = middle - before;
    const T second = after - middle;
    const T mean = (first + second) / 2;
#ifdef __CUDA_ARCH__
    // Both forms give the same value. On a GPU, each `min` or `max` takes two or three instructions.
    const T gentler = fuse::abs(first) < fuse::abs(second) ? first : second;
    const T steepest = (first > 0) == (second > 0) ? 2 * gentler : T(0);
    const T limited = fuse::abs(steepest) < fuse::abs(mean) ? steepest : mean;
#else
    // At an extremum both limits are zero.
    const T lowest = 2 * fuse::min(fuse::max(first, second), 0);
    const T highest = 2 * fuse::max(fuse::min(first, second), 0);
    const T limited = fuse::clamp(mean, lowest, highest);
#endif
    // At a symmetric extremum the mean is zero too, and so would pass on its derivatives.
    return is_dual<T> ? unless_extremum(first, second, limited) : limited;
  }
};

/// The flow times the mean value in the part of the upstream cell that crosses the face in one time step.
/// `courant` is the size of that part, as a share of the cell.
template <class Slope, class T>
FUSE_HD T sloped_flux(const Slope& slope, T v, const Upstream<T>& cells, T courant) {
  return times_weight(v, cells.near + (1 - courant) * slope(cells.far, cells.near, cells.opposite) / 2);
}

/// The rule for `slope::mean`. It promises no bounds, so it can use the Courant number of the face and needs
/// no volumes.
struct UnlimitedVanLeer {
  static constexpr int cost = 30;

  template <class T>
  FUSE_HD T operator()(T v, const Neighbours<T, -2, 1>& x, T dt) const {
    return sloped_flux(MeanSlope{}, v, upstream_of(v, x), fuse::abs(v) * dt);
  }
};

/// The rule for the other slopes. `step` is the time step times the face's volume. `sizes` are the volumes of
/// the cells beside the face. With `Inverse` they are the inverse volumes, which save a division where the
/// grid stores them.
template <class Slope, bool Inverse>
struct VanLeer {
  static constexpr int cost = 34;
  Slope slope;

  template <class T>
  FUSE_HD T operator()(T v, const Neighbours<T, -2, 1>& x, T step, const Neighbours<T, -1, 0>& sizes) const {
    const T below = sizes[-1], above = sizes[0];
    return sloped_flux(slope, v, upstream_of(v, x), courant(v, step, v >= 0 ? below : above));
  }

 private:
  template <class T>
  FUSE_HD static T courant(T v, T step, T size) {
    if constexpr (Inverse) {
      return fuse::abs(v) * step * size;
    } else {
      // A layer of no thickness passes on its own value.
      return size == 0 ? 1 : fuse::abs(v) * step / size;
    }
  }
};

/// The closure at the face next to an end face. A flow from the end carries the value of the end cell. A flow
/// toward the end has all three cells that the interior rule needs.
struct FirstOrderFromEnd {
  static constexpr int row = 1;
  static constexpr bool amends = true;

  template <class T, class X, class Sizes>
  FUSE_HD T operator()(int inward, T interior, T v, const X& x, T /*step*/, const Sizes& /*sizes*/) const {
    return fuse::where(T(inward) * v >= 0, times_weight(v, x[0]), interior);
  }
};

/// The number 1, known at compile time. Unlike a captured constant, it costs no multiplication.
template <class Real>
struct OneOnCenters : Pointwise<> {
  using Value = Real;
  static constexpr Place place = Place::centers;

  template <class C>
  FUSE_HD static Real at(C /*cursor*/, int /*k*/) {
    return 1;
  }
};

}  // namespace fuse::detail
