// Records that hold arrays, and the dense solve at a point.
#include <array>
#include <cmath>
#include <fuse/io/checkpoint.hpp>
#include <fuse/values/dense_solve.hpp>
#include <limits>
#include <random>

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

/// Whole numbers make the right side exact, and powers of two change the units without rounding.
template <class T, int Size>
void check_random_systems(int widest_exponent) {
  std::mt19937 random(Size);
  const auto whole = [&](int most) { return static_cast<int>(random() % (2 * most + 1)) - most; };
  for (int trial = 0; trial < 2000; ++trial) {
    const bool singular = trial % 2 == 1;
    T entries[Size][Size], matrix[Size][Size], right[Size] = {}, want[Size], units[Size], x[Size];
    for (int row = 0; row < Size; ++row) {
      want[row] = T(whole(9));
      units[row] = std::ldexp(T(1), whole(widest_exponent));
      // One entry of each row dominates, and the row's last is not on the diagonal.
      for (int column = 0; column < Size; ++column)
        entries[row][column] = T(column == (row + 1) % Size && !singular ? 10 * Size : whole(9));
    }
    if (singular) {
      T weights[Size];
      for (T& weight : weights) weight = T(whole(5));
      for (int column = 0; column < Size; ++column) {
        T sum = 0;
        for (int row = 0; row < Size; ++row)
          sum += row == trial % Size ? 0 : weights[row] * entries[row][column];
        entries[trial % Size][column] = sum;
      }
    }
    for (int row = 0; row < Size; ++row) {
      const T scale = std::ldexp(T(1), whole(2 * widest_exponent));
      for (int column = 0; column < Size; ++column) {
        matrix[row][column] = scale * entries[row][column] / units[column];
        right[row] += scale * entries[row][column] * want[column];
      }
    }
    ASSERT_EQ(solve_dense(matrix, right, x), !singular) << "trial " << trial << " of size " << Size;
    for (int row = 0; row < Size; ++row) {
      if (singular) {
        ASSERT_TRUE(std::isnan(x[row]));
      } else {
        ASSERT_NEAR(x[row] / units[row], want[row], 2000 * std::numeric_limits<T>::epsilon()) << trial;
      }
    }
  }
}

TEST(DenseSolve, SolvesRegularSystemsAndRefusesSingularOnesInAnyUnits) {
  check_random_systems<double, 1>(100);
  check_random_systems<double, 5>(0);
  check_random_systems<double, 5>(100);
  check_random_systems<float, 3>(15);
  check_random_systems<float, 8>(0);
}

/// Nearly the identity, or else a cyclic shift of its rows, in units that lie up to 2^`spread` apart. Some
/// couplings are weak, and some are missing.
template <class T>
void check_weak_couplings(int shift, int spread) {
  constexpr int size = 5;
  std::mt19937 random(spread);
  const auto unit = [&] { return std::ldexp(T(1), static_cast<int>(random() % (spread + 1)) - spread / 2); };
  for (int trial = 0; trial < 2000; ++trial) {
    T matrix[size][size], units[size], x[size];
    for (T& each : units) each = unit();
    for (int row = 0; row < size; ++row) {
      const T scale = unit();
      long double sum = 0;
      for (int column = 0; column < size; ++column) {
        const int weakness = static_cast<int>(random() % (2 * std::numeric_limits<T>::digits));
        const T coupling = random() % 3 == 0 ? T(0) : std::ldexp(T(-0.1), -weakness);
        const T entry = column == (row + shift) % size ? T(1) : coupling;
        matrix[row][column] = scale * entry / units[column];
        sum += entry;
      }
      x[row] = scale * static_cast<T>(sum);
    }
    ASSERT_TRUE(solve_dense(matrix, x, x)) << trial;
    for (int row = 0; row < size; ++row)
      ASSERT_NEAR(x[row] / units[row], 1, 20 * std::numeric_limits<T>::epsilon()) << trial;
  }
}

TEST(DenseSolve, KeepsItsDigitsWhenUnknownsHaveDifferentUnits) {
  check_weak_couplings<float>(0, 100);
  check_weak_couplings<double>(0, 600);
  check_weak_couplings<float>(2, 40);
  check_weak_couplings<double>(2, 80);
}

