// What expressions compute at a point: arithmetic, logic, the maths functions, point functions and `zero`.
#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/devices.hpp"
#include "support/small_grid.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

/// An expression, the field that it goes to, and the same formula for two plain numbers.
template <class F, class X>
struct Case {
  const char* text;
  F result;
  X expression;
  double (*model)(double x, double y);
};

template <class X>
auto make_case(const char* text, const X& expression, double (*model)(double, double)) {
  const auto result = make_field<typename X::Value>(expression.grid(), centers);
  return Case<std::remove_const_t<decltype(result)>, X>{text, result, expression, model};
}

#define FUSE_TEST_CASE(formula, plain) \
  make_case(#formula, formula,         \
            []([[maybe_unused]] double x, [[maybe_unused]] double y) -> double { return plain; })
#define FUSE_TEST_SAME(formula) FUSE_TEST_CASE(formula, formula)
#define FUSE_TEST_CALL(call) FUSE_TEST_CASE(call, std::call)

template <class Real>
void expect_close(const char* text, const std::vector<double>& got, double (*model)(double, double),
                  const std::vector<Real>& x, const std::vector<Real>& y) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double want = model(x[i], y[i]);
    ASSERT_NEAR(got[i], want, 8 * std::numeric_limits<Real>::epsilon() * std::abs(want))
        << text << " at " << x[i] << ", " << y[i];
  }
}

/// All in one kernel.
template <class F, class... Cases>
void expect_cases(const F& x, const F& y, const Cases&... cases) {
  materialize((into(cases.result) = cases.expression)...);
  const auto as_doubles = [](const auto& values) {
    return std::vector<double>(values.begin(), values.end());
  };
  (expect_close(cases.text, as_doubles(cases.result.to_host()), cases.model, x.to_host(), y.to_host()), ...);
}

/// Multiples of 1/16, with x between -1 and 1 and y positive. Both are 1/2 at some points.
template <class Real>
auto sample_fields(const Device& device) {
  const auto grid = small_grid<Real>(device, 30, 31);
  return std::pair{make_field(grid, centers).fill([](const Position& p) { return (p.level - 15) / 16.0; }),
                   make_field(grid, centers).fill([](const Position& p) { return (1.0 + p.column) / 16; })};
}

template <class Real>
void expect_maths_functions(const Device& device) {
  const auto [x, y] = sample_fields<Real>(device);
  expect_cases(
      x, y, FUSE_TEST_CALL(sin(x)), FUSE_TEST_CALL(cos(x)), FUSE_TEST_CALL(tan(x)), FUSE_TEST_CALL(asin(x)),
      FUSE_TEST_CALL(acos(x)), FUSE_TEST_CALL(atan(x)), FUSE_TEST_CALL(sinh(x)), FUSE_TEST_CALL(cosh(x)),
      FUSE_TEST_CALL(tanh(x)), FUSE_TEST_CALL(exp(x)), FUSE_TEST_CALL(exp2(x)), FUSE_TEST_CALL(expm1(x)),
      FUSE_TEST_CALL(log(y)), FUSE_TEST_CALL(log2(y)), FUSE_TEST_CALL(log10(y)), FUSE_TEST_CALL(log1p(x)),
      FUSE_TEST_CALL(sqrt(y)), FUSE_TEST_CALL(cbrt(x)), FUSE_TEST_CALL(erf(x)), FUSE_TEST_CALL(erfc(x)),
      FUSE_TEST_CALL(pow(y, x)), FUSE_TEST_CALL(atan2(x, y)), FUSE_TEST_CALL(hypot(x, y)),
      FUSE_TEST_CALL(floor(x)), FUSE_TEST_CALL(ceil(x)), FUSE_TEST_CALL(abs(x)), FUSE_TEST_CALL(min(x, y)),
      FUSE_TEST_CALL(max(x, y)), FUSE_TEST_CALL(clamp(x, -0.5, y)), FUSE_TEST_CASE(square(x), x * x),
      FUSE_TEST_CASE(sign(x), (x > 0) - (x < 0)), FUSE_TEST_CASE(is_finite(y / x), x != 0));
}

