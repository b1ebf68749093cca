// The rules that make and check the masses and links of implicit diffusion. ops/linear/diffusion_system.hpp
// defines both, and gives the system of equations.
#pragma once

#include <cmath>
#include <type_traits>

#include <fuse/core/macros.hpp>
#include <fuse/values/math.hpp>
#include <fuse/values/nan_rules.hpp>
#include <fuse/values/weights.hpp>

namespace fuse::detail {

/// A value with a verdict. A stage that stores one that is not `sound` reports a failure.
template <class T>
struct JudgedValue {
  T value;
  bool sound;
};

struct JudgeValue {
  static constexpr int cost = 1;
  template <class T>
  FUSE_HD JudgedValue<T> operator()(T value, bool sound) const {
    return {fuse::where(sound, value, T(NAN)), sound};
  }
};

/// The limit on a cell's mass. It lies so far below overflow that the sum over a column is finite, and that a
/// link which does overflow has no resistance beside such a mass.
template <class T>
inline constexpr T largest_weight = static_cast<T>(std::is_same_v<T, float> ? 1e31 : 1e292);

/// Its limits are no constants of the stage, so a kernel can tell that two calls have the same masses.
struct IsSoundMass {
  static constexpr int cost = 5;
  template <class T>
  FUSE_HD bool operator()(T density, T mass) const {
    return (density >= 0) & (mass >= 0) & (mass < largest_weight<T>);
  }
};

/// A product that is zero if the weight is, even if the value is NaN or infinite.
struct WeighValue {
  static constexpr int cost = 2;
  template <class T>
  FUSE_HD T operator()(T weight, T value) const {
    return times_weight(weight, value);
  }
};

struct AsLink {
  static constexpr int cost = 0;
  template <class T>
  FUSE_HD T operator()(T conductance) const {
    return as_weight(conductance);
  }
};

struct ScaleLink {
  static constexpr int cost = 2;
  template <class T>
  FUSE_HD T operator()(T factor, T link) const {
    return scaled_weight(factor, link);
  }
};

/// The one link that acts as two do in series.
struct JoinInSeries {
  static constexpr int cost = 14;
  template <class T>
  FUSE_HD T operator()(T a, T b) const {
    return in_series(a, b);
  }
};

/// The link at a face. `exposure` is the time step times the face's geometric factors. Cells with no distance
/// between them get an infinite link from any diffusivity but zero.
struct LinkCells {
  static constexpr int cost = 14;
  template <class T>
  FUSE_HD T operator()(T diffusivity, T exposure, T distance) const {
    if constexpr (is_sloped<T>) {
      using Real = typename T::Part;
      const Real K = diffusivity[0], time = exposure[0], link = (*this)(K, time, distance[0]);
      const Real closeness = 1 / fuse::where(distance == 0, Real(INFINITY), distance[0]);
      T sloped =
          chain(link, factor_for(link, time * closeness, 1 / K, Real(0)), diffusivity,
                factor_for(link, fuse::where(K == Real(INFINITY), Real(0), K * closeness), 1 / time, Real(0)),
                exposure);
      add_slopes(sloped, factor_for(link, -link * closeness, -closeness, 1 / (time * K)), distance);
      return sloped;
    } else {
      const bool touch = distance == 0;
      const T reach = exposure / fuse::where(touch, T(1), distance);
      return product_of_weights(fuse::where(touch & (reach > 0), T(INFINITY), reach), diffusivity);
    }
  }
};

}  // namespace fuse::detail
