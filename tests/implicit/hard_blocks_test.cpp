// Host only
// Thousands of seeded systems, many of them singular or unstable, that are solved variable by variable.
#include "implicit/hard_columns.hpp"

namespace fuse::testing {
namespace {

template <class Real>
class HardBlocks : public ::testing::Test {};
using Precisions = ::testing::Types<float, double>;
TYPED_TEST_SUITE(HardBlocks, Precisions);

TYPED_TEST(HardBlocks, SubstitutionIsRightOrReported) {
  for (const int levels : {2, 12}) {
    expect_blocks_right_or_reported<TypeParam>(cpu(), levels, 500, {-1, 1}, {}, 0, [](const auto& hard) {
      return Two{hard.template block<-1, 1>(centers, centers), zero};
    });
  }
}

TYPED_TEST(HardBlocks, AComplementOfADiagonalIsRightOrReported) {
  for (const int levels : {2, 12}) {
    expect_blocks_right_or_reported<TypeParam>(cpu(), levels, 500, {0, 0}, {0, 1}, 0, [](const auto& hard) {
      return Two{hard.template block<0, 0>(centers, centers), hard.template block<0, 1>(centers, faces, 0, 1)};
    });
  }
}

TYPED_TEST(HardBlocks, AComplementOfTheIdentityIsRightOrReported) {
  for (const double multiple : {-1.0, 0x1p-20}) {
    for (const int levels : {2, 12}) {
      expect_blocks_right_or_reported<TypeParam>(cpu(), levels, 500, {0, 0}, {0, 1}, multiple, [&](const auto& hard) {
        return Two{multiple * identity, hard.template block<0, 1>(centers, faces, 0, 1)};
      });
    }
  }
}

}  // namespace
}  // namespace fuse::testing
