// Records that hold arrays, and dense solves within kernels.
#include <array>
#include <cmath>
#include <fuse/io/checkpoint.hpp>
#include <fuse/values/dense_solve.hpp>

#include "io/write_scratch.hpp"
#include "operators/point_functions.hpp"
#include "support/devices.hpp"
#include "support/small_grid.hpp"

namespace fuse::testing {
namespace {

struct Nested {
  Pools<float> pools[2];
  Physical12<float> winds[2];
  bool flags[40];
  std::array<float, 3> standard;
};
static_assert(detail::scalar_count<Mixture<double>> == 9 && detail::scalar_count<Nested> == 53);
static_assert(!detail::Storable<double[3]>);

struct Unit {
  constexpr explicit Unit(double size_in) : size(size_in) {}
  double size;
};
struct Settings {
  double first;
  Unit unit{1};
  double last;
};
static_assert(detail::member_count<Settings> == 3 && !detail::Storable<Settings>);

FUSE_DEVICE_SUITE(Species);

TEST_P(Species, RecordsHoldArrays) {
  const auto grid = small_grid(device);
  const auto x = ramp_field(grid);
  const auto mixture = materialize(make_record<Mixture>(x, 1, 2 * x, 3, 4, 5, -x, 7, 8));
  const Mixture<double> point = mixture.to_host()[13];
  EXPECT_EQ(point.q[1], 2 * ramp(1, 2));
  EXPECT_EQ(point.rate[0][1], 5);
  EXPECT_EQ(point.rate[1][0], -ramp(1, 2));
  EXPECT_EQ(point.count, 8);

  const auto [heat, q, rate, count] = members(mixture);
  EXPECT_TRUE(holds_ramp(rate[1][0], -1));
  EXPECT_TRUE(holds_ramp(count, 0, 8));
  materialize(q[2], x);
  EXPECT_EQ(mixture.to_host()[13].q[2], ramp(1, 2));

  // An array takes the elements of another, or one operand that fills it.
  const auto copy = materialize(make_record<Mixture>(zero, q, heat, count));
  EXPECT_TRUE(holds_ramp(member(copy, &Mixture<double>::q)[1], 2));
  EXPECT_TRUE(holds_ramp(member(copy, &Mixture<double>::rate)[1][1], 1));

  materialize(member(copy, &Mixture<double>::q), map_state(q, [](const auto& each) { return -each; }));
  EXPECT_TRUE(holds_ramp(member(copy, &Mixture<double>::q)[2], -1));

  const ScratchFolder folder;
  save_checkpoint(folder / "mixture", {{"mixture", mixture}});
  load_checkpoint(folder / "mixture", {{"mixture", copy}});
  EXPECT_TRUE(holds_ramp(member(copy, &Mixture<double>::rate)[1][0], -1));
}

TEST_P(Species, ASweepSolvesAtEachLevel) {
  const auto grid = small_grid<float>(device, 19, 7);
  const auto rate = make_field(grid, centers).fill([](const Position& at) { return at.column / 8.0; });
  const auto pools = materialize(scan(centers, downward, Decay{}, rate, Pools<float>{{1, 0, 0}})).to_host();
  for (int column = 0; column < 19; ++column) {
    for (int k = 0; k < 7; ++k) {
      const double r = column / 8.0, steps = 7 - k;
      const double first = std::pow(1 + r, -steps), second = steps * r * first / (1 + r);
      const auto& q = pools[7 * column + k].q;
      EXPECT_NEAR(q[0], first, 2e-6 * first);
      EXPECT_NEAR(q[1], second, 2e-6 * second);
      EXPECT_NEAR(q[2], 1 - first - second, 2e-6);
    }
  }
}

TEST_P(Species, ASolveIsDifferentiated) {
  const auto grid = small_grid(device);
  const auto pools =
      make_field<Pools>(grid, centers).fill([](const Position&) { return Pools<double>{{3, 0, 0}}; });
  const auto second = [&](const auto& rate) {
    const auto [q] = members(pointwise(Decay{})(pools, rate));
    return q[1];
  };
  const auto rows = materialize(linearize(second, ramp_field(grid)).jacobian).to_host();
  for (int index = 0; index < 55; ++index) {
    // The second pool is 3 r / (1 + r)^2.
    const double r = ramp(index / 11, index % 11);
    EXPECT_NEAR(rows[index][0], 3 * (1 - r) / std::pow(1 + r, 3), 1e-14 / r);
  }
}

TEST(DenseSolve, TakesAStiffChain) {
  const auto q = Decay{}(Pools<float>{{1, 0, 0}}, 1e12F);
  EXPECT_FLOAT_EQ(q.q[0], 1e-12F);
  EXPECT_FLOAT_EQ(q.q[1], 1e-12F);
  EXPECT_FLOAT_EQ(q.q[2], 1);
}

}  // namespace
}  // namespace fuse::testing
