// The steps of the sweeps in kernel/linear/diffusion_sweeps.hpp, as the way back sees them. Only the rounded
// value has a sensitivity there, so it is their whole state. What rounding took from it is one more operand.
#pragma once

#include <fuse/kernel/linear/diffusion_sweeps.hpp>

namespace fuse::detail {

struct GatherRounded {
  static constexpr int cost = 0;
  template <class T>
  FUSE_HD T operator()(T below, T x, MeanShares<T> shares, T rest_below) const {
    return weighted_mean(Compensated<T>{x, 0}, {below, rest_below}, shares, -T(0)).nearest;
  }
};

struct SpreadRounded {
  static constexpr int cost = 0;
  template <class T>
  FUSE_HD T operator()(T above, Compensated<T> body, MeanShares<T> shares, T added, T rest_above) const {
    return weighted_mean(body, {above, rest_above}, shares, added).nearest;
  }
};

/// Repeats the downward sweep, for what rounding took from its results.
struct SpreadForRest {
  static constexpr int cost = 0;
  template <class T>
  FUSE_HD Compensated<T> operator()(T outside) const {
    return {outside, 0};
  }
  template <class T>
  FUSE_HD Compensated<T> operator()(Compensated<T> above, Compensated<T> body, MeanShares<T> shares,
                                    T added) const {
    return weighted_mean(body, above, shares, added);
  }
  template <class T>
  [[nodiscard]] FUSE_HD T output(Compensated<T> state) const {
    return state.rest;
  }
};

}  // namespace fuse::detail
