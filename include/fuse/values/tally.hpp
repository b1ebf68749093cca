// Sums and extremes of many numbers in integer arithmetic, so that no order of adding them changes a bit.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <fuse/core/macros.hpp>

namespace fuse::detail {

/// A float or double taken apart: (-1)^negative mantissa 2^(position - 1074).
struct NumberParts {
  bool negative;
  bool infinite;
  bool nan;
  std::uint64_t mantissa;
  int position;
  /// Orders numbers as they are ordered themselves, with every NaN above infinity. Never zero.
  std::uint64_t key;
};

template <class Real>
FUSE_HD NumberParts take_apart(Real value) {
  constexpr bool wide = std::is_same_v<Real, double>;
  constexpr int fraction_bits = wide ? 52 : 23;
  constexpr int top_exponent = wide ? 2047 : 255;
  constexpr std::uint64_t sign_bit = std::uint64_t{1} << (8 * sizeof(Real) - 1);
  std::conditional_t<wide, std::uint64_t, std::uint32_t> bits = 0;
  __builtin_memcpy(&bits, &value, sizeof bits);
  const std::uint64_t magnitude = bits & (sign_bit - 1);
  const auto exponent = static_cast<int>(magnitude >> fraction_bits);
  const std::uint64_t fraction = magnitude & ((std::uint64_t{1} << fraction_bits) - 1);
  const bool negative = (bits & sign_bit) != 0;
  const bool nan = exponent == top_exponent && fraction != 0;
  return {.negative = negative,
          .infinite = exponent == top_exponent && !nan,
          .nan = nan,
          .mantissa = exponent == 0 ? fraction : fraction | std::uint64_t{1} << fraction_bits,
          .position = (exponent == 0 ? 0 : exponent - 1) + (wide ? 0 : 1074 - 149),
          .key = negative && !nan ? sign_bit - 1 - magnitude : sign_bit + magnitude};
}

/// All zeros when empty. It has room for 2^31 numbers.
struct Tally {
  using Word = unsigned long long;  // what CUDA's atomics take; limbs hold signed sums, in two's complement
  static constexpr int limb_bits = 32;
  static constexpr int limb_count = 68;
  enum Counter : std::uint8_t { nans = limb_count, positive_infinities, negative_infinities, counter_count };

  Word counters[counter_count];
  Word highest_key;

  /// Calls `add(counter, amount)` for each counter that a number adds to.
  FUSE_DETAIL_ANY_CALLABLE
  template <class Add>
  FUSE_HD static void spread(const NumberParts& number, const Add& add) {
    if (number.nan || number.infinite) {
      return add(number.nan ? nans : (number.negative ? negative_infinities : positive_infinities), Word{1});
    }
    const int shift = number.position % limb_bits;
    const Word upper = number.mantissa >> (limb_bits - shift);
    const Word pieces[] = {(number.mantissa << shift) & 0xFFFFFFFFU, upper & 0xFFFFFFFFU, upper >> limb_bits};
    for (int piece = 0; piece < 3; ++piece) {
      if (pieces[piece] != 0)
        add(number.position / limb_bits + piece, number.negative ? -pieces[piece] : pieces[piece]);
    }
  }

  /// The exact sum, rounded once.
  [[nodiscard]] double sum() const {
    const bool above = counters[positive_infinities] != 0;
    const bool below = counters[negative_infinities] != 0;
    if (counters[nans] != 0 || (above && below)) return std::numeric_limits<double>::quiet_NaN();
    if (above || below) return (above ? 1 : -1) * std::numeric_limits<double>::infinity();
    std::uint32_t digits[limb_count];
    const int sign = carry(1, digits) < 0 ? -1 : 1;
    if (sign < 0) carry(-1, digits);
    int top = limb_count - 1;
    while (top > 2 && digits[top] == 0) --top;
    __uint128_t leading = 0;
    for (int limb = top; limb > top - 3; --limb) leading = leading << limb_bits | digits[limb];
    // What lies below the leading 65 bits or more only breaks ties.
    for (int limb = 0; limb <= top - 3; ++limb) leading |= digits[limb] != 0 ? 1 : 0;
    return sign * std::ldexp(static_cast<double>(leading), (top - 2) * limb_bits - 1074);
  }

  /// Minus infinity when empty.
  template <class Real>
  [[nodiscard]] double highest() const {
    if (highest_key == 0) return -std::numeric_limits<double>::infinity();
    using Bits = std::conditional_t<std::is_same_v<Real, double>, std::uint64_t, std::uint32_t>;
    constexpr Word sign_bit = Word{1} << (8 * sizeof(Real) - 1);
    const auto bits = static_cast<Bits>(highest_key >= sign_bit ? highest_key - sign_bit : ~highest_key);
    Real value = 0;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
  }

 private:
  /// Writes `sign` times the sum as digits, and returns what is carried out of the last.
  __int128_t carry(int sign, std::uint32_t* digits) const {
    __int128_t carried = 0;
    for (int limb = 0; limb < limb_count; ++limb) {
      carried += sign * static_cast<__int128_t>(static_cast<std::int64_t>(counters[limb]));
      digits[limb] = static_cast<std::uint32_t>(carried);
      carried >>= limb_bits;
    }
    return carried;
  }
};

/// One value for each column, and what to make of them.
template <class Real>
struct TallyJob {
  const Real* values;
  bool sum;  // or else the highest
};

}  // namespace fuse::detail