template <class Real>
void expect_operators(const Device& device) {
  const auto [x, y] = sample_fields<Real>(device);
  expect_cases(x, y, FUSE_TEST_SAME(2 * x + y * 0.25 - x * -y), FUSE_TEST_SAME((1 - x) / y / 2),
               FUSE_TEST_SAME(x < y), FUSE_TEST_SAME(x <= y), FUSE_TEST_SAME(x > y), FUSE_TEST_SAME(x >= y),
               FUSE_TEST_SAME(x == y), FUSE_TEST_SAME(x != y), FUSE_TEST_SAME((0 < x && y < 1) || !(y < 1.5)),
               FUSE_TEST_CASE(where(x > 0, y, 3), x > 0 ? y : 3),
               FUSE_TEST_CASE(where(x > 0, zero, y), x > 0 ? 0 : y));
}

FUSE_DEVICE_SUITE(PointValues);

TEST_P(PointValues, OfTheMathsFunctionsMatchTheStandardLibraryInDouble) {
  expect_maths_functions<double>(device);
}
TEST_P(PointValues, OfTheMathsFunctionsMatchTheStandardLibraryInFloat) {
  expect_maths_functions<float>(device);
}
TEST_P(PointValues, OfTheOperatorsMatchPlainArithmeticInDouble) { expect_operators<double>(device); }
TEST_P(PointValues, OfTheOperatorsMatchPlainArithmeticInFloat) { expect_operators<float>(device); }

TEST(ScalarFunctions, TakeAWholeFirstOperandAsReal) {
  EXPECT_EQ(fuse::max(0, fuse::min(1, 0.75)), 0.75);
  EXPECT_EQ(fuse::clamp(1, 0, 0.5), 0.5);
  EXPECT_EQ(fuse::where(false, 0, 0.25F), 0.25F);
  EXPECT_EQ(fuse::pow(4, 0.5), 2);
  EXPECT_EQ(fuse::hypot(3, 4.0), 5);
  static_assert(std::is_same_v<decltype(fuse::max(0, 0.5F)), float> &&
                std::is_same_v<decltype(fuse::max(0, 1)), int>);
}

TEST_P(PointValues, OfAColumnHaveSumsAndMinima) {
  const Grid<double> grid(Columns(2), uniform_levels(3, 0, 30), device);
  const auto x = make_field(grid, centers).from_host({3, 1, 1, -2, 0.5, -4});
  const auto [least, total] = std::pair{make_field(grid, surface), make_field(grid, surface)};
  const auto [level, count] = std::pair{make_field<int>(grid, surface), make_field<int>(grid, surface)};
  materialize(into(least) = column_min(x), into(total) = column_sum(x), into(level) = column_argmin(x),
              into(count) = column_sum(x > 0));
  EXPECT_EQ(least.to_host(), (std::vector{1.0, -4.0}));
  EXPECT_EQ(total.to_host(), (std::vector{5.0, -5.5}));
  EXPECT_EQ(level.to_host(), (std::vector{1, 2}));
  EXPECT_EQ(count.to_host(), (std::vector{3, 1}));
}