TEST(DenseSolve, TakesRowsAtTheEndsOfTheRange) {
  const float wide[2][2] = {{1e25F, 1e-25F}, {0, 1e-25F}}, tiny[2][2] = {{1, 0}, {-1e-25F, 3e-25F}};
  float x[2] = {2, 1}, y[2] = {1e-19F, 0};
  ASSERT_TRUE(solve_dense(wide, x, x) && solve_dense(tiny, y, y));
  EXPECT_FLOAT_EQ(x[0], 1e-25F);
  EXPECT_FLOAT_EQ(x[1], 1e25F);
  EXPECT_FLOAT_EQ(y[1], 1e-19F / 3);
}

TEST(DenseSolve, TakesAStiffChain) {
  const auto q = Decay{}(Pools<float>{{1, 0, 0}}, 1e12F);
  EXPECT_FLOAT_EQ(q.q[0], 1e-12F);
  EXPECT_FLOAT_EQ(q.q[1], 1e-12F);
  EXPECT_FLOAT_EQ(q.q[2], 1);
}

TEST(DenseSolve, RefusesNumbersThatAreNotFinite) {
  for (const float bad : {NAN, INFINITY}) {
    for (int place = 0; place < 12; ++place) {
      float matrix[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, x[3] = {1, 2, 3};
      (place < 9 ? matrix[place / 3][place % 3] : x[place - 9]) = bad;
      EXPECT_FALSE(solve_dense(matrix, x, x));
      EXPECT_TRUE(std::isnan(x[0]) && std::isnan(x[1]) && std::isnan(x[2]));
    }
    double lone[1][1] = {{bad}}, x[1] = {1};
    EXPECT_FALSE(solve_dense(lone, x, x));
  }
}

// The entries are whole numbers times powers of two, so the right side and the margin of dominance are exact.
template <class T, int Size>
void check_dominant_systems(int widest_exponent) {
  std::mt19937 random(Size);
  const auto whole = [&](int most) { return std::uniform_int_distribution(-most, most)(random); };
  for (int trial = 0; trial < 600; ++trial) {
    T matrix[Size][Size], x[Size] = {}, want[Size], units[Size];
    const bool dominant = trial % 3 != 0;
    for (int column = 0; column < Size; ++column) {
      want[column] = T(whole(9));
      units[column] = std::ldexp(T(1), whole(widest_exponent));
      int entries[Size], rest = 0;
      for (int row = 0; row < Size; ++row) rest += row == column ? 0 : std::abs(entries[row] = whole(9));
      const int margin = !dominant && column == trial / 3 % Size ? 0 : 1;
      entries[column] = (whole(9) < 0 ? -1 : 1) * (rest + margin);
      for (int row = 0; row < Size; ++row) {
        matrix[row][column] = T(entries[row]) / units[column];
        x[row] += T(entries[row]) * want[column];
      }
    }
    ASSERT_EQ(solve_dominant(matrix, x, x), dominant) << "trial " << trial << " of size " << Size;
    for (int row = 0; row < Size; ++row) {
      if (dominant) {
        ASSERT_NEAR(x[row] / units[row], want[row], 500 * std::numeric_limits<T>::epsilon()) << trial;
      } else {
        ASSERT_TRUE(std::isnan(x[row]));
      }
    }
  }
}

TEST(DominantSolve, SolvesDominantSystemsAndRefusesOthers) {
  check_dominant_systems<double, 1>(900);
  check_dominant_systems<double, 5>(900);
  check_dominant_systems<float, 2>(100);
  check_dominant_systems<float, 7>(0);
}

TEST(DominantSolve, RefusesPivotsThatOverflow) {
  float matrix[2][2] = {{3e38F, -2e38F}, {2e38F, 3e38F}}, x[2] = {1e38F, 2e38F};
  EXPECT_FALSE(solve_dominant(matrix, x, x));
}

TEST(DominantSolve, RefusesNumbersThatAreNotFinite) {
  for (const float bad : {NAN, INFINITY}) {
    for (int place = 0; place < 12; ++place) {
      float matrix[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, x[3] = {1, 2, 3};
      (place < 9 ? matrix[place / 3][place % 3] : x[place - 9]) = bad;
      EXPECT_FALSE(solve_dominant(matrix, x, x));
      EXPECT_TRUE(std::isnan(x[0]) && std::isnan(x[1]) && std::isnan(x[2]));
    }
  }
}

}  // namespace
}  // namespace fuse::testing
