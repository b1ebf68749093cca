// The small solves at a point, by themselves.
// Host only
#include <gtest/gtest.h>

#include <cmath>
#include <fuse/values/dense_solve.hpp>
#include <limits>
#include <random>

namespace fuse::testing {
namespace {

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

// Strong couplings, weak ones and missing ones, in units up to 1e30 apart. Each unknown is its own unit.
TEST(DenseSolve, IsRightOrRefusesWhereUnitsHideThePivots) {
  constexpr int size = 5, trials = 20000;
  std::mt19937 random(1);
  const auto unit = [&] { return std::ldexp(1.0F, static_cast<int>(random() % 101) - 50); };
  int refused = 0;
  for (int trial = 0; trial < trials; ++trial) {
    float matrix[size][size], units[size], x[size];
    for (float& each : units) each = unit();
    for (int row = 0; row < size; ++row) {
      double sum = 0;
      for (int column = 0; column < size; ++column) {
        const int weakness = random() % 2 == 0 ? 0 : static_cast<int>(random() % 60);
        const float coupling = random() % 3 == 0 ? 0 : std::ldexp(0.2F, -weakness);
        const float entry = column == (row + 2) % size ? 1 : coupling;
        matrix[row][column] = entry / units[column];
        sum += entry;
      }
      x[row] = static_cast<float>(sum);
    }
    if (!solve_dense(matrix, x, x)) {
      ++refused;
      continue;
    }
    for (int row = 0; row < size; ++row) ASSERT_NEAR(x[row] / units[row], 1, 2e-6) << trial;
  }
  EXPECT_LT(refused, trials / 100);
}

TEST(DenseSolve, TakesRowsAtTheEndsOfTheRange) {
  const float wide[2][2] = {{1e25F, 1e-25F}, {0, 1e-25F}}, tiny[2][2] = {{1, 0}, {-1e-25F, 3e-25F}};
  float x[2] = {2, 1}, y[2] = {1e-19F, 0};
  ASSERT_TRUE(solve_dense(wide, x, x) && solve_dense(tiny, y, y));
  EXPECT_FLOAT_EQ(x[0], 1e-25F);
  EXPECT_FLOAT_EQ(x[1], 1e25F);
  EXPECT_FLOAT_EQ(y[1], 1e-19F / 3);
  // The largest entry of the second row meets an unknown that is zero.
  const float steep[2][2] = {{1, 0}, {1e20F, 1}};
  float z[2] = {0, 1e-26F};
  ASSERT_TRUE(solve_dense(steep, z, z));
  EXPECT_EQ(z[0], 0);
  EXPECT_FLOAT_EQ(z[1], 1e-26F);
}

template <class Solve>
void check_refuses_what_is_not_finite(const Solve& solve) {
  for (const float bad : {NAN, INFINITY}) {
    for (int place = 0; place < 12; ++place) {
      float matrix[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, x[3] = {1, 2, 3};
      (place < 9 ? matrix[place / 3][place % 3] : x[place - 9]) = bad;
      EXPECT_FALSE(solve(matrix, x));
      EXPECT_TRUE(std::isnan(x[0]) && std::isnan(x[1]) && std::isnan(x[2]));
    }
    double lone[1][1] = {{bad}}, x[1] = {1};
    EXPECT_FALSE(solve(lone, x));
  }
}

TEST(DenseSolve, RefusesNumbersThatAreNotFinite) {
  check_refuses_what_is_not_finite([](const auto& matrix, auto& x) { return solve_dense(matrix, x, x); });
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
  check_refuses_what_is_not_finite([](const auto& matrix, auto& x) { return solve_dominant(matrix, x, x); });
}

}  // namespace
}  // namespace fuse::testing
