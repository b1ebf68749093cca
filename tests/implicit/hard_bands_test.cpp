// Thousands of seeded systems, many of them singular or unstable, for the stage that solves bands and blocks.
#include "implicit/hard_columns.hpp"
#include "support/devices.hpp"

namespace fuse::testing {
namespace {

FUSE_DEVICE_SUITE(HardBands);

TEST_P(HardBands, ThreeBandsAreRightOrReported) {
  for (const int levels : {3, 19, 45}) {
    expect_band_right_or_reported<float, 1>(device, levels, 1000);
    expect_band_right_or_reported<double, 1>(device, levels, 1000);
  }
}

TEST_P(HardBands, FiveBandsAreRightOrReported) {
  for (const int levels : {5, 39}) {
    expect_band_right_or_reported<float, 2>(device, levels, 1000);
    expect_band_right_or_reported<double, 2>(device, levels, 1000);
  }
}

template <Precision Real>
void expect_coupled(const Device& device, int levels) {
  expect_blocks_right_or_reported<Real>(device, levels, 700, {-1, 1}, {0, 1}, 0, [](const auto& hard) {
    return Two{hard.template block<-1, 1>(centers, centers), hard.template block<0, 1>(centers, faces, 0, 1)};
  });
}

TEST_P(HardBands, CoupledVariablesAreRightOrReported) {
  for (const int levels : {2, 20}) {
    expect_coupled<float>(device, levels);
    expect_coupled<double>(device, levels);
  }
}

}  // namespace
}  // namespace fuse::testing
