// Turns a finished `Tally` back into a number, on the host.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <fuse/values/tally.hpp>

namespace fuse::detail {

/// Writes `sign` times the tally's sum as digits of `limb_bits` bits, and returns what is carried out of the
/// last digit. That is negative if the product is.
inline __int128_t carry_limbs(const Tally& tally, int sign, std::uint32_t* digits) {
  __int128_t carried = 0;
  for (int limb = 0; limb < Tally::limb_count; ++limb) {
    carried += sign * static_cast<__int128_t>(static_cast<std::int64_t>(tally.counters[limb]));
    digits[limb] = static_cast<std::uint32_t>(carried);
    carried >>= Tally::limb_bits;
  }
  return carried;
}

/// The number `leading` times 2^`exponent`. The exponent is even, so that a square root can halve it.
struct RoundedTally {
  double leading;
  int exponent;
};

inline RoundedTally round_tally(const Tally& tally) {
  const bool above = tally.counters[Tally::positive_infinities] != 0;
  const bool below = tally.counters[Tally::negative_infinities] != 0;
  if (tally.counters[Tally::nans] != 0 || (above && below))
    return {std::numeric_limits<double>::quiet_NaN(), 0};
  if (above || below) return {(above ? 1 : -1) * std::numeric_limits<double>::infinity(), 0};
  std::uint32_t digits[Tally::limb_count];
  const int sign = carry_limbs(tally, 1, digits) < 0 ? -1 : 1;
  if (sign < 0) carry_limbs(tally, -1, digits);
  int top = Tally::limb_count - 1;
  while (top > 2 && digits[top] == 0) --top;
  __uint128_t leading = 0;
  for (int limb = top; limb > top - 3; --limb) leading = leading << Tally::limb_bits | digits[limb];
  // The three leading digits hold at least 65 bits, so the digits below them can only break a tie.
  for (int limb = 0; limb <= top - 3; ++limb) leading |= digits[limb] != 0 ? 1 : 0;
  return {sign * static_cast<double>(leading), (top - 2) * Tally::limb_bits + Tally::least_exponent};
}

/// The exact sum, rounded once.
inline double tallied_sum(const Tally& tally) {
  const auto [leading, exponent] = round_tally(tally);
  return std::ldexp(leading, exponent);
}

/// The square root of the sum. The sum itself need not fit a double.
inline double root_of_tallied_sum(const Tally& tally) {
  const auto [leading, exponent] = round_tally(tally);
  return std::ldexp(std::sqrt(leading), exponent / 2);
}

/// The highest number in a tally of `Real`s, or minus infinity if the tally is empty.
template <class Real>
double highest_tallied(const Tally& tally) {
  const Tally::Amount key = tally.highest_key;
  if (key == 0) return -std::numeric_limits<double>::infinity();
  using Bits = std::conditional_t<std::is_same_v<Real, double>, std::uint64_t, std::uint32_t>;
  constexpr Tally::Amount sign_bit = Tally::Amount{1} << (8 * sizeof(Real) - 1);
  const auto bits = static_cast<Bits>(key >= sign_bit ? key - sign_bit : ~key);
  Real value = 0;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

/// The highest number in a tally of ints, or minus infinity if the tally is empty.
inline double highest_whole_tallied(const Tally& tally) {
  if (tally.highest_key == 0) return -std::numeric_limits<double>::infinity();
  return static_cast<double>(static_cast<long long>(tally.highest_key) - whole_key_offset);
}

}  // namespace fuse::detail
