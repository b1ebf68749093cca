// The definitions of gauss_lobatto.hpp.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>
#include <string>
#include <vector>

#include <fuse/core/error.hpp>
#include <fuse/core/macros.hpp>
#include <fuse/grid/mesh/gauss_lobatto.hpp>

namespace fuse::detail {

struct LegendrePair {
  double value;     ///< P_degree(x)
  double previous;  ///< P_(degree - 1)(x)
};

inline LegendrePair legendre(int degree, double x) {
  LegendrePair pair{.value = x, .previous = 1};
  for (int n = 2; n <= degree; ++n) {
    pair = {.value = ((2 * n - 1) * x * pair.value - (n - 1) * pair.previous) / n, .previous = pair.value};
  }
  return pair;
}

/// The points are the roots of x P_n - P_(n-1), where P_n is Legendre's polynomial of degree n. That function
/// has the slope (n + 1) P_n. Newton's method finds each root from the matching Chebyshev point.
inline double gauss_lobatto_point(int degree, int index) {
  double x = -std::cos(std::numbers::pi * index / degree);
  for (int iteration = 0; iteration < 50; ++iteration) {
    const auto [value, previous] = legendre(degree, x);
    const double step = (x * value - previous) / ((degree + 1) * value);
    x -= step;
    if (std::abs(step) <= std::numeric_limits<double>::epsilon()) break;
  }
  return x;
}

FUSE_DETAIL_ONCE GaussLobatto gauss_lobatto(int count) {
  if (count < 2)
    throw Error("a Gauss-Lobatto rule needs at least 2 points, but got " + std::to_string(count));
  const int degree = count - 1;
  const std::vector<double> zeros(count);
  GaussLobatto rule{.points = zeros, .weights = zeros, .derivative = std::vector(count, zeros)};
  for (int i = 0; i < count / 2; ++i) {
    rule.points[i] = gauss_lobatto_point(degree, i);
    rule.points[degree - i] = -rule.points[i];
  }
  for (int i = 0; i < count; ++i) {
    const double value = legendre(degree, rule.points[i]).value;
    rule.weights[i] = 2 / (degree * count * value * value);
    for (int j = 0; j < count; ++j) {
      if (j == i) continue;
      const double entry =
          value / (legendre(degree, rule.points[j]).value * (rule.points[i] - rule.points[j]));
      rule.derivative[i][j] = entry;
      rule.derivative[i][i] -= entry;  // A constant has no slope.
    }
  }
  return rule;
}

}  // namespace fuse::detail
