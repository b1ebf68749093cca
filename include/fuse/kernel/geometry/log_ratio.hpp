// The distance between two positive numbers in the logarithm.
#pragma once

#include <concepts>
#include <numbers>

#include <fuse/core/macros.hpp>
#include <fuse/values/binary_scale.hpp>
#include <fuse/values/dual_math.hpp>

namespace fuse::detail {

/// Gives ln(a / b), with all its digits even if the two are close or their quotient is out of range.
template <std::floating_point T>
FUSE_HD T log_ratio(T a, T b) {
  // Numbers that are far apart are first scaled toward each other. A second formula for them would keep a CPU
  // from vectorising this.
  const int shift = fuse::max(exponent_of(fuse::max(a, b)) - exponent_of(fuse::min(a, b)) - 64, 0) / 2;
  const T larger = fuse::max(a, b) * power_of_two<T>(-shift),
          smaller = fuse::min(a, b) * power_of_two<T>(shift);
  const T size = fuse::log1p((larger - smaller) / smaller) + T(2 * std::numbers::ln2) * static_cast<T>(shift);
  return fuse::where(a < b, -size, size);
}

template <WithDual D>
FUSE_HD D log_ratio(const D& a, const D& b) {
  return chain(log_ratio(a.value(), b.value()), Over(a.value()), a, Over(-b.value()), b);
}

}  // namespace fuse::detail
