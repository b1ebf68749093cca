// Lookup tables, in expressions and in point functions.
#include <cmath>
#include <limits>
#include <vector>

#include "language/column_cases.hpp"
#include "support/small_grid.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

using P = ActiveColumn;

/// Linear in each index, so that interpolation gives it exactly.
double entry(double i, double j, double k) { return 1 + 2 * i - 3 * j + 5 * k + i * j * k; }

std::vector<double> entries(int rows, int columns, int layers) {
  std::vector<double> values;
  for (int index = 0; index < rows * columns * layers; ++index) {
    const int i = index / (columns * layers), j = index / layers % columns;
    values.push_back(entry(i, j, index % layers));
  }
  return values;
}

Line inside(const Line& index, double last, const Line& values) {
  return P::each(static_cast<int>(index.size()),
                 [&](int k) { return index[k] >= 0 && index[k] <= last ? values[k] : no_value; });
}

struct Polynomial {
  template <class T>
  FUSE_HD T operator()(TableView<T, 1> coefficients, T x) const {
    T value = 0;
    for (int power = coefficients.extent(0) - 1; power >= 0; --power) value = value * x + coefficients(power);
    return value;
  }
};

struct Band {
  int number;
  float weight;
};

template <class Real>
void expect_lookups(const Device& device) {
  const ActiveColumns<Grid<Real>> in(device, 9);
  const auto grid = in.active_grid();
  const auto a = in.field(grid, centers, &P::a_c), q = in.field(grid, centers, &P::q_c);
  const auto cube = make_table(in.box, {2, 9, 3}, entries(2, 9, 3));
  const auto line = make_table(grid, {3}, std::vector{1.0, -2.0, 0.5});
  ColumnCases is(in);
  is.run(
      is("mixed indices", lookup(cube, a, axis_index(grid, in.axis), 0.25),
         [&](const P& p) {
           const Line& index = in.points_of(p)[0].a_c;
           return inside(index, 1, P::each(p.cells, [&](int k) { return entry(index[k], p.point, 0.25); }));
         }),
      is("real indices", lookup(cube, q - 0.5, 4 * q, q),
         FUSE_PLAIN(P::each(p.cells, [&](int k) { return entry(p.q_c[k] - 0.5, 4 * p.q_c[k], p.q_c[k]); }))),
      is("point function", pointwise(Polynomial{})(line, a),
         FUSE_PLAIN(1.0 - 2.0 * p.a_c + 0.5 * p.a_c * p.a_c)));
}

FUSE_DEVICE_SUITE(Tables);

TEST_P(Tables, PickAndInterpolateAlongEachDimension) {
  expect_lookups<double>(device);
  expect_lookups<float>(device);
}

std::vector<double> nan_as(double mark, std::vector<double> values) {
  for (double& value : values) value = std::isnan(value) ? mark : value;
  return values;
}

TEST_P(Tables, EndAtTheirLastEntryAndOutliveTheirHandles) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  constexpr int most = std::numeric_limits<int>::max();
  const auto grid = small_grid(device, 1, 8);
  const auto real =
      make_field(grid, centers).from_host({-1e-9, 0.0, 0.5, 1.0, 3.0, 3.000001, no_value, 1e300});
  const auto whole = make_field<int>(grid, centers).from_host({-most, -1, 0, 1, 2, 3, 4, most});
  const auto between = make_like(real), picked = make_like(real), lone = make_like(real),
             numbers = make_like(real);
  const auto counts = make_like(whole);
  const auto statements = [&] {
    const auto other = small_grid(device, 2, 3);
    const auto table = make_table(other, {4}, std::vector{10.0, 20.0, infinity, 40.0});
    return together(
        into(between) = lookup(table, real), into(picked) = lookup(table, whole),
        into(lone) = lookup(make_table(other, {1}, std::vector{7.0F}), real),
        into(counts) = lookup(make_table(other, {2, 2}, std::vector{5, 6, 7, 8}), 1, whole),
        into(numbers) = member(lookup(make_table(other, {2}, std::vector<Band>{{2, 0.5}, {3, 4}}), whole),
                               &Band::number));
  }();
  fused_and_unfused([&] {
    materialize(statements);
    EXPECT_EQ(nan_as(-1, between.to_host()), (std::vector<double>{-1, 10, 15, 20, 40, -1, -1, -1}));
    EXPECT_EQ(nan_as(-1, picked.to_host()), (std::vector<double>{-1, -1, 10, 20, infinity, 40, -1, -1}));
    EXPECT_EQ(nan_as(-1, lone.to_host()), (std::vector<double>{-1, 7, -1, -1, -1, -1, -1, -1}));
    EXPECT_EQ(counts.to_host(), (std::vector{0, 0, 7, 8, 0, 0, 0, 0}));
    EXPECT_EQ(numbers.to_host(), (std::vector<double>{0, 0, 2, 3, 0, 0, 0, 0}));
  });
}

TEST_P(Tables, RefuseBadInput) {
  const auto grid = small_grid(device);
  const std::vector<double> six(6);
  EXPECT_EQ(make_table(grid, {2, 3}, six).extent(1), 3);
  EXPECT_TRUE(
      throws_with([&] { return make_table(grid, {2, 3}, six).extent(2); }, "rank 2 has no dimension 2"));
  EXPECT_TRUE(
      throws_with([&] { return make_table(grid, {2, 4}, six); }, "call for 8 values, but 6 were given"));
  EXPECT_TRUE(throws_with([&] { return make_table(grid, {6, 0}, six); }, "dimension 1 has 0 entries"));
  EXPECT_TRUE(throws_with([&] { return make_table(grid, {-2, -3}, six); }, "dimension 0 has -2 entries"));
  EXPECT_TRUE(
      throws_with([&] { return make_table(grid, {65'536, 65'536}, six); }, "fewer than 2^31 entries"));
  if (device.is_gpu()) {
    EXPECT_TRUE(throws_with([&] { return lookup(make_table(small_grid(cpu()), {6}, six), ramp_field(grid)); },
                            "different devices"));
  }
}

}  // namespace
}  // namespace fuse::testing
