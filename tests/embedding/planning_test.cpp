// A call of ten times the length gives the right result in about ten times the time.
#include <algorithm>
#include <ctime>

#include "support/devices.hpp"
#include "support/long_calls.hpp"
#include "support/small_grid.hpp"

namespace fuse::testing {
namespace {

/// The processor's time for this thread, which other programs disturb least.
double seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

FUSE_DEVICE_SUITE(Planning);

TEST_P(Planning, GrowsWithTheLengthOfACallAndNotWithItsSquare) {
  for (const auto& [name, run] : LongCalls::kinds()) {
    double times[2] = {1e9, 1e9};
    for (const int size : {0, 1}) {
      LongCalls calls(device, size == 0 ? 200 : 2000);
      for (int trial = 0; trial < 3; ++trial) {
        detail::forget_recent_calls();
        const double start = seconds(), want = (calls.*run)();
        times[size] = std::min(times[size], seconds() - start);
        EXPECT_TRUE(holds_ramp(calls.result(), 0, want)) << name;
      }
    }
    // The square would give 100. The benchmark `planning` has the close figures, which need a quiet machine.
    EXPECT_LT(times[1] / times[0], 35) << name;
  }
}

}  // namespace
}  // namespace fuse::testing
