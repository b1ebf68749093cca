// Host only
// Derivatives at one point, where a factor is zero, tiny or huge.
#include <gtest/gtest.h>

#include <cmath>
#include <fuse/values/dual_math.hpp>

namespace fuse::testing {
namespace {

using Variable = detail::Dual<float, 0, 0>;

Variable variable(float value, float slope = 1) {
  Variable x = value;
  x[1] = slope;
  return x;
}

TEST(ExtremeSlopes, VanishWhereZeroMeetsInfinity) {
  const Variable e = variable(0), root = fuse::sqrt(e);
  EXPECT_EQ(root[1], INFINITY);
  for (const Variable& flat :
       {e * root, root * e, 0 * root, fuse::pow(root, 3), e * fuse::cbrt(e), e / (1 + root) - e})
    EXPECT_EQ(flat[1], 0);
  EXPECT_EQ(fuse::log(variable(0, 0))[1], 0);
}

TEST(ExtremeSlopes, DoNotDependOnTheUnit) {
  for (const float unit : {0x1p-135F, 0x1p-80F, 1.0F, 0x1p80F, 0x1p120F}) {
    SCOPED_TRACE(unit);
    const Variable x = variable(4 * unit, unit);
    EXPECT_FLOAT_EQ((3 * unit / x)[1], -3.0F / 16);
    EXPECT_FLOAT_EQ(fuse::log(x)[1], 0.25F);
    EXPECT_FLOAT_EQ(fuse::hypot(variable(4 * unit), 3 * unit)[1], 0.8F);
    EXPECT_NEAR(fuse::atan2(x, 3 * unit)[1], 0.12F, 1e-5);
  }
}

}  // namespace
}  // namespace fuse::testing
