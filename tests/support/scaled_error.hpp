// The measure by which tests compare arrays.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>
#include <vector>

namespace fuse::testing {

template <std::floating_point T = double>
double max_magnitude(const std::vector<T>& values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

/// max |got - want| / scale. It is infinite, so that no bound accepts it, when the sizes differ, when any
/// number is not finite, and when the arrays differ and the scale is zero.
template <std::floating_point Got = double, std::floating_point Want = double>
double scaled_error(const std::vector<Got>& got, const std::vector<Want>& want, double scale) {
  constexpr double never_passes = std::numeric_limits<double>::infinity();
  if (got.size() != want.size() || !std::isfinite(scale) || scale < 0) return never_passes;
  double largest = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double difference = std::abs(static_cast<double>(got[i]) - static_cast<double>(want[i]));
    if (!std::isfinite(difference)) return never_passes;
    largest = std::max(largest, difference);
  }
  if (largest == 0) return 0;
  return scale > 0 ? largest / scale : never_passes;
}

/// The same, with max |want| as the scale.
template <std::floating_point Got = double, std::floating_point Want = double>
double scaled_error(const std::vector<Got>& got, const std::vector<Want>& want) {
  return scaled_error(got, want, max_magnitude(want));
}

}  // namespace fuse::testing