TEST_P(PointValues, OfIntegersStayWholeExceptInADivision) {
  const auto grid = small_grid<float>(device);
  const auto n = make_field<int>(grid, centers).fill([](const Position& p) { return p.level; });
  const auto whole = make_like(n);
  const auto count = make_like(n);
  const auto half = make_field(grid, centers);
  // A float has no room for this number's last bit.
  materialize(into(whole) = max(abs(n - 5), 2) + 100'000'001, into(count) = (n > 2) + (n > 4),
              into(half) = n / 2);
  EXPECT_TRUE(holds(whole, [](int, int k) { return std::max(std::abs(k - 5), 2) + 100'000'001; }));
  EXPECT_TRUE(holds(count, [](int, int k) { return int{k > 2} + int{k > 4}; }));
  EXPECT_TRUE(holds(half, [](int, int k) { return k / 2.0; }));
  EXPECT_TRUE(throws_with([&] { return n + 3'000'000'000LL; }, "must fit an int"));
}

TEST_P(PointValues, OfNumbersSurfaceFieldsAndProfilesBroadcast) {
  fused_and_unfused([&] {
    const auto grid = small_grid(device);
    const auto s = ramp_field(grid, "s", 1, surface);
    const auto profile = make_profile(grid, faces).fill([](const Position& p) { return p.level; });
    const auto product = make_field(grid, faces);
    const auto spread = make_field(grid, centers);
    const auto repeated = make_field(grid, faces);
    materialize(into(product) = lazy(s + 1) * profile, into(spread) = s, into(repeated) = profile,
                into(s) = 4);
    EXPECT_TRUE(holds(product, [](int column, int k) { return (ramp(column, 0) + 1) * k; }));
    EXPECT_TRUE(holds(spread, [](int column, int) { return ramp(column, 0); }));
    EXPECT_TRUE(holds(repeated, [](int, int k) { return k; }));
    EXPECT_TRUE(holds_ramp(s, 0, 4));
  });
}

struct Saturation {
  int doublings;
  double limit;
};

struct Moisture {
  double vapour;
  bool cloudy;
  double liquid;
};

struct Condense {
  double share;
  FUSE_HD Moisture operator()(const Saturation& saturation, double water) const {
    double limit = saturation.limit;
    for (int count = 0; count < saturation.doublings; ++count) limit *= 2;
    if (water <= limit) return {water, false, 0};
    return {limit, true, share * (water - limit)};
  }
};

struct TotalWater {
  FUSE_HD double operator()(const Moisture& moisture) const { return moisture.vapour + moisture.liquid; }
};

FUSE_DEVICE_SUITE(PointFunctions);

TEST_P(PointFunctions, TakeParametersByValueAndReturnRecords) {
  fused_and_unfused([&] {
    const auto water = ramp_field(small_grid(device));
    Saturation saturation{.doublings = 2, .limit = 110};
    const auto moisture = lazy(pointwise(Condense{0.5})(saturation, water));
    saturation.limit = 0;
    const auto stored = make_field<Moisture>(water.grid(), centers);
    const auto cloudy = make_field<bool>(water.grid(), centers);
    const auto total = make_like(water);
    materialize(in_order(into(stored) = moisture, into(cloudy) = member(moisture, &Moisture::cloudy),
                         into(total) = pointwise(TotalWater{})(stored)));
    const auto excess = [](int column, int k) { return std::max(ramp(column, k) - 440, 0.0); };
    EXPECT_TRUE(
        holds(member(stored, &Moisture::liquid), [&](int column, int k) { return excess(column, k) / 2; }));
    EXPECT_TRUE(holds(cloudy, [&](int column, int k) { return excess(column, k) > 0; }));
    EXPECT_TRUE(holds(total, [&](int column, int k) { return ramp(column, k) - excess(column, k) / 2; }));
  });
}

template <class V>
auto length(const V& vector) {
  return sqrt(dot(vector, vector));
}

template <class Item, class More>
void append(std::vector<Item>& items, const More& more) {
  items.push_back(more);
}

TEST(OwnFunctions, MayHaveTheNamesOfTheLibrarysHelpers) {
  const auto x = ramp_field(small_grid(cpu()));
  std::vector<std::remove_const_t<decltype(x)>> fields;
  append(fields, materialize(length(make_vector<Physical12>(3 + 0 * x, 4))));
  EXPECT_EQ(fields[0].to_host()[0], 5);
}

FUSE_DEVICE_SUITE(AbsentTerms);

TEST_P(AbsentTerms, VanishAtCompileTimeAndAssignZeros) {
  const auto a = ramp_field(small_grid(device));
  const auto b = ramp_field(a.grid());
  const auto term = 2.0 * a;
  using Term = std::remove_const_t<decltype(term)>;
  static_assert(std::is_same_v<decltype(term + zero), Term>);
  static_assert(std::is_same_v<decltype(zero * exp(a) + term - zero / a), Term>);
  static_assert(std::is_same_v<decltype(zero - term), decltype(-term)>);
  static_assert(std::is_same_v<decltype(lazy(-zero + 3.0 * zero)), Zero>);
  static_assert(std::is_same_v<decltype(term - div_z(a * grad_z(zero, zero_gradient), zero_flux)), Term>);
  static_assert(std::is_same_v<decltype(to_centers(to_faces(curl_z(zero), extrapolate))), Zero>);
  static_assert(std::is_same_v<decltype(into(a) += zero)::Stages, detail::TypeSet<>>);

  materialize(into(a) += zero * b, into(b) -= zero);
  EXPECT_EQ(kernels_launched(), 0);
  // An absent product does not read its other factor, so the list is not ambiguous.
  materialize(into(b) = zero, into(a) = term + zero * b);
  EXPECT_TRUE(holds_ramp(a, 2));
  EXPECT_TRUE(holds_ramp(b, 0));
}

}  // namespace
}  // namespace fuse::testing
