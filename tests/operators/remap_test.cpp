// Slow to compile
// Remapping between sets of levels: interpolation, conservation, bounds, order and failures.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <fuse/ops/remap/remap.hpp>
#include <limits>
#include <random>
#include <type_traits>
#include <utility>
#include <vector>

#include "operators/remap_columns.hpp"
#include "support/devices.hpp"
#include "support/scaled_error.hpp"
#include "support/small_grid.hpp"
#include "support/throws_with.hpp"

namespace fuse::testing {
namespace {

FUSE_DEVICE_SUITE(Remap);

constexpr double gap = std::numeric_limits<double>::quiet_NaN();

/// Remaps columns of one size. With `L` as `Centers` the coordinates are those of points, and with `Faces`
/// they bound cells.
template <class L, class... Options>
std::vector<Numbers> remapped(const Device& device, const std::vector<RemapColumn>& columns,
                              Options... options) {
  const auto joined = [&](Numbers RemapColumn::* part) {
    Numbers all;
    for (const RemapColumn& column : columns)
      all.insert(all.end(), (column.*part).begin(), (column.*part).end());
    return all;
  };
  const int count = static_cast<int>(columns.size());
  const int cells = static_cast<int>(columns[0].to.size()) - (std::is_same_v<L, Faces> ? 1 : 0);
  const auto source = small_grid(device, count, static_cast<int>(columns[0].x.size()));
  const auto target = small_grid(device, count, cells);
  const Numbers all =
      materialize(remap(make_field(source, centers).from_host(joined(&RemapColumn::x)),
                        make_field(source, L{}).from_host(joined(&RemapColumn::from)),
                        make_field(target, L{}).from_host(joined(&RemapColumn::to)), options...))
          .to_host();
  std::vector<Numbers> results;
  for (auto next = all.begin(); next != all.end(); next += cells) results.emplace_back(next, next + cells);
  return results;
}

template <class L, class... Options>
Numbers remapped_one(const Device& device, const RemapColumn& column, Options... options) {
  return remapped<L>(device, {column}, options...)[0];
}

/// Whether the values are equal, where a NaN equals a NaN.
template <class T>
::testing::AssertionResult same(const std::vector<T>& got, const Numbers& want) {
  if (std::ranges::equal(got, want,
                         [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }))
    return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "got " << ::testing::PrintToString(got);
}

TEST_P(Remap, InterpolatesAsAPlainLoopDoes) {
  std::mt19937 dice(1);
  std::uniform_real_distribution<double> uniform(0, 1);
  for (const auto& [points, targets] : {std::pair{37, 9}, std::pair{5, 70}}) {
    std::vector<RemapColumn> columns(24);
    for (std::size_t c = 0; c < columns.size(); ++c) {
      const double unit = std::array{1.0, 1e-290, 1e290}[c % 3];
      columns[c].from = c % 2 == 0 ? random_faces(dice, points - 1, unit, 50 * unit, 0)
                                   : random_faces(dice, points - 1, 50 * unit, unit, 0);
      for (int k = 0; k < points; ++k) columns[c].x.push_back(uniform(dice) - 0.5);
      for (int k = 0; k < targets; ++k) columns[c].to.push_back(unit * 60 * std::pow(uniform(dice), 2));
    }
    const auto linear = remapped<Centers>(device, columns);
    const auto logarithmic = remapped<Centers>(device, columns, remapping::log_linear);
    for (std::size_t c = 0; c < columns.size(); ++c) {
      const RemapColumn& column = columns[c];
      const auto itself = [](long double value) { return value; };
      const auto logarithm = [&](long double value) { return std::log(value / column.from[0]); };
      for (int k = 0; k < targets; ++k) {
        EXPECT_NEAR(linear[c][k], plain_interpolation(column, column.to[k], itself), 1e-15);
        EXPECT_NEAR(logarithmic[c][k], plain_interpolation(column, column.to[k], logarithm), 1e-15);
      }
    }
  }
}

TEST_P(Remap, FollowsItsRuleBeyondTheSource) {
  // The outermost points coincide, and so do two within, between which the values jump.
  const RemapColumn column{{0, 1, 3, 7, 9, 20}, {8, 8, 4, 4, 2, 2}, {10, 8, 6, 4, 3, 2, 1, gap}};
  EXPECT_TRUE(same(remapped_one<Centers>(device, column), {0, 1, 2, 7, 8, 20, 20, gap}));
  EXPECT_TRUE(same(remapped_one<Centers>(device, column, beyond::linear), {0, 1, 2, 7, 8, 20, 10, gap}));
  EXPECT_TRUE(same(remapped_one<Centers>(device, column, beyond::missing), {gap, 1, 2, 7, 8, 20, gap, gap}));
  EXPECT_TRUE(throws_with<KernelError>([&] { return remapped_one<Centers>(device, column, beyond::fail); },
                                       "outside the range"));
  // A point keeps its value whatever its neighbours hold, and values of any size are safe.
  EXPECT_TRUE(same(
      remapped_one<Centers>(
          device, {{gap, 5, INFINITY, -1e308, 1e308, 0}, {1, 2, 3, 4, 5, 6}, {2, 3, 4, 4.5, 5, 6, 1.5, 2.5}},
          beyond::fail),
      {5, INFINITY, -1e308, 0, 1e308, 0, gap, INFINITY}));
  EXPECT_TRUE(same(remapped_one<Centers>(device, {{5}, {2}, {1, 2, 3}}, beyond::linear), {5, 5, 5}));
}

TEST_P(Remap, ContinuesTheOutermostCellsThatHaveThickness) {
  const RemapColumn column{{gap, 2, 4, 8, gap}, {0, 0, 1, 2, 4, 4}, {-3, -1, 1, 1, 3, 7, 7}};
  EXPECT_TRUE(same(remapped_one<Faces>(device, column, remapping::piecewise_constant), {2, 2, 4, 6, 8, 8}));
  EXPECT_TRUE(same(remapped_one<Faces>(device, column, remapping::piecewise_constant, beyond::missing),
                   {gap, gap, 4, 6, gap, gap}));
  const auto strictly = [&](const Numbers& to) {
    return remapped_one<Faces>(device, {column.x, column.from, to}, remapping::piecewise_constant,
                               beyond::fail);
  };
  EXPECT_TRUE(same(strictly({std::nextafter(4.0, 5.0), 2, 0}), {8, 3}));
  EXPECT_TRUE(throws_with<KernelError>([&] { return strictly({0, 2, 4.001}); }, "the same range"));
  EXPECT_TRUE(throws_with<KernelError>([&] { return strictly({0.001, 2, 4}); }, "the same range"));
  // A column with no thickness at all has the value of its highest cell.
  EXPECT_TRUE(
      same(remapped_one<Faces>(device, {{1, 2}, {3, 3, 3}, {2, 3, 3, 4}}, remapping::parabolic), {2, 2, 2}));
}

/// Rough and smooth columns of all magnitudes, which rise and fall, with NaN in the cells that have vanished.
std::vector<RemapColumn> hard_columns(std::mt19937& dice, int cells, int targets) {
  std::uniform_real_distribution<double> uniform(0, 1);
  std::vector<RemapColumn> columns(120);
  for (std::size_t c = 0; c < columns.size(); ++c) {
    const double length = std::array{1.0, 1e-150, 1e150}[dice() % 3],
                 size = std::array{1.0, 1e-150, 1e150}[dice() % 3];
    const double start = length * (uniform(dice) - 0.5), finish = length * (c % 2 == 0 ? 3 : -3);
    const double vanished = std::array{0.0, 0.3, 0.9}[c % 3];
    RemapColumn& column = columns[c];
    column.from = random_faces(dice, cells, start, finish, vanished);
    column.to = random_faces(dice, targets, start, finish, vanished);
    if (c % 7 == 0) std::ranges::reverse(column.to);
    double value = 1;
    for (int k = 0; k < cells; ++k) {
      value = std::array{value, uniform(dice), value + std::pow(uniform(dice), 4), dice() % 2 * 1.0,
                         std::exp(-60 * uniform(dice))}[c % 5];
      column.x.push_back(column.from[k] == column.from[k + 1] ? gap : size * value);
    }
  }
  return columns;
}

TEST_P(Remap, ConservesAndMakesNoNewExtremes) {
  std::mt19937 dice(2);
  for (const auto& [cells, targets] : {std::pair{37, 9}, std::pair{5, 70}, std::pair{1, 3}}) {
    const std::vector<RemapColumn> columns = hard_columns(dice, cells, targets);
    const auto flat = remapped<Faces>(device, columns, remapping::piecewise_constant);
    const auto curved = remapped<Faces>(device, columns, remapping::parabolic);
    for (std::size_t c = 0; c < columns.size(); ++c) {
      SCOPED_TRACE(c);
      const RemapColumn& column = columns[c];
      Numbers present = column.x;
      std::erase_if(present, [](double value) { return std::isnan(value); });
      const auto [least, most] = std::ranges::minmax(present);
      const double integral = plain_integral(column.x, column.from);
      for (const Numbers& result : {flat[c], curved[c]}) {
        EXPECT_NEAR(plain_integral(result, column.to), integral, 1e-15 * integral);
        EXPECT_TRUE(std::ranges::all_of(
            result, [&, low = least, high = most](double x) { return x >= low && x <= high; }));
      }
      for (int k = 0; k < targets; ++k) {
        if (column.to[k] == column.to[k + 1]) continue;
        const double mean = plain_mean(column, column.to[k], column.to[k + 1]);
        EXPECT_NEAR(flat[c][k], mean, 1e-15 * mean);
      }
      // A profile that rises still does so.
      const double sign = c % 7 == 0 ? -1 : 1;
      for (int k = 1; k < targets && c % 5 == 2; ++k)
        EXPECT_GE(sign * (curved[c][k] - curved[c][k - 1]), -1e-15 * most);
    }
  }
}

TEST_P(Remap, ChangesNothingOnTheSameLevelsOrForVanishedLayers) {
  const RemapColumn plain{{1, 2, 5, 6, 13}, {9, 8, 5, 4.5, 2, 0}, {9, 7, 6.5, 4.75, 3, 0}};
  EXPECT_TRUE(
      same(remapped_one<Faces>(device, {plain.x, plain.from, plain.from}, remapping::parabolic), plain.x));
  const RemapColumn padded{
      {-7, 1, 2, gap, 99, 5, 0, 6, 13, gap}, {9, 9, 8, 5, 5, 5, 4.5, 4.5, 2, 0, 0}, plain.to};
  EXPECT_EQ(remapped_one<Faces>(device, padded, remapping::parabolic),
            remapped_one<Faces>(device, plain, remapping::parabolic));
  // The differences of these values overflow, and their means do not.
  const RemapColumn huge{
      {-0x1.8p1023, -0x1p1023, 0x1p1023, 0x1.8p1023, 0}, {0, 1, 2, 3, 4, 5}, {0, 2, 2, 4, 5, 5}};
  const Numbers means = remapped_one<Faces>(device, huge, remapping::parabolic);
  EXPECT_TRUE(same(Numbers{means[0], means[2], means[3]}, {-0x1.4p1023, 0x1.4p1023, 0}));
  EXPECT_LE(std::abs(means[1]), 0x1p1023);
}

TEST_P(Remap, ParabolasAreExactForAParabolaExceptInTheEndCells) {
  const auto primitive = [](long double z) { return z * z * (z + 30); };
  const Numbers from{0, 1, 2.5, 3, 5, 5.75, 7, 8}, to{1, 1.2, 2, 2.75, 2.8, 5.5, 6, 6.9, 7};
  EXPECT_LT(scaled_error(
                remapped_one<Faces>(device, {exact_means(from, primitive), from, to}, remapping::parabolic),
                exact_means(to, primitive)),
            1e-15);
}

TEST_P(Remap, ConvergesAtItsOrder) {
  const auto stretched = [](int cells, double start, double finish, double bend) {
    Numbers points;
    for (int k = 0; k <= cells; ++k)
      points.push_back(start + (finish - start) * std::expm1(bend * k / cells) / std::expm1(bend));
    return points;
  };
  const auto wave = [](long double z) { return 2 * z + std::sin(5 * z) / 5; };
  const auto primitive = [](long double z) { return z * z - std::cos(5 * z) / 25; };
  const auto at_points = [&](Numbers points) {
    for (double& point : points) point = static_cast<double>(wave(point));
    return points;
  };
  // The targets keep clear of the end cells, which are flat.
  const auto errors = [&](int cells) {
    const Numbers from = stretched(cells, 3, 1, 1.5), to = stretched(7 * cells, 1.2, 2.8, -1);
    const RemapColumn points{at_points(from), from, to}, means{exact_means(from, primitive), from, to};
    return Numbers{
        scaled_error(remapped_one<Centers>(device, points), at_points(to)),
        scaled_error(remapped_one<Centers>(device, points, remapping::log_linear), at_points(to)),
        scaled_error(remapped_one<Faces>(device, means, remapping::piecewise_constant),
                     exact_means(to, primitive)),
        scaled_error(remapped_one<Faces>(device, means, remapping::parabolic), exact_means(to, primitive))};
  };
  const Numbers coarse = errors(40), fine = errors(160), orders{2, 2, 1, 3};
  for (std::size_t method = 0; method < orders.size(); ++method)
    EXPECT_NEAR(std::log2(coarse[method] / fine[method]) / 2, orders[method], 0.15) << "method " << method;
}

TEST_P(Remap, ReportsBadCoordinates) {
  const Numbers x{1, 2, 3}, good{1, 2, 3, 4};
  const auto conserves = [&](const Numbers& from, const Numbers& to) {
    return [=, this] { return remapped_one<Faces>(device, {x, from, to}, remapping::parabolic); };
  };
  for (const Numbers& bad : std::vector<Numbers>{
           {1, 3, 2, 4}, {4, 2, 3, 1}, {1, 2, 2, 1}, {gap, 2, 3, 4}, {1, gap, 3, 4}, {1, 2, 3, INFINITY}}) {
    EXPECT_TRUE(
        throws_with<KernelError>(conserves(bad, good), "the source's coordinate must be finite, and either"));
    EXPECT_TRUE(
        throws_with<KernelError>(conserves(good, bad), "the target's coordinate must be finite, and either"));
  }
  // The fault lies at a level that the target does not have.
  EXPECT_TRUE(throws_with<KernelError>(
      [&] { return remapped_one<Centers>(device, {good, {1, 2, 4, 3}, {1}}); }, "level 3"));
  EXPECT_TRUE(throws_with<KernelError>(
      [&] { return remapped_one<Centers>(device, {good, {4, 3, 2, NAN}, {1}}); }, "level 3"));
  const auto logarithmic = [&](const Numbers& from, const Numbers& to) {
    return [=, this] { return remapped_one<Centers>(device, {x, from, to}, remapping::log_linear); };
  };
  EXPECT_TRUE(throws_with<KernelError>(logarithmic({2, 1, 0}, {1}), "logarithm of the source's coordinate"));
  EXPECT_TRUE(throws_with<KernelError>(logarithmic(x, {-1}), "logarithm of the target's coordinate"));

  const auto z = ramp_field(small_grid(device, 2));
  EXPECT_TRUE(
      throws_with([&] { return remap(z, z, ramp_field(small_grid(device, 3))); }, "the same columns"));
  EXPECT_TRUE(throws_with([&] { return remap(ramp_field(small_grid(device, 2)), z, z); }, "different grids"));
}

template <class Wind, class Tracers>
struct Air {
  Wind u;
  Tracers q;
};

TEST_P(Remap, TakesAStateBetweenActiveLevelsUnderAMaskInFloat) {
  const auto tall = small_grid<float>(device, 4, 5);
  const Grid<float, Flat, ColumnsFastest> low(Columns(4), uniform_levels(3, 0, 3), device);
  // The third source column has no active cell. The mask leaves out the fourth, whose coordinate is bad.
  const auto source = with_active_levels(tall, make_field<int>(tall, surface).from_host({0, 2, 5, 0}), 4);
  const auto target = with_active_levels(low, make_field<int>(low, surface).from_host({0, 1, 0, 0}), 2);
  const auto from =
      make_field(source, faces).from_host(Numbers{5,   4,   3,   2,   1,   0,   gap, gap, 0, 2, 4, 6,
                                                  gap, gap, gap, gap, gap, gap, 0,   1,   0, 1, 0, 1});
  const auto to =
      make_field(target, faces).from_host(Numbers{5, 3.5, 2, 0, gap, 0, 3, 6, 0, 1, 2, 3, 0, 1, 2, 3});
  const auto x = make_field(source, centers).from_host(Numbers{0,   6,   12,  18,  24,  gap, gap, 0, 6, 12,
                                                               gap, gap, gap, gap, gap, 1,   1,   1, 1, 1});
  const Air old{make_vector<Physical12>(x, -x), std::vector{x, make_like(x)}};
  const Air next{make_field<Physical12>(target, centers),
                 std::vector{make_field(target, centers), make_field(target, centers)}};
  const auto before = kernels_launched();
  materialize(when(make_field<bool>(low, surface).from_host({true, true, true, false}),
                   into(next) = remap(old, from, to, remapping::parabolic)));
  EXPECT_EQ(kernels_launched() - before, 1);

  // The profile is a line, except in the flat cells at the ends.
  const Numbers want{1.5, 10.5, 21, 0, 1.5, 10.5, gap, gap, gap, 0, 0, 0};
  const auto wind = next.u.to_host();
  const auto tracer = next.q[0].to_host(), empty = next.q[1].to_host();
  for (std::size_t index = 0; index < want.size(); ++index) {
    for (const float got : {tracer[index], wind[index][0], -wind[index][1], tracer[index] + empty[index]}) {
      EXPECT_TRUE(std::isnan(want[index]) ? std::isnan(got)
                                          : std::abs(got - want[index]) <= 2e-7 * want[index])
          << index << ": " << got;
    }
  }
}

TEST_P(Remap, TakesEachPointOfAnExtraAxisThereAndBackInALoop) {
  const auto coarse = small_grid(device, 3, 4), fine = small_grid(device, 3, 24);
  const auto at_first = [](const Position& at) { return ramp(at.column, at.level) * (at.point - 4); };
  const auto x = make_field(coarse, centers, ExtraAxis(11)).fill(at_first);
  const auto middle = make_field(coarse, surface, ExtraAxis(11));
  const auto old_faces = height(coarse, faces);
  const auto new_faces = height(fine, faces) / 6;
  const auto refined = remap(x, old_faces, new_faces, remapping::parabolic);
  materialize(
      in_order(repeat(2, into(x) += remap(refined, new_faces, old_faces, remapping::piecewise_constant)),
               into(middle) = remap(x, height(coarse, centers), 2)));
  // Each cell is split into six and joined again, so a pass doubles it.
  const auto want = make_like(x).fill([&](const Position& at) { return 4 * at_first(at); });
  EXPECT_LT(scaled_error(x.to_host(), want.to_host()), 1e-15);
  const auto between = make_like(middle).fill(
      [](const Position& at) { return 2 * (ramp(at.column, 1) + ramp(at.column, 2)) * (at.point - 4); });
  EXPECT_LT(scaled_error(middle.to_host(), between.to_host()), 1e-15);
}

TEST_P(Remap, FindsValuesAtAPressureAndOnSharedLevels) {
  const auto air =
      with_pressure(make_field(small_grid(device, 2, 3), faces).from_host({20, 12, 4, 0, 40, 24, 8, 0}));
  const auto T = make_field(air, centers).from_host({10, 20, 40, 10, 20, 40});
  const auto fixed = make_field(air, surface), own = make_field(air, surface);
  materialize(into(fixed) = at_pressure(T, 4, remapping::log_linear),
              into(own) = at_pressure(T, make_field(air, surface).from_host({12, 10})));
  EXPECT_LT(scaled_error(fixed.to_host(), {30, 40}), 1e-15);
  EXPECT_EQ(own.to_host(), (Numbers{15, 30}));

  const auto standard = make_profile(small_grid(device, 2, 1), faces).from_host({16, 8});
  EXPECT_LT(scaled_error(materialize(remap(T, pressure(air, centers), standard)).to_host(),
                         {10, 20, 20, 100.0 / 3}),
            1e-15);
}

}  // namespace
}  // namespace fuse::testing
