// Host only
// The derivative of each maths function and choice, against central differences.
#include "implicit/identities.hpp"

namespace fuse::testing {
namespace {

TEST(PointDerivatives, MatchCentralDifferences) {
  const auto grid = uneven_grid<Flat>(cpu(), 19);
  const auto a = noisy(grid, centers, 1, 0, 0.9), b = noisy(grid, centers, 2),
             q = noisy(grid, centers, 3, 1.5);
  Identities identities;
  // A wrong derivative of any term shows in that of a sum.
  materialize(FUSE_DERIVATIVE(a, sin(x) + cos(x) + tan(x)), FUSE_DERIVATIVE(a, asin(x) - acos(x) + atan(x)),
              FUSE_DERIVATIVE(a, sinh(x) + cosh(x) + tanh(x)),
              FUSE_DERIVATIVE(a, exp(x) + exp2(x) + expm1(x)),
              FUSE_DERIVATIVE(q, log(x) + log2(x) + log10(x) + log1p(x)),
              FUSE_DERIVATIVE(q, sqrt(x) + cbrt(x) - cbrt(-x) + square(x)),
              FUSE_DERIVATIVE(a, erf(x) - erfc(x)), FUSE_DERIVATIVE(q, b / x + x / q - (1 - x) / (x * x)),
              FUSE_DERIVATIVE(q, pow(x, b) + pow(q, x) + pow(x, x) + pow(-x, 3)),
              FUSE_DERIVATIVE(a, atan2(x, b) + atan2(q, x) + hypot(x, b) + hypot(q, x)),
              FUSE_DERIVATIVE(a, abs(x) + x * (sign(x) + floor(3 * x) + ceil(2 * x) + to_int(4 * x))),
              FUSE_DERIVATIVE(a, min(x, b) + max(b, 2 * x) + max(x, 0) + min(x, x * x)),
              FUSE_DERIVATIVE(a, clamp(x, -0.3, 0.4) + clamp(b, x - 0.2, 2 * x + 1)),
              FUSE_DERIVATIVE(a, where(x > 0 && is_finite(x), sqrt(x), b) + where(b < x, 1, x)));
  identities.expect();
}

TEST(PointDerivatives, StayFiniteWhereASteepFunctionIsHeldAtZero) {
  const auto grid = uneven_grid<Flat>(cpu(), 19);
  const auto a = noisy(grid, centers, 1);
  Identities identities;
  materialize(FUSE_DERIVATIVE(a, sqrt(max(x, 0)) + pow(max(x, 0), 0.875) + hypot(max(x, 0), 0)));
  identities.expect();
}

}  // namespace
}  // namespace fuse::testing
