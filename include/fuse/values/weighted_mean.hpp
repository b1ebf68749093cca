// Means of two values that never leave the range between them, and that keep changes below the last digit.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include <fuse/core/macros.hpp>
#include <fuse/values/math.hpp>

namespace fuse::detail {

/// `weight * value`, but zero if there is no weight, whatever the value.
template <class T>
FUSE_HD T weighted(T weight, T value) {
  return weight == 0 ? T(0) : weight * value;
}

/// How a mean is shared between one's own value and another. Only the smaller share is kept, since the larger
/// would round to 1 and lose it.
template <class T>
struct MeanShares {
  T smaller;
  bool other_leads;

  [[nodiscard]] FUSE_HD T of_other() const { return other_leads ? 1 - smaller : smaller; }
};

/// Weights run from zero to infinity. Where neither has any, one's own value stands.
template <class T>
FUSE_HD MeanShares<T> shares_of(T own, T other) {
  const T lighter = fuse::min(other, own), both = own + other;
  return {lighter == T(INFINITY) ? T(0.5) : (both == 0 ? T(0) : lighter / both), other > own};
}

/// 1 / (1/a + 1/b): the conductance of two links in series.
template <class T>
FUSE_HD T in_series(T a, T b) {
  return fuse::min(b, a) * (1 - shares_of(a, b).smaller);
}

/// A number, and what rounding took from it.
template <class T>
struct Compensated {
  T nearest;
  T rest;
};

template <class T>
FUSE_HD T difference_of(Compensated<T> a, Compensated<T> b) {
  return (a.nearest - b.nearest) + (a.rest - b.rest);
}

/// The mean, plus `added`. It moves at most half way from the heavier value to the lighter. So rounding
/// cannot take it past either, equal values stay as they are, and values of one sign never cancel.
template <class T>
FUSE_HD Compensated<T> weighted_mean(Compensated<T> own, Compensated<T> other, MeanShares<T> shares,
                                     T added) {
  const Compensated<T> heavier = shares.other_leads ? other : own, lighter = shares.other_leads ? own : other;
  const T change = (heavier.rest + added) + weighted(shares.smaller, difference_of(lighter, heavier));
  const T nearest = heavier.nearest + change;
  return {nearest, change - (nearest - heavier.nearest)};
}

template <class T>
using BitsOf = std::conditional_t<std::is_same_v<T, float>, std::uint32_t, std::uint64_t>;

/// One step of a hash. The factor is 2^32 over the golden ratio.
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

/// One of the two numbers on either side of `x`, chosen by `hash` with the odds that make the mean error
/// zero.
template <class T>
FUSE_HD T rounded_without_bias(Compensated<T> x, std::uint32_t hash) {
  const auto bits = __builtin_bit_cast(BitsOf<T>, x.nearest);
  const BitsOf<T> beside = (x.rest > 0) == (x.nearest > 0) ? bits + 1 : bits - 1;
  const T farther = fuse::where(x.rest == 0, x.nearest, __builtin_bit_cast(T, beside));
  const T chance = (static_cast<T>(static_cast<int>(hash >> 9)) + T(0.5)) * T(0x1p-23);
  return fuse::where(fuse::abs(x.rest) > chance * fuse::abs(farther - x.nearest), farther, x.nearest);
}

}  // namespace fuse::detail
