// Weighted means of two values, for implicit diffusion. A mean never leaves the range between its two values,
// and it keeps changes that are smaller than the last digit.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include <fuse/core/macros.hpp>
#include <fuse/values/math.hpp>
#include <fuse/values/nan_rules.hpp>
#include <fuse/values/weights.hpp>

namespace fuse::detail {

/// The number `nearest` + `rest`, where `rest` is what rounding took from it.
template <class T>
struct Compensated {
  T nearest;
  T rest;
};

template <class T>
FUSE_HD T difference_of(Compensated<T> a, Compensated<T> b) {
  return (a.nearest - b.nearest) + (a.rest - b.rest);
}

/// The mean of two values, plus `added`. The mean starts at the value with more weight, and moves at most
/// half way to the other. So rounding cannot take it past either, equal values stay as they are, and values
/// of one sign never cancel.
template <class T>
FUSE_HD Compensated<T> weighted_mean(Compensated<T> own, Compensated<T> other, MeanShares<T> shares,
                                     T added) {
  const Compensated<T> heavier = shares.other_leads ? other : own, lighter = shares.other_leads ? own : other;
  const T change = (heavier.rest + added) + times_weight(shares.smaller, difference_of(lighter, heavier));
  const T nearest = heavier.nearest + change;
  return {nearest, change - (nearest - heavier.nearest)};
}

template <class T>
using BitsOf = std::conditional_t<std::is_same_v<T, float>, std::uint32_t, std::uint64_t>;

/// Mixes `more` into a hash. The factor is 2^32 over the golden ratio.
FUSE_HD std::uint32_t stirred(std::uint32_t hash, std::uint32_t more) {
  const std::uint32_t product = (hash + more) * 0x9E3779B1U;
  return product ^ product >> 15;
}

/// The digits of `x` without its sign and exponent, so that scaling by a power of two leaves a hash alone.
template <class T>
FUSE_HD std::uint32_t digits_of(T x) {
  const auto bits = __builtin_bit_cast(BitsOf<T>, x);
  if constexpr (std::is_same_v<T, float>) {
    return bits & 0x7FFFFFU;
  } else {
    return static_cast<std::uint32_t>(bits ^ (bits >> 32 & 0xFFFFFU));
  }
}

/// Rounds `x` to one of the two floating-point numbers on either side of it. `hash` serves as a random
/// number, and the odds are those that make the mean error zero.
template <class T>
FUSE_HD T rounded_without_bias(Compensated<T> x, std::uint32_t hash) {
  const auto bits = __builtin_bit_cast(BitsOf<T>, x.nearest);
  const BitsOf<T> beside = (x.rest > 0) == (x.nearest > 0) ? bits + 1 : bits - 1;
  const T farther = fuse::where(x.rest == 0, x.nearest, __builtin_bit_cast(T, beside));
  const T chance = (static_cast<T>(static_cast<int>(hash >> 9)) + T(0.5)) * T(0x1p-23);
  return fuse::where(fuse::abs(x.rest) > chance * fuse::abs(farther - x.nearest), farther, x.nearest);
}

}  // namespace fuse::detail
