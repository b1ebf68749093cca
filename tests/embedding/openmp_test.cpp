// Host only
// When a call on the CPU opens a parallel region.
#include <gtest/gtest.h>

#include <algorithm>
#include <fuse/fuse.hpp>
#include <vector>

#ifdef _OPENMP
#include <omp.h>

namespace fuse::testing {
namespace {

/// Gives the number of parallel regions around the point, those of one thread included.
struct Nesting {
  double operator()(double /*x*/) const { return omp_get_level(); }
};

class ParallelRegions : public ::testing::Test {
 protected:
  static constexpr int large = 2000;

  void SetUp() override {
    omp_set_dynamic(0);
    omp_set_num_threads(2);
    omp_set_max_active_levels(2);
  }

  static auto field_of(int columns) {
    return make_field(Grid<double>(Columns(columns), uniform_levels(60, 0, 1), cpu()), centers);
  }

  static bool is_everywhere(double value, const std::vector<double>& values) {
    return std::ranges::count(values, value) == std::ssize(values);
  }
};

TEST_F(ParallelRegions, AreOpenedOnlyForLargeWork) {
  EXPECT_TRUE(is_everywhere(0, materialize(pointwise(Nesting{})(field_of(8))).to_host()));
  EXPECT_TRUE(is_everywhere(1, materialize(pointwise(Nesting{})(field_of(large))).to_host()));
}

TEST_F(ParallelRegions, AreNotOpenedInsideTheProgramsOwn) {
  const std::vector fields{field_of(large), field_of(large)};
  const Prepared prepared = prepare(fields[1], pointwise(Nesting{})(fields[1]));
#pragma omp parallel for
  for (int task = 0; task < 2; ++task) {
    if (task == 0) {
      materialize(fields[0], pointwise(Nesting{})(fields[0]));
    } else {
      prepared.run();
    }
  }
  EXPECT_TRUE(is_everywhere(1, fields[0].to_host()));
  EXPECT_TRUE(is_everywhere(1, fields[1].to_host()));
}

}  // namespace
}  // namespace fuse::testing
#else
TEST(ParallelRegions, NeedOpenMp) { GTEST_SKIP() << "this build has no OpenMP"; }
#endif
