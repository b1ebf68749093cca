// Sparse and dense matrices that all columns share.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <vector>

#include "ensemble/complex_numbers.hpp"
#include "support/devices.hpp"
#include "support/small_grid.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

template <class Value>
using Entries = std::vector<MatrixEntry<Value>>;

/// Out of order, in rows of unequal length, with every third row empty and with entries that share a place.
Entries<Number> ragged_entries(int size) {
  Entries<Number> entries;
  for (int row = size - 1; row >= 0; --row) {
    if (row % 3 == 1) continue;
    for (int place = 0; place <= row % 5; ++place)
      entries.push_back({row, (7 * row + 3 * place) % size, std::polar(1.0, 0.3 * row + place)});
    entries.push_back({row, 7 * row % size, {0.5, -1}});
  }
  return entries;
}

/// Multiplies each of the columns that follow one another in `x`.
template <class Value>
std::vector<Number> plain_product(const Entries<Value>& matrix, int size, const std::vector<Number>& x) {
  std::vector<Number> product(x.size());
  for (std::size_t first = 0; first < x.size(); first += size) {
    for (const auto& [row, column, value] : matrix) product[first + row] += value * x[first + column];
  }
  return product;
}

FUSE_DEVICE_SUITE(SharedMatrices);

TEST_P(SharedMatrices, ProductsAndSumsMatchPlainLoops) {
  for (const int size : {1, 2, 7, 8, 9, 33, 64, 130}) {
    SCOPED_TRACE(size);
    const auto grid = small_grid(device, 37, size);
    Entries<double> full;
    std::vector<double> values;
    for (int index = 0; index < size * size; ++index) {
      values.push_back(std::sin(1.0 + index) / size);
      full.push_back({index / size, index % size, values.back()});
    }
    const auto ragged = ragged_entries(size);
    const auto S = make_sparse_matrix(grid, size, ragged),
               empty = make_sparse_matrix(grid, size, Entries<Number>{});
    const auto D = make_dense_matrix(grid, size, values);
    const auto x =
        make_field<Complex>(grid, centers, "x").fill([](const Position& at) { return wave(1, at); });
    const auto c = make_field(grid, surface, "c").fill([](const Position& at) { return 0.1 * at.column; });
    const auto start = x.to_host();
    std::vector<Number> plain(start.size());
    std::ranges::transform(start, plain.begin(), widened<double>);
    const auto Sx = plain_product(ragged, size, plain), Dx = plain_product(full, size, plain);
    const auto SDx = plain_product(ragged, size, Dx);

    fused_and_unfused([&] {
      const auto got = make_like(std::vector(3, x));
      // The last product is in place, so it must read all of its operand before it writes.
      materialize(into(got[0]) = S * x, into(got[1]) = empty * x,
                  into(got[2]) = (S * D + c * S - D * Number(0, 2) + -S) * x,
                  into(x.from_host(start)) = D * x);
      const auto product = got[0].to_host(), nothing = got[1].to_host(), sum = got[2].to_host(),
                 in_place = x.to_host();
      for (std::size_t index = 0; index < plain.size(); ++index) {
        const std::size_t column = index / size;
        const Number want = SDx[index] + (0.1 * column - 1) * Sx[index] - Number(0, 2) * Dx[index];
        ASSERT_LE(std::abs(widened(product[index]) - Sx[index]), 1e-13) << index;
        ASSERT_EQ(widened(nothing[index]), 0.0) << index;
        ASSERT_LE(std::abs(widened(sum[index]) - want), 1e-13) << index;
        ASSERT_LE(std::abs(widened(in_place[index]) - Dx[index]), 1e-13) << index;
      }
    });
  }
}

TEST_P(SharedMatrices, RefuseBadInput) {
  const auto grid = small_grid(device, 2, 3);
  const auto sparse = [&](int size, const Entries<double>& entries) {
    return make_sparse_matrix(grid, size, entries);
  };
  const auto dense = [&](int size, int count) {
    return make_dense_matrix(grid, size, std::vector<double>(count));
  };
  EXPECT_TRUE(throws_with([&] { return sparse(0, {}); }, "at least one row"));
  EXPECT_TRUE(throws_with([&] { return dense(-1, 1); }, "at least one row"));
  EXPECT_TRUE(throws_with([&] { return dense(3, 8); }, "call for 9 values, but 8"));
  EXPECT_TRUE(throws_with([&] { return dense(100'000, 1); }, "too large"));
  for (const auto& entry : Entries<double>{{3, 0, 1}, {0, 3, 1}, {-1, 0, 1}, {0, -1, 1}}) {
    EXPECT_TRUE(throws_with([&] { return sparse(3, {entry}); }, "outside a matrix of 3 rows"));
  }
  EXPECT_TRUE(throws_with([&] { return dense(3, 9) * make_field(grid, faces); },
                          "3 rows cannot multiply columns of 4"));
}

}  // namespace
}  // namespace fuse::testing
