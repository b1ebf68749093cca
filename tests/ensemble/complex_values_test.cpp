// Arithmetic on fields of complex values.
#include <complex>
#include <cstddef>
#include <limits>
#include <vector>

#include "ensemble/complex_numbers.hpp"
#include "support/devices.hpp"
#include "support/small_grid.hpp"

namespace fuse::testing {
namespace {

/// In the order in which `expect_complex_arithmetic` computes them.
std::vector<Number> plain_arithmetic(Number a, Number b, double x) {
  return {a + b,
          a - b,
          a * b,
          a / b,
          (x + a) * x - x * (b + x),
          (x - a) / x + x / (b - 3 * x),
          -std::conj(a) * (b * b),
          std::exp(a),
          a * std::abs(b) + a.real() - b.imag(),
          Number(0.5, -2) * a + 2.0,
          x > 1 ? a : b};
}

template <Precision Real>
void expect_complex_arithmetic(const Device& device) {
  const auto grid = small_grid<Real>(device);
  const auto a = make_field<Complex>(grid, centers, "a").fill([](const Position& at) { return wave(1, at); });
  const auto b = make_field<Complex>(grid, centers, "b").fill([](const Position& at) { return wave(2, at); });
  const auto x =
      make_field(grid, centers, "x").fill([](const Position& at) { return 0.8 + 0.05 * at.level; });
  const auto got = make_like(std::vector(11, a)), quotients = make_like(std::vector(2, a));
  // The squares of these overflow and vanish.
  const auto huge = std::numeric_limits<Real>::max() / 64, tiny = 1 / huge;
  materialize(into(got[0]) = a + b, into(got[1]) = a - b, into(got[2]) = a * b, into(got[3]) = a / b,
              into(got[4]) = (x + a) * x - x * (b + x), into(got[5]) = (x - a) / x + x / (b - 3 * x),
              into(got[6]) = -conj(a) * square(b), into(got[7]) = exp(a),
              into(got[8]) = a * abs(b) + real(a) - imag(b), into(got[9]) = Number(0.5, -2) * a + 2,
              into(got[10]) = where(x > 1, a, b), into(quotients[0]) = (huge * a) / (huge * b),
              into(quotients[1]) = (tiny * a) / (tiny * b));

  const auto as = a.to_host(), bs = b.to_host();
  const auto xs = x.to_host();
  const auto expect_case = [&](const auto& field, std::size_t which) {
    const auto values = field.to_host();
    for (std::size_t index = 0; index < values.size(); ++index) {
      const Number want = plain_arithmetic(widened(as[index]), widened(bs[index]), xs[index]).at(which);
      ASSERT_LE(std::abs(widened(values[index]) - want), 50 * std::numeric_limits<Real>::epsilon())
          << "case " << which << " at " << index;
    }
  };
  for (std::size_t which = 0; which < got.size(); ++which) expect_case(got[which], which);
  for (const auto& quotient : quotients) expect_case(quotient, 3);
}

FUSE_DEVICE_SUITE(ComplexValues);

TEST_P(ComplexValues, MatchTheStandardLibraryInDouble) { expect_complex_arithmetic<double>(device); }
TEST_P(ComplexValues, MatchTheStandardLibraryInFloat) { expect_complex_arithmetic<float>(device); }

}  // namespace
}  // namespace fuse::testing
